"""Read the weights back out of a quantised bundle that this converter wrote, by their names."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from ..containment import external_files, load_graph
from ..errors import ConversionError
from ..quantize import NARROW_BITS
from ..tensors import Floats
from ..writer import DATA_FILE, FORMAT_VERSION, GRAPH_FILE, PRODUCER
from .matrix import GROUP, Band, Matrix


class StockBundle:
    def __init__(self, folder: Path) -> None:
        self._data = folder / DATA_FILE
        model = load_graph(folder / GRAPH_FILE)
        external_files(model, folder / GRAPH_FILE)
        if model.producer_name != PRODUCER or model.model_version > FORMAT_VERSION:
            raise ConversionError(f"{GRAPH_FILE} is not of a format that this version converts to.")
        self._tensors = {tensor.name: tensor for tensor in model.graph.initializer}
        self._nodes = {node.name: node for node in _all_nodes(model.graph)}

    def has(self, name: str) -> bool:
        return name in self._tensors

    def array(self, name: str) -> NDArray[Any]:
        if not self.has(name):
            raise ConversionError(f"{GRAPH_FILE} lacks the tensor {name}.")
        tensor = self._tensors[name]
        if not tensor.external_data:
            return numpy_helper.to_array(tensor)
        offset = next(int(entry.value) for entry in tensor.external_data if entry.key == "offset")
        dtype = helper.tensor_dtype_to_np_dtype(tensor.data_type)
        return np.asarray(np.memmap(self._data, dtype, "r", offset, tuple(tensor.dims)))

    def epsilon(self) -> float:
        return float(_attribute(self._nodes["final_norm"], "epsilon"))

    def uses_rope(self, layer: int) -> bool:
        name = f"layers.{layer}.attention"
        # Graphs from before the kernels choose between two ways of attending.
        return bool(_attribute(self._nodes.get(f"{name}.else_branch") or self._nodes[name], "do_rotary"))

    def matrix(self, name: str) -> Matrix:
        if self.has(f"{name}.of_even.weight"):
            name = f"{name}.of_even"
        codes, scales = self.array(f"{name}.weight"), self.array(f"{name}.scales")
        if codes.ndim == 2:
            return Matrix(8, len(scales), lambda rows: Band(_unsigned(codes[:, rows]), scales[rows, None]))
        if _attribute(self._nodes[name], "block_size") != GROUP:
            raise ConversionError(f"The kernels read blocks of {GROUP} weights, which {name} does not have.")
        if _attribute(self._nodes[name], "bits") == 4:
            return Matrix(4, len(scales), lambda rows: Band(_nibbles(codes[rows]), scales[rows]))
        # Stock operators have nothing between 4 and 8 bits, so such codes lie around 128.
        reach = max(128 - int(codes.min()), int(codes.max()) - 127)
        bits = next((bits for bits in NARROW_BITS if reach <= 1 << (bits - 1)), None)
        if bits is None:
            raise ConversionError(f"The kernels read blocks of up to 6 bits, and those of {name} have more.")
        excess = np.uint8(128 - (1 << (bits - 1)))
        return Matrix(bits, len(scales), lambda rows: Band(_flat(codes[rows] - excess), scales[rows]))

    def embedding(self, rows: slice, columns: int) -> tuple[Floats, Floats]:
        """Some of its rows, and the steps to which their groups were rounded."""
        scales = self.array("embedding.scales")[rows]
        values = (self.array("embedding")[rows].astype(np.float32) - 128) * scales
        return _flat(values)[:, :columns], scales[..., 0]


def _all_nodes(graph: onnx.GraphProto) -> Iterator[onnx.NodeProto]:
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from attribute.g.node


def _attribute(node: onnx.NodeProto, name: str) -> Any:
    return helper.get_node_attr_value(node, name)


def _unsigned(by_column: NDArray[Any]) -> NDArray[np.uint8]:
    """Graphs from before the kernels have signed codes."""
    flip = np.uint8(128 if by_column.dtype == np.int8 else 0)
    return np.ascontiguousarray((by_column.view(np.uint8) ^ flip).T)


def _nibbles(packed: NDArray[np.uint8]) -> NDArray[np.uint8]:
    wide = packed.astype("<u2")
    return _flat((wide & 15 | wide >> 4 << 8).view(np.uint8))


def _flat(blocks: NDArray[Any]) -> NDArray[Any]:
    return blocks.reshape(len(blocks), -1)
