"""Round a matrix a column at a time, and let the columns still to come make up for each error (GPTQ).

With H = XᵀX = LLᵀ for sample inputs X, an error E in the weights costs ‖EL‖² in the outputs. Column j of
EL depends only on columns j and later of E, so going backwards each can be brought as near zero as it gets.
"""

import numpy as np
from numpy.typing import NDArray

from .layout import Blocks
from .quantize import Quantized, full_range_scales, pack
from .tensors import Floats

MAX_COLUMNS_AT_ONCE = 2048  # Wider matrices go in strips: the cost is cubic, and the sample is small.
DAMPING = 0.05  # Of H's mean diagonal. It keeps the rounding from fitting the sample's accidents.
CLIPPINGS = (0.8, 0.86, 0.92, 0.98, 1.04)  # Scales to try, relative to the one that just holds a block.


def round_with_feedback(matrix: Floats, inputs: Floats, blocks: Blocks) -> Quantized:
    """`inputs` is [samples, columns]."""
    rows, columns = matrix.shape
    count = blocks.count(columns)
    packed = np.empty((rows, count, blocks.size * blocks.stored_bits // 8), np.uint8)
    scales = np.empty((rows, count), np.float32)
    for strip in np.array_split(np.arange(count), -(-columns // MAX_COLUMNS_AT_ONCE)):
        span = slice(strip[0] * blocks.size, (strip[-1] + 1) * blocks.size)
        width = len(strip) * blocks.size
        shares = _error_shares(inputs[:, span], width)
        # Holds a column's weights until it is rounded, and its errors from then on.
        work = np.zeros((width, rows), np.float32)
        work[: min(width, columns - span.start)] = matrix[:, span].T
        for block in strip[::-1]:
            start = (block - strip[0]) * blocks.size
            codes, scales[:, block] = _round_block(work[start:], shares[start:, start:], blocks)
            packed[:, block] = pack(codes.T, blocks)
    return Quantized(packed, scales, columns, blocks)


def _error_shares(inputs: Floats, width: int) -> Floats:
    """[j, i] is how much of column i's error column j takes on."""
    hessian = np.pad(inputs.T @ inputs, (0, width - inputs.shape[1]))
    hessian[np.diag_indices(width)] += DAMPING * hessian.diagonal().mean() or 1
    lower = np.linalg.cholesky(hessian)
    return np.ascontiguousarray((lower / lower.diagonal()).T, np.float32)


def _round_block(work: Floats, shares: Floats, blocks: Blocks) -> tuple[NDArray[np.uint8], Floats]:
    """Round the first block of `work`, given the errors of all that follows it."""
    size, middle = blocks.size, 1 << (blocks.bits - 1)
    targets = work[:size] + shares[:size, size:] @ work[size:]
    scales = _best_scales(targets, middle)
    codes = np.empty(targets.shape, np.uint8)
    for column in reversed(range(size)):
        target = targets[column] + shares[column, column + 1 : size] @ work[column + 1 : size]
        levels = np.rint(target / scales).clip(-middle, middle - 1)
        work[column] -= levels * scales
        codes[column] = levels + middle
    return codes, scales


def _best_scales(weights: Floats, middle: int) -> Floats:
    full = full_range_scales(weights, middle, axis=0)
    losses = []
    for clipping in CLIPPINGS:
        exact = weights * (1 / (full * clipping))
        exact -= np.rint(exact).clip(-middle, middle - 1)
        losses.append(np.einsum("cr,cr->r", exact, exact) * clipping**2)
    scales: Floats = full * np.array(CLIPPINGS, np.float32)[np.argmin(losses, axis=0)]
    return scales
