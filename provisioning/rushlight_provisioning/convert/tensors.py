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

EMBEDDING = "model.embed_tokens.weight"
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
    qkv_bias: Floats | None
    query_norm: Floats | None
    key_norm: Floats | None
    output: Floats
    mlp_norm: Floats
    gate_up: Floats
    down: Floats


class Checkpoint:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._model = source.model

    def embedding(self) -> Floats:
        return self._stack({EMBEDDING: self._model.vocab}, self._model.hidden_size)

    def head(self) -> Floats:
        name = EMBEDDING if self._model.tied_embeddings else HEAD
        return self._stack({name: self._model.vocab}, self._model.hidden_size)

    def final_norm(self) -> Floats:
        return self._stack({"model.norm.weight": self._model.hidden_size}) * self._model.gains.final_norm

    def layer(self, index: int) -> LayerWeights:
        model, family, hidden = self._model, self._model.family, self._model.hidden_size

        def stack(parts: dict[str, int], *columns: int, kind: str = "weight") -> Floats:
            return self._stack(
                {f"model.layers.{index}.{part}.{kind}": rows for part, rows in parts.items()}, *columns
            )

        sizes = {"q": model.query_size, "k": model.kv_size, "v": model.kv_size}
        qkv = {f"self_attn.{part}_proj": rows for part, rows in sizes.items()}
        gate_up = dict.fromkeys(family.gate_up_tensors, 2 * model.mlp_size // len(family.gate_up_tensors))
        layer = LayerWeights(
            attention_norm=stack({"input_layernorm": hidden}),
            qkv=stack(qkv, hidden),
            qkv_bias=stack(qkv, kind="bias") if family.qkv_bias else None,
            query_norm=stack({"self_attn.q_norm": model.head_size}) if family.qk_norm else None,
            key_norm=stack({"self_attn.k_norm": model.head_size}) if family.qk_norm else None,
            output=stack({"self_attn.o_proj": hidden}, model.query_size),
            mlp_norm=stack({"post_attention_layernorm": hidden}),
            gate_up=stack(gate_up, hidden),
            down=stack({family.down_tensor: hidden}, model.mlp_size),
        )
        if family.multipliers:
            layer.qkv[: model.query_size] *= model.gains.query
            layer.output[:] *= model.gains.update
            layer.down[:] *= model.gains.update
        return layer

    def _stack(self, rows_by_name: dict[str, int], *columns: int) -> Floats:
        shape = (sum(rows_by_name.values()), *columns)
        try:
            stacked, start = np.empty(shape, np.float32), 0
        except MemoryError:
            raise ConversionError(f"There is no memory for {', '.join(rows_by_name)}, of {shape}.") from None
        for name, rows in rows_by_name.items():
            part, start = stacked[start : start + rows], start + rows
            self._source.read(name, part)
            if not np.isfinite([part.min(), part.max()]).all():
                raise ConversionError(f"{name} holds values that are not finite; the model is damaged.")
        return stacked


def row_spans(name: str, found: Sequence[int], into: Floats) -> list[slice]:
    """The runs of rows in which to read a tensor whose file gives it the shape `found`."""
    if tuple(found) != into.shape:
        raise ConversionError(
            f"{name} has the shape {tuple(found)}, but the model's configuration implies {into.shape}."
        )
    rows = max(1, ELEMENTS_AT_ONCE * len(into) // into.size)
    return [slice(start, min(start + rows, len(into))) for start in range(0, len(into), rows)]
