"""A model's weights as fp32, a layer at a time, in one form whatever its family and file format."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from .architecture import Architecture
from .config import Config
from .errors import ConversionError

Floats = NDArray[np.float32]
Shapes = dict[str, tuple[int, ...]]  # by the names that transformers gives tensors

EMBEDDING = "model.embed_tokens.weight"
FINAL_NORM = "model.norm.weight"
HEAD = "lm_head.weight"
ELEMENTS_AT_ONCE = 1 << 23  # A source reads this many at a time, so that no large tensor is held twice.


class Source(Protocol):
    """The files that a model came in."""

    model: Architecture
    configs: Sequence[Config]  # These give the special tokens' ids.

    def read(self, name: str, into: Floats) -> None:
        """Fill `into` with the tensor that transformers calls `name`, or refuse one of another shape."""

    def write_tokenizer(self, target: Path) -> None:
        """Write tokenizer.json, the chat template and their settings into that folder."""


@dataclass(frozen=True)
class LayerWeights:
    """One decoder layer. Matrices are [outputs, inputs]; those that share an input are stacked."""

    attention_norm: Floats
    qkv: Floats
    output: Floats
    mlp_norm: Floats
    gate_up: Floats
    down: Floats
    qkv_bias: Floats | None = None
    query_norm: Floats | None = None
    key_norm: Floats | None = None


class Checkpoint:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._model = source.model

    def embedding(self) -> Floats:
        return self._stack({EMBEDDING: (self._model.vocab, self._model.hidden_size)})

    def head(self) -> Floats:
        name = EMBEDDING if self._model.tied_embeddings else HEAD
        return self._stack({name: (self._model.vocab, self._model.hidden_size)})

    def final_norm(self) -> Floats:
        return self._stack({FINAL_NORM: (self._model.hidden_size,)}) * self._model.gains.final_norm

    def layer(self, index: int) -> LayerWeights:
        model = self._model
        layer = LayerWeights(
            **{field: self._stack(parts) for field, parts in _layer_shapes(model, index).items()}
        )
        if model.family.multipliers:
            layer.qkv[: model.query_size] *= model.gains.query
            layer.output[:] *= model.gains.update
            layer.down[:] *= model.gains.update
        return layer

    def _stack(self, parts: Shapes) -> Floats:
        shape = (sum(rows for rows, *_ in parts.values()), *next(iter(parts.values()))[1:])
        try:
            stacked, start = np.empty(shape, np.float32), 0
        except MemoryError:
            raise ConversionError(f"There is no memory for {', '.join(parts)}, of {shape}.") from None
        for name, (rows, *_) in parts.items():
            part, start = stacked[start : start + rows], start + rows
            self._source.read(name, part)
            if not np.isfinite([part.min(), part.max()]).all():
                raise ConversionError(f"{name} holds values that are not finite; the model is damaged.")
        return stacked


def tensor_shapes(model: Architecture) -> Shapes:
    """Every tensor that a `Checkpoint` reads."""
    tables = (EMBEDDING,) if model.tied_embeddings else (EMBEDDING, HEAD)
    shapes: Shapes = dict.fromkeys(tables, (model.vocab, model.hidden_size))
    for index in range(model.layers):
        for parts in _layer_shapes(model, index).values():
            shapes |= parts
    return shapes | {FINAL_NORM: (model.hidden_size,)}


def _layer_shapes(model: Architecture, index: int) -> dict[str, Shapes]:
    """The tensors that are stacked to make each field of `LayerWeights`."""
    family, hidden = model.family, model.hidden_size

    def named(parts: dict[str, int], *columns: int, kind: str = "weight") -> Shapes:
        return {f"model.layers.{index}.{part}.{kind}": (rows, *columns) for part, rows in parts.items()}

    sizes = {"q": model.query_size, "k": model.kv_size, "v": model.kv_size}
    qkv = {f"self_attn.{part}_proj": rows for part, rows in sizes.items()}
    gate_up = dict.fromkeys(family.gate_up_tensors, 2 * model.mlp_size // len(family.gate_up_tensors))
    fields = {
        "attention_norm": named({"input_layernorm": hidden}),
        "qkv": named(qkv, hidden),
        "output": named({"self_attn.o_proj": hidden}, model.query_size),
        "mlp_norm": named({"post_attention_layernorm": hidden}),
        "gate_up": named(gate_up, hidden),
        "down": named({family.down_tensor: hidden}, model.mlp_size),
    }
    if family.qkv_bias:
        fields["qkv_bias"] = named(qkv, kind="bias")
    if family.qk_norm:
        fields["query_norm"] = named({"self_attn.q_norm": model.head_size})
        fields["key_norm"] = named({"self_attn.k_norm": model.head_size})
    return fields


def require_shape(name: str, found: Sequence[int], expected: Sequence[int]) -> None:
    if tuple(found) != tuple(expected):
        raise ConversionError(
            f"{name} has the shape {tuple(found)}, but the model's configuration implies {tuple(expected)}."
        )


def row_spans(name: str, found: Sequence[int], into: Floats) -> list[slice]:
    """The runs of rows in which to read a tensor whose file gives it the shape `found`."""
    require_shape(name, found, into.shape)
    rows = max(1, ELEMENTS_AT_ONCE * len(into) // into.size)
    return [slice(start, min(start + rows, len(into))) for start in range(0, len(into), rows)]
