"""Round a matrix to small integers, laid out as the runtime's kernels read them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .layout import Blocks
from .tensors import Floats

ROWS_AT_ONCE = 128  # Keeps the temporaries in cache, and small beside a vocabulary-sized matrix.
NARROW_BITS = (4, 5, 6)


@dataclass(frozen=True)
class Quantized:
    """A weight is (code - 2 ** (stored_bits - 1)) * scale."""

    packed: NDArray[np.uint8]  # [rows, blocks, bytes of a block], low nibble first
    scales: Floats  # [rows, blocks]
    columns: int
    blocks: Blocks


def round_blocks(matrix: Floats, blocks: Blocks) -> Quantized:
    rows, columns = matrix.shape
    count, middle = blocks.count(columns), 1 << (blocks.bits - 1)
    packed = np.empty((rows, count, blocks.size * blocks.stored_bits // 8), np.uint8)
    scales = np.empty((rows, count), np.float32)
    for start in range(0, rows, ROWS_AT_ONCE):
        part = slice(start, start + ROWS_AT_ONCE)
        grouped = np.pad(matrix[part], ((0, 0), (0, count * blocks.size - columns))).reshape(
            -1, count, blocks.size
        )
        scales[part] = full_range_scales(grouped, middle, axis=-1)
        grouped /= scales[part][..., None]
        packed[part] = pack((np.rint(grouped).clip(-middle, middle - 1) + middle).astype(np.uint8), blocks)
    return Quantized(packed, scales, columns, blocks)


def full_range_scales(weights: Floats, middle: int, axis: int) -> Floats:
    """The range has one more level below zero than above: a signed scale gives it to the largest weight."""
    lowest, highest = weights.min(axis), weights.max(axis)
    return _nonzero(np.where(highest > -lowest, highest, lowest) / -middle)


def pack(codes: NDArray[np.uint8], blocks: Blocks) -> NDArray[np.uint8]:
    if blocks.stored_bits == 8:
        return codes + np.uint8(128 - (1 << (blocks.bits - 1)))
    return codes[..., ::2] | codes[..., 1::2] << np.uint8(4)


def round_rows(matrix: Floats, *, room_for_sums: bool = True) -> tuple[NDArray[np.int8], Floats]:
    """Codes as [columns, rows], and each row's scale.

    Given signed codes, stock operators on AVX2 multiply two neighbours by inputs of up to 255, and add the
    products in 16 bits that saturate. Leaving room for that costs half a bit.
    """
    codes = np.empty(matrix.shape[::-1], np.int8)
    scales = np.empty(len(matrix), np.float32)
    for start in range(0, len(matrix), ROWS_AT_ONCE):
        part = slice(start, start + ROWS_AT_ONCE)
        rows = matrix[part]
        largest = np.abs(rows).max(axis=1)
        if room_for_sums:
            largest = np.maximum(largest, np.abs(rows[:, :-1:2] + rows[:, 1::2]).max(axis=1, initial=0))
        scales[part] = _nonzero(largest / 127)
        codes[:, part] = np.rint(rows / scales[part, None]).astype(np.int8).T
    return codes, scales


def _nonzero(scales: Floats) -> Floats:
    return np.where(scales == 0, np.float32(1), scales)
