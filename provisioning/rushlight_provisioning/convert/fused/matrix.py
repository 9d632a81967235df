"""A rounded matrix, read a band of rows at a time, and the tiles in which the kernels want it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..tensors import Floats

TILE = 16
GROUP = 64
BAND_ROWS = 16 * TILE


@dataclass(frozen=True)
class Band:
    """A weight is (code - 2 ** (bits - 1)) * scale."""

    codes: NDArray[np.uint8]  # [rows, columns]
    scales: Floats  # [rows, groups], or at 8 bits [rows, 1]

    def values(self, bits: int) -> Floats:
        levels = self.codes.astype(np.float32) - (1 << (bits - 1))
        grouped = levels.reshape(*self.scales.shape, -1) * self.scales[..., None]
        return grouped.reshape(levels.shape)


@dataclass(frozen=True)
class Matrix:
    bits: int
    rows: int
    read: Callable[[slice], Band]

    def bands(self) -> Iterator[slice]:
        return (slice(start, start + BAND_ROWS) for start in range(0, self.rows, BAND_ROWS))


def tile_codes(codes: NDArray[np.uint8], bits: int) -> NDArray[np.uint32]:
    """[tiles, groups, planes, rows of a tile], as the kernels' codes.h describes. A word is four columns."""
    padded = np.pad(codes, ((0, -len(codes) % TILE), (0, -codes.shape[1] % GROUP)))
    words = padded.view(np.uint32).reshape(len(padded) // TILE, TILE, -1, GROUP // 4)
    steps = np.ascontiguousarray(words.transpose(0, 2, 3, 1))
    if bits == 8:
        return steps
    low = _share_bytes(steps, 4)
    return low if bits == 4 else np.concatenate([low, _share_bytes(steps >> np.uint32(4), bits - 4)], axis=2)


def tile_scales(scales: Floats) -> tuple[Floats, NDArray[np.float16]]:
    """Each row's largest scale, and [tiles, groups, rows of a tile] as shares of it, which suit fp16."""
    padded = np.pad(scales, ((0, -len(scales) % TILE), (0, 0)))
    largest = padded[np.arange(len(padded)), np.abs(padded).argmax(axis=1)]
    shares = padded / np.where(largest, largest, 1)[:, None]
    return largest, shares.astype(np.float16).reshape(-1, TILE, scales.shape[1]).transpose(0, 2, 1)


def _share_bytes(steps: NDArray[np.uint32], width: int) -> NDArray[np.uint32]:
    """Put the lowest `width` bits of successive steps side by side in each byte."""
    fields, sharing = steps & np.uint32(((1 << width) - 1) * 0x01010101), 8 // width
    planes = fields[:, :, ::sharing].copy()
    for place in range(1, sharing):
        planes |= fields[:, :, place::sharing] << np.uint32(place * width)
    return planes
