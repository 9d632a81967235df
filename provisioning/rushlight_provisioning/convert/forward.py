"""The decoder in numpy, a layer at a time, to see what each matrix is given to multiply."""

from dataclasses import dataclass

import numpy as np

from .architecture import Architecture
from .rope import rotary_tables
from .tensors import Floats, LayerWeights


@dataclass(frozen=True)
class Inputs:
    """What each of a layer's four matrices received: [samples, columns]."""

    qkv: Floats
    output: Floats
    gate_up: Floats
    down: Floats


class Forward:
    def __init__(self, model: Architecture) -> None:
        self._model = model
        self._cos, self._sin = rotary_tables(model)

    def layer(self, index: int, layer: LayerWeights, hidden: Floats) -> Inputs:
        """Take `hidden`, [sequences, positions, hidden_size], through the layer in place."""
        shape = hidden.shape[:2]
        matrices = (layer.qkv, layer.output, layer.gate_up, layer.down)
        seen = [np.empty((*shape, matrix.shape[1]), np.float32) for matrix in matrices]
        for sequence, normed, attended, mlp_normed, product in zip(hidden, *seen, strict=True):
            normed[:] = self.norm(sequence, layer.attention_norm)
            attended[:] = self._attend(index, layer, normed @ layer.qkv.T)
            sequence += attended @ layer.output.T
            mlp_normed[:] = self.norm(sequence, layer.mlp_norm)
            gate, up = np.split(mlp_normed @ layer.gate_up.T, 2, axis=-1)
            product[:] = gate * (0.5 + 0.5 * np.tanh(gate / 2)) * up
            sequence += product @ layer.down.T
        return Inputs(*(inputs.reshape(-1, inputs.shape[-1]) for inputs in seen))

    def norm(self, values: Floats, weight: Floats) -> Floats:
        power = np.mean(values * values, axis=-1, keepdims=True)
        normed: Floats = values / np.sqrt(power + self._model.norm_epsilon) * weight
        return normed

    def _attend(self, index: int, layer: LayerWeights, qkv: Floats) -> Floats:
        model, positions = self._model, len(qkv)
        if layer.qkv_bias is not None:
            qkv = qkv + layer.qkv_bias
        query, key, value = (
            part.reshape(positions, model.kv_heads, -1, model.head_size).transpose(1, 2, 0, 3)
            for part in np.split(qkv, [model.query_size, model.query_size + model.kv_size], axis=-1)
        )
        if layer.query_norm is not None and layer.key_norm is not None:
            query, key = self.norm(query, layer.query_norm), self.norm(key, layer.key_norm)
        if model.uses_rope(index):
            query, key = self._rotate(query), self._rotate(key)
        scores = query @ key.swapaxes(-1, -2) / model.head_size**0.5
        scores += np.triu(np.full((positions, positions), -np.inf, np.float32), 1)
        # The floor keeps out subnormal numbers, which are slow.
        shares = np.exp(np.maximum(scores - scores.max(axis=-1, keepdims=True), -50))
        attended: Floats = shares @ value / shares.sum(axis=-1, keepdims=True)
        return attended.transpose(2, 0, 1, 3).reshape(positions, -1)

    def _rotate(self, heads: Floats) -> Floats:
        cos, sin = self._cos[: heads.shape[-2]], self._sin[: heads.shape[-2]]
        first, second = np.split(heads, 2, axis=-1)
        return np.concatenate([first * cos - second * sin, second * cos + first * sin], axis=-1)
