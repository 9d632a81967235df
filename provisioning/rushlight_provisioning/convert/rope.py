"""The cosine and sine tables of rotary position embedding."""

import numpy as np

from .architecture import Architecture
from .tensors import Floats


def rotary_tables(model: Architecture) -> tuple[Floats, Floats]:
    """Cosines and sines, each [context, head_size / 2]."""
    frequencies = np.array(model.rope_frequencies, np.float32)
    angles = np.outer(np.arange(model.context, dtype=np.float32), frequencies)
    return np.cos(angles), np.sin(angles)
