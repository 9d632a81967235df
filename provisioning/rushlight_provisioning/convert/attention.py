"""Write a layer's attention, with its KV cache.

GroupQueryAttention reads a KV head's whole cache again for each query head that shares it, and in a short
pass at depth that reading is most of a step. Such passes are *folded*: the query heads of a group go in as
extra positions of one head, so the cache is read once. Their keys and values land past the sequence's end,
where a bias hides them and later passes overwrite them.
"""

from collections.abc import Sequence

import numpy as np
from onnx import TensorProto, helper

from .architecture import Architecture
from .layout import Half, Layout
from .rope import rotary_tables
from .writer import CONTRIB, GraphWriter

MAX_FOLDED_POSITIONS = 32
MIN_FOLDED_DEPTH = 32
PARTS = ("key", "value")


class Attention:
    """Reads the graph's `positions`, the length of the pass, and its `attention_mask`."""

    def __init__(self, graph: GraphWriter, model: Architecture, layout: Layout) -> None:
        self._graph, self._model = graph, model
        self._dtype = np.dtype(f"float{8 * layout.kv_element_bytes}")
        self._element = helper.np_dtype_to_tensor_dtype(self._dtype)
        self._group = model.heads // model.kv_heads
        for name, table in zip(("cos", "sin"), rotary_tables(model), strict=True):
            graph.weight(name, table.astype(self._dtype))
        graph.node("Shape", ["attention_mask"], "mask_shape")
        graph.node("Gather", ["mask_shape", graph.integers(1)], "length")
        graph.node("ReduceSum", ["attention_mask", graph.integers([1])], "lengths", keepdims=0)
        self._lengths = self._as_operator_lengths("lengths", "length")
        # On CUDA, the bias that folding needs would turn flash attention off.
        self._folds = self._group > 1 and not isinstance(layout.layers, Half)
        if self._folds:
            self._plan_folding()

    def attend(self, index: int, qkv: str) -> str:
        graph, name = self._graph, f"layers.{index}.attention"
        past = [graph.input(f"past_key_values.{index}.{part}", *self._cache("past")) for part in PARTS]
        present = [graph.output(f"present.{index}.{part}", *self._cache("total")) for part in PARTS]
        rope = self._model.uses_rope(index)
        if not self._folds:
            return self._plain(graph, name, qkv, past, present, rope)
        branches = {}
        for arm, write in (("then_branch", self._folded), ("else_branch", self._plain)):
            branch, results = graph.branch(), [f"{name}.{arm}.{part}" for part in PARTS]
            attended = write(branch, f"{name}.{arm}", qkv, past, results, rope)
            branch.output(
                attended, TensorProto.FLOAT, ["batch_size", "sequence_length", self._model.query_size]
            )
            for result in results:
                branch.output(result, *self._cache("total"))
            branches[arm] = branch.subgraph()
        return graph.node("If", ["folds"], name, *present, **branches)

    def _plain(
        self, graph: GraphWriter, name: str, qkv: str, past: list[str], present: list[str], rope: bool
    ) -> str:
        inputs = [*past, *self._lengths, *(("cos", "sin") if rope else ())]
        return self._operator(graph, name, qkv, inputs, present, self._model.heads)

    def _folded(
        self, graph: GraphWriter, name: str, qkv: str, past: list[str], present: list[str], rope: bool
    ) -> str:
        model, group = self._model, self._group

        def reshape(source: str, step: str, *shape: int) -> str:
            return graph.node("Reshape", [source, graph.integers([1, *shape])], f"{name}.{step}")

        heads = reshape(qkv, "heads", -1, model.head_size)
        picked = graph.node("Gather", [heads, "fold.heads"], f"{name}.picked", axis=1)
        folded = reshape(picked, "folded", -1, 3 * model.kv_size)
        rotary = ("cos", "sin", "fold.position_ids") if rope else ("", "", "")
        inputs = [*past, *self._folded_lengths, *rotary, "fold.bias"]
        attended = self._operator(graph, f"{name}.attended", folded, inputs, present, model.kv_heads)
        by_member = reshape(attended, "by_member", group, -1, model.head_size)
        by_head = graph.node("Transpose", [by_member], f"{name}.by_head", perm=[0, 2, 1, 3])
        return reshape(by_head, "unfolded", -1, model.query_size)

    def _operator(
        self, graph: GraphWriter, name: str, qkv: str, inputs: Sequence[str], present: list[str], heads: int
    ) -> str:
        narrowed = self._element != TensorProto.FLOAT
        if narrowed:
            qkv = graph.node("Cast", [qkv], f"{name}.fp16", to=self._element)
        graph.node(
            "GroupQueryAttention",
            [qkv, "", "", *inputs],
            name,
            *present,
            domain=CONTRIB,
            num_heads=heads,
            kv_num_heads=self._model.kv_heads,
            do_rotary=int("cos" in inputs),
        )
        return graph.node("Cast", [name], f"{name}.fp32", to=TensorProto.FLOAT) if narrowed else name

    def _plan_folding(self) -> None:
        """Once a pass: whether to fold, and the inputs that every folded layer shares."""
        graph, model, group, number = self._graph, self._model, self._group, self._graph.integers

        def node(operator: str, name: str, *inputs: str, **attributes: int) -> str:
            return graph.node(operator, inputs, f"fold.{name}", **attributes)

        def count(name: str, end: str) -> str:
            return node("Range", name, number(0), end, number(1))

        depth = node("Sub", "depth", "length", "positions")
        positions = node("Min", "positions", "positions", number(MAX_FOLDED_POSITIONS))
        length = node("Add", "length", depth, node("Mul", "rows", positions, number(group)))
        self._folded_lengths = self._as_operator_lengths(
            node("Unsqueeze", "lengths", length, number([0])), length
        )
        cache = node("Shape", "cache", "past_key_values.0.key")
        checks = [
            node("Equal", "is_short", positions, "positions"),
            node("GreaterOrEqual", "is_deep", depth, number(MIN_FOLDED_DEPTH)),
            node("LessOrEqual", "has_room", length, node("Gather", "room", cache, number(2))),
            node("Equal", "is_alone", node("Gather", "batch", cache, number(0)), number(1)),
        ]
        graph.node("And", [node("And", "pays", *checks[:2]), node("And", "can", *checks[2:])], "folds")

        # Row (member, position) takes that member of each group of query heads, then every key and value.
        offsets = node("Mod", "offsets", count("row_numbers", "fold.rows"), positions)
        members = node("Div", "members", "fold.row_numbers", positions)
        heads = model.heads + 2 * model.kv_heads
        picks = [[*range(member, model.heads, group), *range(model.heads, heads)] for member in range(group)]
        picked = node("Gather", "picked", graph.weight("fold.picks", np.array(picks, np.int64)), members)
        column = node("Unsqueeze", "offset_column", offsets, number([1]))
        node("Add", "heads", picked, node("Mul", "first_heads", column, number(heads)))

        node("Reshape", "position_ids", node("Add", "own", column, depth), number([1, -1]))
        hidden = node("Greater", "hidden", count("key_numbers", length), "fold.own")
        # The lowest fp16 number, which is as good as minus infinity.
        lowest, zero = (graph.weight(f"fold.{value}", np.array(value, np.float32)) for value in (-65504, 0))
        bias = node("Cast", "bias_rows", node("Where", "bias.fp32", hidden, lowest, zero), to=self._element)
        node("Unsqueeze", "bias", bias, number([0, 1]))

    def _as_operator_lengths(self, lengths: str, longest: str) -> list[str]:
        graph = self._graph
        last = graph.node("Sub", [lengths, graph.integers(1)], f"{lengths}.last")
        return [
            graph.node("Cast", [value], f"{value}.int32", to=TensorProto.INT32) for value in (last, longest)
        ]

    def _cache(self, length: str) -> tuple[int, list[int | str]]:
        model = self._model
        return self._element, ["batch_size", model.kv_heads, f"{length}_sequence_length", model.head_size]
