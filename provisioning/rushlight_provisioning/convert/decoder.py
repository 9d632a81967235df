"""Lay out the decoder's graph: the embedding, then a layer at a time, then the head."""

from onnx import TensorProto

from .architecture import Architecture
from .attention import Attention
from .forward import Inputs
from .layout import TAIL_OUTPUT, TAIL_POSITIONS, Half, Layout
from .projections import project, project_uneven, rotate, to_half
from .quantize import round_blocks
from .tensors import Floats, LayerWeights
from .writer import CONTRIB, GraphWriter


class Decoder:
    """Call `embed`, `add_layer` for each layer in order, and `finish`.

    If the layout is balanced, so must the weights be.
    """

    def __init__(self, graph: GraphWriter, model: Architecture, layout: Layout) -> None:
        self._graph, self._model, self._layout = graph, model, layout
        self._residual = "embedded"
        self._update: str | None = None  # The latest block's output, which the next norm adds in.
        graph.input("input_ids", TensorProto.INT64, ["batch_size", "sequence_length"])
        graph.input("attention_mask", TensorProto.INT64, ["batch_size", "total_sequence_length"])
        self._attention = Attention(graph, model, layout.kv_element_bytes)

    def embed(self, table: Floats) -> None:
        graph, blocks = self._graph, self._layout.embedding
        if blocks is None:
            graph.node("Gather", [graph.weight("embedding", table), "input_ids"], "embedded")
            return
        if isinstance(blocks, Half):
            halves = graph.weight("embedding", to_half("the embedding", table))
            rows = graph.node("Gather", [halves, "input_ids"], "embedded.fp16")
            graph.node("Cast", [rows], "embedded", to=TensorProto.FLOAT)
            return
        rounded = round_blocks(table, blocks)
        packed = graph.weight("embedding", rounded.packed)
        scales = graph.weight("embedding.scales", rounded.scales[..., None])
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
        graph.node("Reshape", ["embedded.blocks", graph.integers([0, 0, -1])], "embedded.padded")
        start, end, axis = (graph.integers([value]) for value in (0, table.shape[1], -1))
        graph.node("Slice", ["embedded.padded", start, end, axis], "embedded")

    def add_layer(self, index: int, layer: LayerWeights, seen: Inputs | None = None) -> None:
        """With the inputs `seen` on a sample text, the weights are rounded with error feedback."""
        graph, model, name = self._graph, self._model, f"layers.{index}"

        def multiply(matrix: str, source: str) -> str:
            write = project_uneven if matrix == "down" else project
            stored_as = self._layout.format_of(matrix, index, model.layers)
            inputs = getattr(seen, matrix) if seen else None
            return write(graph, f"{name}.{matrix}", source, getattr(layer, matrix), stored_as, inputs)

        qkv = multiply(
            "qkv", self._rotated(self._add_and_norm(f"{name}.attention_norm", layer.attention_norm))
        )
        if layer.qkv_bias is not None:
            qkv = graph.node("Add", [qkv, graph.weight(f"{name}.bias", layer.qkv_bias)], f"{name}.biased")
        self._update = multiply("output", self._attention.attend(index, self._norm_heads(name, qkv, layer)))

        both = multiply("gate_up", self._rotated(self._add_and_norm(f"{name}.mlp_norm", layer.mlp_norm)))
        gate, up = f"{name}.gate", f"{name}.up"
        graph.node("Split", [both], gate, up, axis=-1, num_outputs=2)
        gated = graph.node("QuickGelu", [gate], f"{name}.silu", domain=CONTRIB, alpha=1.0)
        product = graph.node("Mul", [gated, up], f"{name}.product")
        self._update = multiply("down", self._rotated(product, model.mlp_size))

    def finish(self, norm: Floats, head: Floats) -> None:
        graph, vocab = self._graph, self._model.vocab
        normed = self._rotated(self._keep_tail(self._add_and_norm("final_norm", norm)))
        project(graph, TAIL_OUTPUT, normed, head, self._layout.head)
        self._positions_from(graph.integers([-1]), TAIL_OUTPUT, "logits")
        # The static 1 tells ONNX Runtime GenAI that there is no row to pick.
        graph.output("logits", TensorProto.FLOAT, ["batch_size", 1, vocab])
        graph.output(TAIL_OUTPUT, TensorProto.FLOAT, ["batch_size", "tail_length", vocab])

    def _keep_tail(self, source: str) -> str:
        """All the positions of a pass that is short enough to be a draft, and otherwise the last one."""
        graph = self._graph
        graph.node(
            "Gather", [graph.node("Shape", ["input_ids"], "pass_shape"), graph.integers(1)], "positions"
        )
        is_prompt = graph.node("Greater", ["positions", graph.integers(TAIL_POSITIONS)], "is_prompt")
        start = graph.node("Where", [is_prompt, graph.integers([-1]), graph.integers([0])], "tail_start")
        return self._positions_from(start, source, f"{source}.tail")

    def _positions_from(self, start: str, source: str, name: str) -> str:
        graph = self._graph
        return graph.node("Slice", [source, start, graph.integers([2**62]), graph.integers([1])], name)

    def _rotated(self, source: str, columns: int | None = None) -> str:
        return (
            rotate(self._graph, source, columns or self._model.hidden_size)
            if self._layout.balanced
            else source
        )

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
        by_head = graph.node("Reshape", [qkv, graph.integers([0, 0, -1, model.head_size])], f"{name}.heads")
        query, key, value = f"{name}.query", f"{name}.key", f"{name}.value"
        counts = graph.integers([model.heads, model.kv_heads, model.kv_heads])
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
        return graph.node("Reshape", [joined, graph.integers([0, 0, -1])], f"{name}.normed_qkv")
