"""How large each channel of a layer's input runs, on a sample text.

The int8 kernel rounds its whole input to one scale, and encoders have a few channels that are always far
louder than the rest. So each channel is centred, and scaled to be as large in the inputs as in the weights.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..balance import channel_scales
from ..sample import OPENINGS
from ..tensors import Floats

_HALF = len(OPENINGS) // 2
SAMPLE = (*OPENINGS[:4], " ".join(OPENINGS[:_HALF]), " ".join(OPENINGS[_HALF:]))


@dataclass(frozen=True)
class Levels:
    centres: Floats
    variances: Floats

    def scales(self, matrix: Floats) -> Floats:
        return channel_scales(np.square(matrix).mean(axis=0), self.variances)


def measure_levels(graph: Path, inputs: Mapping[str, str], sample: list[list[int]]) -> dict[str, Levels]:
    """`inputs` names, for each layer, the output of `graph` that goes into it."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    runs = []
    for tokens in sample:
        ids = np.array([tokens], np.int64)
        feeds = {wanted.name: ids * (wanted.name == "input_ids") for wanted in session.get_inputs()}
        runs.append(session.run(list(inputs.values()), feeds))
    seen = (np.concatenate(values, axis=1)[0] for values in zip(*runs, strict=True))
    return {
        layer: Levels(rows.mean(axis=0), rows.var(axis=0)) for layer, rows in zip(inputs, seen, strict=True)
    }
