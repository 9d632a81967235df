"""Lay out the decoder's graph: the embedding, then a layer at a time, then the head."""

import numpy as np
from onnx import TensorProto, helper

from .architecture import Architecture
from .layout import TAIL_OUTPUT, TAIL_POSITIONS, Blocks, Layout
from .quantize import Quantized, round_to_nearest
from .rope import rotary_tables
from .tensors import Floats, LayerWeights
from .writer import CONTRIB, GraphWriter

INT8_ACTIVATIONS = 4  # MatMulNBits' accuracy_level


class Decoder:
    """Call `embed`, `add_layer` for each layer in order, and `finish`."""

    def __init__(self, graph: GraphWriter, model: Architecture, layout: Layout) -> None:
        self._graph, self._model, self._layout = graph, model, layout
        self._kv_dtype = np.dtype(f"float{8 * layout.kv_element_bytes}")
        self._kv_element = helper.np_dtype_to_tensor_dtype(self._kv_dtype)
        self._residual = "embedded"
        self._update: str | None = (
            None  # The latest block's output, which the next norm adds to the residual.
        )
        self._table: Quantized | None = None
        graph.input("input_ids", TensorProto.INT64, ["batch_size", "sequence_length"])
        graph.input("attention_mask", TensorProto.INT64, ["batch_size", "total_sequence_length"])
        for name, values in (
            ("one", 1),
            ("axis_1", [1]),
            ("tail", [-TAIL_POSITIONS]),
            ("last", [-1]),
            ("end", [2**62]),
        ):
            graph.integers(name, values)
        for name, table in zip(("cos", "sin"), rotary_tables(model), strict=True):
            graph.weight(name, table.astype(self._kv_dtype))
        self._derive_lengths()

    def embed(self, table: Floats) -> None:
        graph, blocks = self._graph, self._layout.head
        if blocks is None:
            graph.node("Gather", [graph.weight("embedding", table), "input_ids"], "embedded")
            return
        self._table = round_to_nearest(table, blocks)
        packed = graph.weight("embedding", self._table.packed)
        scales = graph.weight("embedding.scales", self._table.scales[..., None])
        graph.node(
            "GatherBlockQuantized",
            [packed, "input_ids", scales],
            "embedded.blocks",
            domain=CONTRIB,
            bits=blocks.bits,
            block_size=blocks.size,
            gather_axis=0,
            quantize_axis=2,
        )
        graph.node(
            "Reshape", ["embedded.blocks", graph.integers("embedded.shape", [0, 0, -1])], "embedded.padded"
        )
        bounds = [graph.integers("embedded.start", [0]), graph.integers("embedded.width", [table.shape[1]])]
        graph.node("Slice", ["embedded.padded", *bounds, "last"], "embedded")

    def add_layer(self, index: int, layer: LayerWeights) -> None:
        graph, name, blocks = self._graph, f"layers.{index}", self._layout.layers
        normed = self._add_and_norm(f"{name}.attention_norm", layer.attention_norm)
        qkv = self._project(f"{name}.qkv", normed, layer.qkv, blocks)
        if layer.qkv_bias is not None:
            qkv = graph.node("Add", [qkv, graph.weight(f"{name}.bias", layer.qkv_bias)], f"{name}.biased")
        attended = self._attend(index, self._norm_heads(name, qkv, layer))
        if index == self._model.layers - 1:
            # With the last keys and values cached, only the positions whose logits are read need go on.
            attended, self._residual = (
                graph.node("Slice", [value, "tail", "end", "axis_1"], f"{value}.tail")
                for value in (attended, self._residual)
            )
        self._update = self._project(f"{name}.output", attended, layer.output, blocks)
        normed = self._add_and_norm(f"{name}.mlp_norm", layer.mlp_norm)
        gate, up = np.split(layer.gate_up, 2)
        gated = graph.node(
            "QuickGelu",
            [self._project(f"{name}.gate", normed, gate, blocks)],
            f"{name}.silu",
            domain=CONTRIB,
            alpha=1.0,
        )
        product = graph.node(
            "Mul", [gated, self._project(f"{name}.up", normed, up, blocks)], f"{name}.product"
        )
        self._update = self._project(f"{name}.down", product, layer.down, blocks)

    def finish(self, norm: Floats, head: Floats) -> None:
        graph, vocab = self._graph, self._model.vocab
        normed = self._add_and_norm("final_norm", norm)
        if self._model.tied_embeddings and self._table is not None:
            self._multiply(TAIL_OUTPUT, normed, "embedding", self._table)
        else:
            self._project(TAIL_OUTPUT, normed, head, self._layout.head)
        graph.node("Slice", [TAIL_OUTPUT, "last", "end", "axis_1"], "logits")
        # The static 1 tells ONNX Runtime GenAI that there is no row to pick.
        graph.output("logits", TensorProto.FLOAT, ["batch_size", 1, vocab])
        graph.output(TAIL_OUTPUT, TensorProto.FLOAT, ["batch_size", "tail_length", vocab])

    def _derive_lengths(self) -> None:
        graph = self._graph
        graph.node("ReduceSum", ["attention_mask", "axis_1"], "lengths", keepdims=0)
        graph.node("Sub", ["lengths", "one"], "last_positions.int64")
        graph.node("Cast", ["last_positions.int64"], "last_positions", to=TensorProto.INT32)
        graph.node("Shape", ["attention_mask"], "mask_shape")
        graph.node("Gather", ["mask_shape", "one"], "total_length.int64")
        graph.node("Cast", ["total_length.int64"], "total_length", to=TensorProto.INT32)

    def _add_and_norm(self, name: str, weight: Floats) -> str:
        graph, epsilon = self._graph, self._model.norm_epsilon
        scale = graph.weight(f"{name}.weight", weight)
        if self._update is None:
            return graph.node("SimplifiedLayerNormalization", [self._residual, scale], name, epsilon=epsilon)
        inputs = [self._residual, self._update, scale]
        self._residual = f"{name}.residual"
        outputs = (name, "", "", self._residual)
        return graph.node(
            "SkipSimplifiedLayerNormalization", inputs, *outputs, domain=CONTRIB, epsilon=epsilon
        )

    def _norm_heads(self, name: str, qkv: str, layer: LayerWeights) -> str:
        """Qwen3 normalises each query and key head."""
        if layer.query_norm is None or layer.key_norm is None:
            return qkv
        graph, model = self._graph, self._model
        by_head = graph.node(
            "Reshape", [qkv, graph.integers(f"{name}.by_head", [0, 0, -1, model.head_size])], f"{name}.heads"
        )
        query, key, value = f"{name}.query", f"{name}.key", f"{name}.value"
        counts = graph.integers(f"{name}.head_counts", [model.heads, model.kv_heads, model.kv_heads])
        graph.node("Split", [by_head, counts], query, key, value, axis=2)
        normed = [
            graph.node(
                "SimplifiedLayerNormalization",
                [part, graph.weight(f"{part}.weight", weight)],
                f"{part}.normed",
                epsilon=model.norm_epsilon,
            )
            for part, weight in ((query, layer.query_norm), (key, layer.key_norm))
        ]
        joined = graph.node("Concat", [*normed, value], f"{name}.normed_heads", axis=2)
        return graph.node(
            "Reshape", [joined, graph.integers(f"{name}.flat", [0, 0, -1])], f"{name}.normed_qkv"
        )

    def _attend(self, index: int, qkv: str) -> str:
        graph, model, name = self._graph, self._model, f"layers.{index}.attention"
        past, present = [], []
        for part in ("key", "value"):
            past.append(
                graph.input(
                    f"past_key_values.{index}.{part}",
                    self._kv_element,
                    ["batch_size", model.kv_heads, "past_sequence_length", model.head_size],
                )
            )
            present.append(
                graph.output(
                    f"present.{index}.{part}",
                    self._kv_element,
                    ["batch_size", model.kv_heads, "total_sequence_length", model.head_size],
                )
            )
        narrowed = self._kv_element != TensorProto.FLOAT
        if narrowed:
            qkv = graph.node("Cast", [qkv], f"{name}.fp16", to=self._kv_element)
        inputs = [qkv, "", "", *past, "last_positions", "total_length", "cos", "sin"]
        graph.node(
            "GroupQueryAttention",
            inputs,
            name,
            *present,
            domain=CONTRIB,
            num_heads=model.heads,
            kv_num_heads=model.kv_heads,
            do_rotary=1,
        )
        return graph.node("Cast", [name], f"{name}.fp32", to=TensorProto.FLOAT) if narrowed else name

    def _project(self, name: str, source: str, matrix: Floats, blocks: Blocks | None) -> str:
        if blocks is None:
            return self._graph.node("MatMul", [source, self._graph.weight(f"{name}.weight", matrix.T)], name)
        quantized = round_to_nearest(matrix, blocks)
        return self._multiply(name, source, self._graph.weight(f"{name}.weight", quantized.packed), quantized)

    def _multiply(self, name: str, source: str, packed: str, matrix: Quantized) -> str:
        return self._graph.node(
            "MatMulNBits",
            [source, packed, self._graph.weight(f"{name}.scales", matrix.scales)],
            name,
            domain=CONTRIB,
            K=matrix.columns,
            N=len(matrix.scales),
            bits=matrix.blocks.bits,
            block_size=matrix.blocks.size,
            accuracy_level=INT8_ACTIVATIONS,
        )
