"""Write a folder that ONNX Runtime GenAI opens once it has the kernels: one operator, and its weights."""

import math
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, helper, numpy_helper

from rushlight_provisioning.fused import FORMAT, seal

from ..balance import MAX_ROTATION_SIZE
from ..containment import CONFIG_FILE
from ..files import read_json_object
from ..layout import TAIL_OUTPUT
from ..tensors import Floats
from ..writer import DATA_FILE, GRAPH_FILE, PRODUCER
from .embedding import gains_if_tied, rotated_embedding
from .stock import StockBundle
from .weights import WeightWriter, in_whole_groups

DOMAIN = "rushlight"


def derive_fused(source: Path, target: Path, report: Callable[[float], None] = lambda fraction: None) -> None:
    """`source` is an int8 or int4 bundle. Its multiplications keep their very codes."""
    bundle, described = StockBundle(source), read_json_object(source / CONFIG_FILE)["model"]
    target.mkdir(parents=True, exist_ok=True)
    with (target / DATA_FILE).open("wb") as file:
        writer = WeightWriter(file)
        _write_weights(writer, bundle, described, report)
        graph = _graph(writer.plan, file.tell(), described["vocab_size"])
    (target / GRAPH_FILE).write_bytes(graph.SerializeToString())
    shutil.copyfile(source / CONFIG_FILE, target / CONFIG_FILE)
    seal(target)


def _write_weights(
    writer: WeightWriter, bundle: StockBundle, described: dict[str, Any], report: Callable[[float], None]
) -> None:
    decoder, vocab = described["decoder"], described["vocab_size"]
    layers, hidden, head_size = decoder["num_hidden_layers"], decoder["hidden_size"], decoder["head_size"]
    heads, kv_heads = decoder["num_attention_heads"], decoder["num_key_value_heads"]
    mlp_size = bundle.matrix("layers.0.gate_up").rows // 2
    rope = np.concatenate([bundle.array("cos"), bundle.array("sin")], axis=1, dtype=np.float16)
    writer.plan += [FORMAT, layers, hidden, mlp_size, heads, kv_heads, head_size, vocab, len(rope)]
    writer.array(np.array([bundle.epsilon()], np.float32))
    writer.array(rope)

    def rotation_of(columns: int) -> Floats:
        return bundle.array(f"rotation.{math.gcd(columns, MAX_ROTATION_SIZE)}")

    def write_rotated(name: str, gains: Floats) -> None:
        rotation = rotation_of(len(gains))
        writer.matrix(bundle.matrix(name), gains * _signs(rotation, len(gains)), len(rotation))

    for index in range(layers):
        report(index / (layers + 1))
        layer = f"layers.{index}"
        writer.plan.append(bundle.uses_rope(index))
        for name in (f"{layer}.bias", f"{layer}.query.weight", f"{layer}.key.weight"):
            writer.optional(bundle.array(name) if bundle.has(name) else None)
        write_rotated(f"{layer}.qkv", bundle.array(f"{layer}.attention_norm.weight"))
        writer.matrix(bundle.matrix(f"{layer}.output"), np.ones(heads * head_size, np.float32), 1)
        write_rotated(f"{layer}.gate_up", bundle.array(f"{layer}.mlp_norm.weight"))
        write_rotated(f"{layer}.down", np.ones(mlp_size, np.float32))
    write_rotated(TAIL_OUTPUT, bundle.array("final_norm.weight"))

    rotation = rotation_of(hidden)
    gains = gains_if_tied(bundle, bundle.matrix(TAIL_OUTPUT), rotation, hidden)
    writer.optional(None if gains is None else in_whole_groups(gains))
    if gains is None:
        table = rotated_embedding(bundle, vocab, rotation, hidden)
        writer.matrix(table, _signs(rotation, hidden), len(rotation))


def _signs(rotation: Floats, columns: int) -> Floats:
    """A rotation is a Hadamard matrix with its rows scaled by these."""
    return np.tile(rotation[:, 0], columns // len(rotation))


def _graph(plan: list[int], weights_bytes: int, vocab: int) -> ModelProto:
    weights = TensorProto(name="weights", data_type=TensorProto.UINT8, dims=[weights_bytes])
    weights.data_location = TensorProto.EXTERNAL
    for key, value in (("location", DATA_FILE), ("offset", 0), ("length", weights_bytes)):
        weights.external_data.add(key=key, value=str(value))
    inputs: dict[str, list[int | str]] = {
        "input_ids": [1, "sequence_length"],
        "attention_mask": [1, "total_sequence_length"],
        "rows": [1],
    }
    outputs: dict[str, list[int | str]] = {"logits": [1, 1, vocab], TAIL_OUTPUT: [1, "rows", vocab]}
    graph = helper.make_graph(
        [helper.make_node("Decoder", [*inputs, "plan", "weights"], list(outputs), domain=DOMAIN)],
        "decoder",
        [helper.make_tensor_value_info(name, TensorProto.INT64, shape) for name, shape in inputs.items()],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in outputs.items()],
        [numpy_helper.from_array(np.array(plan, np.int64), "plan"), weights],
    )
    return helper.make_model(
        graph,
        opset_imports=[helper.make_opsetid("", 22), helper.make_opsetid(DOMAIN, 1)],
        ir_version=10,
        producer_name=PRODUCER,
        model_version=FORMAT,
    )
