"""Round a matrix to blocks of small integers, packed as MatMulNBits reads them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .layout import Blocks
from .tensors import Floats

ROWS_AT_ONCE = 256  # Keeps the temporaries in cache, and small beside a vocabulary-sized matrix.


@dataclass(frozen=True)
class Quantized:
    """A weight is (code - 2 ** (bits - 1)) * scale."""

    packed: NDArray[np.uint8]  # [rows, blocks, bytes of a block], low nibble first
    scales: Floats  # [rows, blocks]
    columns: int
    blocks: Blocks


def round_to_nearest(matrix: Floats, blocks: Blocks) -> Quantized:
    rows, columns = matrix.shape
    count, middle = blocks.count(columns), 1 << (blocks.bits - 1)
    packed = np.empty((rows, count, blocks.size * blocks.bits // 8), np.uint8)
    scales = np.empty((rows, count), np.float32)
    for start in range(0, rows, ROWS_AT_ONCE):
        part = slice(start, start + ROWS_AT_ONCE)
        grouped = np.pad(matrix[part], ((0, 0), (0, count * blocks.size - columns))).reshape(
            -1, count, blocks.size
        )
        lowest, highest = grouped.min(axis=-1), grouped.max(axis=-1)
        # The range has one more level below zero than above: a signed scale gives it to the largest weight.
        scales[part] = np.where(highest > -lowest, highest, lowest) / -middle
        grouped /= np.where(scales[part] == 0, 1, scales[part])[..., None]
        codes = (np.rint(grouped).clip(-middle, middle - 1) + middle).astype(np.uint8)
        packed[part] = codes if blocks.bits == 8 else codes[..., ::2] | codes[..., 1::2] << 4
    return Quantized(packed, scales, columns, blocks)
