"""Collect an ONNX graph, streaming its weights to the external data file as they come."""

from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

GRAPH_FILE = "model.onnx"
DATA_FILE = "model.onnx.data"
CONTRIB = "com.microsoft"
# Aligned tensors are mapped where they lie, and leave memory once the runtime has repacked them.
ALIGNMENT_BYTES = 4096
PRODUCER = "rushlight"
FORMAT_VERSION = 1


class GraphWriter:
    def __init__(self, data: BinaryIO) -> None:
        self._data = data
        self._graph = onnx.GraphProto(name="decoder")
        self._shared: set[str] = set()

    def input(self, name: str, element: int, shape: Sequence[int | str]) -> str:
        self._graph.input.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def output(self, name: str, element: int, shape: Sequence[int | str]) -> str:
        self._graph.output.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def integers(self, values: int | Sequence[int]) -> str:
        """A constant, named after its values and stored once."""
        return self.shared_weight(f"int64 {values}", np.array(values, np.int64))

    def shared_weight(self, name: str, array: NDArray[Any]) -> str:
        if name not in self._shared:
            self._shared.add(self.weight(name, array))
        return name

    def weight(self, name: str, array: NDArray[Any]) -> str:
        if array.nbytes < ALIGNMENT_BYTES:
            self._graph.initializer.append(numpy_helper.from_array(array, name))
            return name
        self._data.write(bytes(-self._data.tell() % ALIGNMENT_BYTES))
        tensor = self._graph.initializer.add(
            name=name,
            data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            dims=array.shape,
            data_location=onnx.TensorProto.EXTERNAL,
        )
        for key, value in (("location", DATA_FILE), ("offset", self._data.tell()), ("length", array.nbytes)):
            tensor.external_data.add(key=key, value=str(value))
        self._data.write(np.ascontiguousarray(array).data)
        return name

    def node(self, operator: str, inputs: Sequence[str], *outputs: str, **attributes: Any) -> str:
        """Add a node, named after its first output, and return that output."""
        self._graph.node.append(helper.make_node(operator, inputs, outputs, name=outputs[0], **attributes))
        return outputs[0]

    def model(self) -> onnx.ModelProto:
        return helper.make_model(
            self._graph,
            opset_imports=[helper.make_opsetid("", 22), helper.make_opsetid(CONTRIB, 1)],
            ir_version=10,
            producer_name=PRODUCER,
            model_version=FORMAT_VERSION,
        )
