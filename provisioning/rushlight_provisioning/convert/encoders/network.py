"""The steps that every encoder is built from, each written to the graph with its weights."""

from collections.abc import Callable, Mapping
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from ..errors import ConversionError
from ..quantize import round_rows
from ..sources.safetensors import Safetensors
from ..tensors import Floats
from ..writer import CONTRIB, GraphWriter
from .body import Body
from .levels import Levels

_BODY_PREFIXES = ("bert.", "roberta.", "model.")
_LEAST_PEAK = 1e-9
_OLD_NAMES = {".gamma": ".weight", ".beta": ".bias"}


class Weights:
    """A checkpoint's tensors, by their names in the bare model, whatever head it was saved with."""

    def __init__(self, folder: Path) -> None:
        self._file = Safetensors(folder)
        self._stored = {_bare_name(name): name for name in self._file.names()}

    def __call__(self, name: str, *shape: int) -> Floats:
        if name not in self._stored:
            raise ConversionError(f"The checkpoint has no tensor {name}.")
        try:
            tensor = np.empty(shape, np.float32)
        except MemoryError:
            raise ConversionError(f"There is no memory for {name}, of {shape}.") from None
        self._file.read(self._stored[name], tensor)
        if not np.isfinite([tensor.min(), tensor.max()]).all():
            raise ConversionError(f"{name} holds values that are not finite; the model is damaged.")
        return tensor

    def bias(self, layer: str, size: int) -> Floats:
        name = f"{layer}.bias"
        return self(name, size) if name in self._stored else np.zeros(size, np.float32)

    def linear(self, layer: str, rows: int, columns: int) -> tuple[Floats, Floats]:
        return self(f"{layer}.weight", rows, columns), self.bias(layer, rows)


class Network:
    """Values are [1, tokens, width]. `levels` is None for fp32, and empty for plainly rounded int8."""

    def __init__(
        self, graph: GraphWriter, weights: Weights, body: Body, levels: Mapping[str, Levels] | None
    ) -> None:
        self.graph, self.weights, self.body = graph, weights, body
        self.rounded_inputs: dict[str, str] = {}  # The value that goes into each int8 layer.
        self._levels = levels
        self._numbers = count()

    def op(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [
            value if isinstance(value, str) else self.graph.weight(self._name("weight"), value)
            for value in inputs
        ]
        return self.graph.node(operator, names, self._name(operator), **attributes)

    def split(self, source: str, parts: int) -> list[str]:
        names = [self._name("Split") for _ in range(parts)]
        self.graph.node("Split", [source], *names, axis=-1, num_outputs=parts)
        return names

    def first_token(self, source: str) -> str:
        return self.op("Gather", source, self.graph.integers([0]), axis=1)

    def look_up(self, table: Floats, ids: str) -> str:
        if self._levels is None:
            return self.op("Gather", table, ids)
        scales = np.maximum(np.maximum(table.max(axis=1), -table.min(axis=1)), _LEAST_PEAK)[:, None] / 127
        table /= scales
        codes = np.rint(table, out=table).astype(np.int8)
        rows = self.op("Cast", self.op("Gather", codes, ids), to=TensorProto.FLOAT)
        return self.op("Mul", rows, self.op("Gather", scales, ids))

    def norm(self, layer: str, source: str) -> str:
        width = self.body.hidden_size
        gain, bias = self.weights(f"{layer}.weight", width), self.weights.bias(layer, width)
        return self.op("LayerNormalization", source, gain, bias, epsilon=self.body.norm_epsilon)

    def activate(self, function: str, source: str) -> str:
        if function == "silu":
            return self.op("Mul", source, self.op("Sigmoid", source))
        if function.startswith("gelu"):
            return self.op("Gelu", source, approximate="tanh" if function == "gelu_tanh" else "none")
        return self.op(function.capitalize(), source)

    def attend(self, query: str, key: str, value: str, bias: str | None = None) -> str:
        """Without a bias the runtime works in blocks, so memory does not grow with the length squared."""
        more = ["", "", bias] if bias else []
        return self.op(
            "MultiHeadAttention", query, key, value, *more, domain=CONTRIB, num_heads=self.body.heads
        )

    def exact(self, source: str, matrix: Floats, bias: Floats) -> str:
        return self.op("Add", self.op("MatMul", source, matrix.T), bias)

    def project(self, layer: str, source: str, matrix: Floats, bias: Floats) -> str:
        if self._levels is None:
            return self.exact(source, matrix, bias)
        self.rounded_inputs[layer] = source
        if levels := self._levels.get(layer):
            scales = levels.scales(matrix)
            source = self.op("Mul", self.op("Sub", source, levels.centres), scales)
            matrix, bias = matrix / scales, bias + matrix @ levels.centres
        rounded = round_rows(matrix)
        if not layer.endswith("down"):
            return self.op("DynamicQuantizeMatMul", source, *rounded, "", bias, domain=CONTRIB)
        # Here one token can be far louder than the rest, so each is brought to the same peak first.
        peaks = self.op("ReduceMax", self.op("Abs", source), self.graph.integers([-1]))
        peaks = self.op("Max", peaks, np.array(_LEAST_PEAK, np.float32))
        product = self.op("DynamicQuantizeMatMul", self.op("Div", source, peaks), *rounded, domain=CONTRIB)
        return self.op("Add", self.op("Mul", product, peaks), bias)

    def projections(self, index: int, prefix: str) -> Callable[[str, str, str, int, int], str]:
        """`project` for one layer, whose tensors' names begin with `prefix`."""

        def project(role: str, source: str, layer: str, rows: int, columns: int) -> str:
            matrix, bias = self.weights.linear(f"{prefix}.{layer}", rows, columns)
            return self.project(f"{index}.{role}", source, matrix, bias)

        return project

    def _name(self, kind: str) -> str:
        return f"{kind}.{next(self._numbers)}"


def _bare_name(name: str) -> str:
    for prefix in _BODY_PREFIXES:
        name = name.removeprefix(prefix)
    stem, dot, ending = name.rpartition(".")
    return stem + _OLD_NAMES.get(dot + ending, dot + ending)
