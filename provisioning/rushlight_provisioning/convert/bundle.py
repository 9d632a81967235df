"""Check a published ONNX Runtime GenAI bundle, edit its graph where that applies, and size what will run."""

import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import onnx

from rushlight_provisioning.records import Geometry, Size

from .containment import CONFIG_FILE, external_files, load_graph, named_files
from .edit import keep_tail_logits, narrow_kv_cache
from .errors import ConversionError
from .files import read_json_object
from .writer import FORMAT_VERSION, PRODUCER

# A larger graph holds its own weights, and an edited copy would double them on disk and in memory.
MAX_EDITED_GRAPH_BYTES = 64 << 20


def prepare_bundle(folder: Path, edited_graph: Path) -> Size:
    """Write `edited_graph` if an edit applies. Nothing in `folder` changes."""
    settings = _section(read_json_object(folder / CONFIG_FILE), "model")
    graphs = {path: load_graph(path) for path in named_files(folder) if path.suffix != ".json"}
    weights = set(graphs).union(*(external_files(model, path) for path, model in graphs.items()))
    decoder = _section(settings, "decoder")
    path = folder / str(decoder.get("filename"))
    if path not in graphs:
        raise ConversionError(
            f"{CONFIG_FILE} gives no model.decoder.filename; pipelines of graphs are not supported."
        )
    graph = graphs[path].graph
    if graphs[path].producer_name == PRODUCER and graphs[path].model_version > FORMAT_VERSION:
        raise ConversionError(
            f"{folder} was converted by a newer Rushlight. Upgrade, or convert the model again."
        )
    keys, values = (_past_inputs(graph, decoder, part) for part in ("key", "value"))
    if not keys:
        raise ConversionError(
            f"{path.name} has no KV cache inputs, so it is not a decoder that can generate text."
        )

    edited, built_for_cpu = False, _element_bytes(keys[0]) == 4
    if len(graphs) == 1 and path.parent == folder and path.stat().st_size <= MAX_EDITED_GRAPH_BYTES:
        edited = keep_tail_logits(graph, str(_section(decoder, "outputs").get("logits", "logits")))
        # Whoever chose fp32 weights wants exact results, so their cache stays fp32 too.
        if any(node.op_type == "MatMulNBits" for node in graph.node):
            edited |= narrow_kv_cache(graph, [past.name for past in keys + values])
    geometry = Geometry(
        kv_layers=len(keys),
        kv_heads=_dimension(keys[0], 1) or _count(decoder, "num_key_value_heads"),
        head_size=_dimension(keys[0], 3) or _count(decoder, "head_size"),
        vocab=_count(settings, "vocab_size"),
        context=_count(settings, "context_length"),
        kv_element_bytes=_element_bytes(keys[0]),
        recurrent_state_bytes=_recurrent_state_bytes(graph, {past.name for past in keys + values}),
    )
    if edited:
        edited_graph.parent.mkdir(parents=True, exist_ok=True)
        edited_graph.write_bytes(graphs[path].SerializeToString())
    return Size(sum(file.stat().st_size for file in weights), geometry, built_for_cpu=built_for_cpu)


def _past_inputs(graph: onnx.GraphProto, decoder: Mapping[str, Any], part: str) -> list[onnx.ValueInfoProto]:
    template = _section(decoder, "inputs").get(f"past_{part}_names", f"past_key_values.%d.{part}")
    before, _, after = str(template).partition("%d")
    pattern = re.compile(rf"{re.escape(before)}\d+{re.escape(after)}")
    return [value for value in graph.input if pattern.fullmatch(value.name)]


def _recurrent_state_bytes(graph: onnx.GraphProto, kv_names: set[str]) -> int:
    """A hybrid's other states, such as `past.0.conv`. Their size is fixed, but for the batch."""
    states = [value for value in graph.input if value.name.startswith("past") and value.name not in kv_names]
    return sum(
        _element_bytes(state) * math.prod(size.dim_value or 1 for size in state.type.tensor_type.shape.dim)
        for state in states
    )


def _dimension(value: onnx.ValueInfoProto, axis: int) -> int:
    """Zero where the graph leaves it open."""
    shape = value.type.tensor_type.shape.dim
    return int(shape[axis].dim_value) if len(shape) == 4 else 0


def _element_bytes(value: onnx.ValueInfoProto) -> int:
    try:
        return onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type).itemsize
    except KeyError:
        raise ConversionError(f"The graph's input {value.name!r} has no known element type.") from None


def _section(settings: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    section = settings.get(key, {})
    if not isinstance(section, Mapping):
        raise ConversionError(f"In {CONFIG_FILE}, {key} must be an object.")
    return section


def _count(settings: Mapping[str, Any], key: str) -> int:
    value = settings.get(key)
    if type(value) is not int or value <= 0:
        raise ConversionError(f"In {CONFIG_FILE}, {key} must be a positive whole number, not {value!r}.")
    return value
