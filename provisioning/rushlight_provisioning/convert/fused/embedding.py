"""The kernels look a token up in a rotated matrix: they undo the rotation, and multiply by gains.

A tied head is such a matrix already, so it serves for both.
"""

import numpy as np

from ..tensors import Floats
from .matrix import Band, Matrix
from .stock import StockBundle

SAMPLE_ROWS = 2048
NOISE_MARGIN = 4  # In power. Chance never takes a row's rounding errors this far beyond their mean.


def gains_if_tied(bundle: StockBundle, head: Matrix, rotation: Floats, columns: int) -> Floats | None:
    """The bundle does not say whether it is tied, so every row must match to within its rounding."""
    hadamard = np.sign(rotation * rotation[:, :1])

    def unrotated(band: Band) -> Floats:
        return _mix(band.values(head.bits)[:, :columns], hadamard)

    sample = slice(None, None, max(1, head.rows // SAMPLE_ROWS))
    found, (wanted, _) = unrotated(head.read(sample)), bundle.embedding(sample, columns)
    gains: Floats = (found * wanted).sum(axis=0) / ((found * found).sum(axis=0) + 1e-30)
    amplification = len(hadamard) * np.mean(gains**2)
    for rows in head.bands():
        band, (wanted, steps) = head.read(rows), bundle.embedding(rows, columns)
        noise = (amplification * np.mean(band.scales**2, axis=1) + np.mean(steps**2, axis=1)) / 12
        errors = unrotated(band) * gains - wanted
        if (np.einsum("rc,rc->r", errors, errors) > NOISE_MARGIN * columns * noise).any():
            return None
    return gains


def rotated_embedding(bundle: StockBundle, rows: int, rotation: Floats, columns: int) -> Matrix:
    def read(part: slice) -> Band:
        values = _mix(bundle.embedding(part, columns)[0], rotation)
        scales = np.abs(values).max(axis=1, keepdims=True) / 127 + np.float32(1e-30)
        return Band((np.rint(values / scales) + 128).astype(np.uint8), scales)

    return Matrix(8, rows, read)


def _mix(values: Floats, rotation: Floats) -> Floats:
    return (values.reshape(-1, len(rotation)) @ rotation).reshape(values.shape)
