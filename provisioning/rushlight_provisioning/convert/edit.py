"""Two edits to a published graph that leave its weights alone. Each changes all that it must, or nothing."""

from collections.abc import Collection

import numpy as np
from onnx import GraphProto, NodeProto, TensorProto, helper, numpy_helper

from .layout import TAIL_OUTPUT, TAIL_POSITIONS

PREFIX = "rushlight"
HEAD_OPERATORS = ("MatMul", "MatMulNBits")
# What may follow the head: a bias, a scale or a soft cap. Each treats every position alike.
POSITIONWISE_OPERATORS = ("Add", "Cast", "Div", "Identity", "Mul", "Tanh")
# GroupQueryAttention's inputs, by position.
PAST_INPUTS = (3, 4)
FLOAT_INPUTS = (0, 1, 2, 7, 8, 10, 11, 14, 15)


def keep_tail_logits(graph: GraphProto, logits_name: str) -> bool:
    """Run the head on the last positions only: they become the tail output, and the very last `logits`."""
    logits = next((output for output in graph.output if output.name == logits_name), None)
    if logits is None or logits.type.tensor_type.elem_type != TensorProto.FLOAT:
        return False
    dimensions = logits.type.tensor_type.shape.dim
    if len(dimensions) != 3 or dimensions[1].HasField("dim_value"):
        return False
    chain = _head_chain(graph, logits_name)
    if not chain or any(TAIL_OUTPUT in node.output for node in graph.node):
        return False

    constants = {"tail": -TAIL_POSITIONS, "last": -1, "end": 2**62, "axis": 1}
    for name, value in constants.items():
        graph.initializer.append(numpy_helper.from_array(np.array([value], np.int64), f"{PREFIX}/{name}"))

    def slice_from(start: str, source: str, target: str) -> NodeProto:
        return helper.make_node(
            "Slice", [source, f"{PREFIX}/{start}", f"{PREFIX}/end", f"{PREFIX}/axis"], [target]
        )

    head, last = chain[-1], chain[0]
    _forget_shapes(graph, {node.output[0] for node in chain})
    hidden, head.input[0] = head.input[0], f"{PREFIX}/hidden"
    last.output[0] = TAIL_OUTPUT
    graph.node.insert(list(graph.node).index(head), slice_from("tail", hidden, head.input[0]))
    graph.node.append(slice_from("last", TAIL_OUTPUT, logits_name))
    tail = graph.output.add(name=TAIL_OUTPUT, type=logits.type)
    tail.type.tensor_type.shape.dim[1].dim_param = "tail_length"
    dimensions[1].dim_value = 1
    return True


def narrow_kv_cache(graph: GraphProto, past_names: Collection[str]) -> bool:
    """Keep keys and values in fp16, by running GroupQueryAttention between casts."""
    attentions = [node for node in graph.node if node.op_type == "GroupQueryAttention"]
    pasts = {name for node in attentions for name in node.input[PAST_INPUTS[0] : PAST_INPUTS[-1] + 1]}
    presents = {name for node in attentions for name in node.output[1:]}
    caches = [value for value in (*graph.input, *graph.output) if value.name in pasts | presents]
    readers = [node for node in graph.node if not (pasts | presents).isdisjoint(node.input)]
    if (
        not attentions
        or pasts != set(past_names)
        or len(readers) != len(attentions)
        or len(caches) != 4 * len(attentions)
        or any(len(node.output) != 3 or len(node.input) > FLOAT_INPUTS[-1] + 2 for node in attentions)
        or any(cache.type.tensor_type.elem_type != TensorProto.FLOAT for cache in caches)
    ):
        return False

    for cache in caches:
        cache.type.tensor_type.elem_type = TensorProto.FLOAT16
    _forget_shapes(graph, pasts | presents)
    narrowed: set[str] = set()
    nodes = [
        new
        for node in graph.node
        for new in (_between_casts(node, narrowed) if node.op_type == "GroupQueryAttention" else [node])
    ]
    rewritten = GraphProto(node=nodes)
    graph.ClearField("node")
    graph.node.extend(rewritten.node)
    return True


def _between_casts(attention: NodeProto, narrowed: set[str]) -> list[NodeProto]:
    casts = []
    for position, name in enumerate(attention.input):
        if name and position in FLOAT_INPUTS:
            attention.input[position] = f"{PREFIX}/fp16/{name}"
            if name not in narrowed:  # Every layer shares the rotary tables.
                narrowed.add(name)
                casts.append(
                    helper.make_node("Cast", [name], [attention.input[position]], to=TensorProto.FLOAT16)
                )
    result, attention.output[0] = attention.output[0], f"{PREFIX}/attended/{attention.output[0]}"
    return [
        *casts,
        attention,
        helper.make_node("Cast", [attention.output[0]], [result], to=TensorProto.FLOAT),
    ]


def _head_chain(graph: GraphProto, logits_name: str) -> list[NodeProto]:
    """The nodes from `logits` back to the head's multiplication, or none if the graph ends another way."""
    varying = {value.name for value in graph.input} - {tensor.name for tensor in graph.initializer}
    producers = {}
    for node in graph.node:
        if not varying.isdisjoint(node.input):
            varying.update(filter(None, node.output))
            producers.update(dict.fromkeys(node.output, node))
    chain, name = [], logits_name
    while name in producers:
        node = producers.pop(name)
        chain.append(node)
        sources = [source for source in node.input if source in varying]
        if node.op_type in HEAD_OPERATORS and sources == [node.input[0]]:
            return chain if _used_only_within(graph, chain) else []
        if node.op_type not in POSITIONWISE_OPERATORS or len(sources) != 1:
            break
        name = sources[0]
    return []


def _used_only_within(graph: GraphProto, chain: list[NodeProto]) -> bool:
    values = {node.output[0] for node in chain}
    uses = (*(name for node in graph.node for name in node.input), *(output.name for output in graph.output))
    return sum(name in values for name in uses) == len(chain)


def _forget_shapes(graph: GraphProto, names: set[str]) -> None:
    for index in reversed(range(len(graph.value_info))):
        if graph.value_info[index].name in names:
            del graph.value_info[index]
