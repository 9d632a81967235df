"""Write a layer's attention, with its KV cache."""

import numpy as np
from onnx import TensorProto, helper

from .architecture import Architecture
from .rope import rotary_tables
from .writer import CONTRIB, GraphWriter

PARTS = ("key", "value")


class Attention:
    """Reads the graph's `attention_mask`."""

    def __init__(self, graph: GraphWriter, model: Architecture, kv_element_bytes: int) -> None:
        self._graph, self._model = graph, model
        dtype = np.dtype(f"float{8 * kv_element_bytes}")
        self._element = helper.np_dtype_to_tensor_dtype(dtype)
        for name, table in zip(("cos", "sin"), rotary_tables(model), strict=True):
            graph.weight(name, table.astype(dtype))
        graph.node("Shape", ["attention_mask"], "mask_shape")
        graph.node("Gather", ["mask_shape", graph.integers(1)], "length")
        graph.node("ReduceSum", ["attention_mask", graph.integers([1])], "lengths", keepdims=0)
        graph.node("Sub", ["lengths", graph.integers(1)], "last_positions")
        self._lengths = [
            graph.node("Cast", [name], f"{name}.int32", to=TensorProto.INT32)
            for name in ("last_positions", "length")
        ]

    def attend(self, index: int, qkv: str) -> str:
        graph, model, name = self._graph, self._model, f"layers.{index}.attention"
        past = [graph.input(f"past_key_values.{index}.{part}", *self._cache("past")) for part in PARTS]
        present = [graph.output(f"present.{index}.{part}", *self._cache("total")) for part in PARTS]
        narrowed = self._element != TensorProto.FLOAT
        if narrowed:
            qkv = graph.node("Cast", [qkv], f"{name}.fp16", to=self._element)
        graph.node(
            "GroupQueryAttention",
            [qkv, "", "", *past, *self._lengths, *(("cos", "sin") if model.uses_rope(index) else ())],
            name,
            *present,
            domain=CONTRIB,
            num_heads=model.heads,
            kv_num_heads=model.kv_heads,
            do_rotary=int(model.uses_rope(index)),
        )
        return graph.node("Cast", [name], f"{name}.fp32", to=TensorProto.FLOAT) if narrowed else name

    def _cache(self, length: str) -> tuple[int, list[int | str]]:
        model = self._model
        return self._element, ["batch_size", model.kv_heads, f"{length}_sequence_length", model.head_size]
