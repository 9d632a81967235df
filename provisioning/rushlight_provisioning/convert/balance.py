"""Rewrite a layer so that it computes the same, but its weights and inputs have no outliers to round.

Each input channel is scaled to be as large in the inputs as in the weights (as in SmoothQuant and AWQ),
and then groups of channels are mixed by a Hadamard rotation (as in QuaRot). The scales fold into whatever
makes the input. The rotation folds into the values for the output projection; elsewhere the graph runs it.
"""

import math
from dataclasses import replace

import numpy as np

from .architecture import Architecture
from .forward import Inputs
from .quantize import ROWS_AT_ONCE
from .tensors import Floats, LayerWeights

MAX_ROTATION_SIZE = 64
FLOOR = 0.2  # Of the median channel's power. A channel that is quiet in the sample may not always be.


def rotation_for(columns: int) -> Floats:
    """An orthogonal matrix whose size divides `columns`."""
    hadamard: Floats = np.ones((1, 1), np.float32)
    while len(hadamard) < math.gcd(columns, MAX_ROTATION_SIZE):
        hadamard = np.block([[hadamard, hadamard], [hadamard, -hadamard]])
    # With no signs, whatever a group's channels have in common would pile up in its first.
    signs = np.random.default_rng(0).choice([-1, 1], (len(hadamard), 1))
    return np.asarray(signs * hadamard / math.sqrt(len(hadamard)), np.float32)


def balance_layer(model: Architecture, layer: LayerWeights, inputs: Inputs) -> LayerWeights:
    """Returns the new layer. Its matrices, and `inputs`, are the old arrays changed in place."""
    attention_scales = balance(layer.qkv, inputs.qkv)
    mlp_scales = balance(layer.gate_up, inputs.gate_up)
    layer.gate_up[model.mlp_size :] *= balance(layer.down, inputs.down)[:, None]

    # The query heads that share a KV head must share its scales.
    grouped = (model.kv_heads, -1, model.head_size)
    powers = (power.reshape(grouped).mean(axis=1) for power in _powers(layer.output, inputs.output))
    value_scales, rotation = channel_scales(*powers), rotation_for(model.head_size)
    repeated = value_scales.repeat(model.heads // model.kv_heads, axis=0).ravel()
    _transform(layer.output, np.reciprocal(repeated), rotation)
    _transform(inputs.output, repeated, rotation)
    _transform(layer.qkv[-model.kv_size :].T, value_scales.ravel(), rotation)
    if layer.qkv_bias is not None:
        _transform(layer.qkv_bias[None, -model.kv_size :], value_scales.ravel(), rotation)
    return replace(
        layer, attention_norm=layer.attention_norm * attention_scales, mlp_norm=layer.mlp_norm * mlp_scales
    )


def balance(matrix: Floats, inputs: Floats) -> Floats:
    """Change both in place, and return the scales that an input now needs before its rotation."""
    scales, rotation = channel_scales(*_powers(matrix, inputs)), rotation_for(matrix.shape[1])
    _transform(matrix, np.reciprocal(scales), rotation)
    _transform(inputs, scales, rotation)
    return scales


def _powers(matrix: Floats, inputs: Floats) -> tuple[Floats, Floats]:
    return _column_powers(matrix), _column_powers(inputs)


def _column_powers(values: Floats) -> Floats:
    """Every row counts alike: each is rounded to its own scale, and a first token's inputs can be vast."""
    row_powers = np.einsum("rc,rc->r", values, values) + 1e-20
    powers: Floats = np.einsum("rc,rc,r->c", values, values, 1 / row_powers)
    return powers


def channel_scales(weight_powers: Floats, input_powers: Floats) -> Floats:
    weights, inputs = (power + FLOOR * np.median(power) + 1e-9 for power in (weight_powers, input_powers))
    scales = (weights / inputs) ** 0.25
    return np.asarray(scales / np.median(scales), np.float32)


def _transform(values: Floats, scales: Floats, rotation: Floats) -> None:
    for start in range(0, len(values), ROWS_AT_ONCE):
        rows = values[start : start + ROWS_AT_ONCE]
        rows[:] = ((rows * scales).reshape(-1, len(rotation)) @ rotation).reshape(rows.shape)
