"""Write the weight file and its plan, in the order in which the kernels' model.c reads them."""

from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ..tensors import Floats
from .matrix import GROUP, Matrix, tile_codes, tile_scales

ALIGNMENT_BYTES = 64


class WeightWriter:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.plan: list[int] = []

    def array(self, values: NDArray[Any]) -> None:
        self._file.write(np.ascontiguousarray(values).data)
        self._file.write(bytes(-values.nbytes % ALIGNMENT_BYTES))

    def optional(self, values: Floats | None) -> None:
        self.plan.append(int(values is not None))
        if values is not None:
            self.array(values)

    def matrix(self, matrix: Matrix, gains: Floats, rotation_size: int) -> None:
        """Its input is multiplied by `gains`, and then by a Hadamard matrix of ones and minus ones."""
        self.plan += [matrix.bits, rotation_size]
        self.array(in_whole_groups(gains))
        scales = []
        for rows in matrix.bands():
            band = matrix.read(rows)
            self.array(tile_codes(band.codes, matrix.bits))
            scales.append(band.scales)
        row_scales, group_scales = tile_scales(np.concatenate(scales))
        self.array(row_scales)
        if matrix.bits < 8:
            self.array(group_scales)


def in_whole_groups(gains: Floats) -> Floats:
    return np.pad(gains.astype(np.float32), (0, -len(gains) % GROUP))
