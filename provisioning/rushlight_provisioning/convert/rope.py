"""The cosine and sine tables of rotary position embedding."""

import numpy as np
from numpy.typing import NDArray

from .architecture import Architecture, Rope
from .tensors import Floats


def rotary_tables(model: Architecture) -> tuple[Floats, Floats]:
    """Cosines and sines, each [context, head_size / 2]."""
    frequencies = _frequencies(model.rope, model.head_size).astype(np.float32)
    angles = np.outer(np.arange(model.context, dtype=np.float32), frequencies)
    return np.cos(angles), np.sin(angles)


def _frequencies(rope: Rope, head_size: int) -> NDArray[np.float64]:
    frequencies = rope.theta ** (-np.arange(0, head_size, 2) / head_size)
    if rope.kind != "llama3":
        return frequencies / rope.factor
    # Llama 3 keeps the fast frequencies, slows the slow ones by the factor, and blends those between.
    turns = rope.original_context * frequencies / (2 * np.pi)
    kept = np.interp(turns, [rope.low_frequency_factor, rope.high_frequency_factor], [0, 1])
    return frequencies * (kept + (1 - kept) / rope.factor)
