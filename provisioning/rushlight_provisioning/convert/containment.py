"""Hold a published bundle to its folder: it may load no code, and read or write no file elsewhere."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import onnx
from google.protobuf.message import DecodeError, Message

from .errors import ConversionError
from .files import file_inside, is_contained, leaves_folder

CONFIG_FILE = "genai_config.json"
PATH_WORDS = ("file", "path", "dir", "library")
REFUSED_SETTINGS = {
    "custom_ops_library": "would load native code",
    "enable_profiling": "would write files",
    "session.enable_profiling": "would write files",
    "session.collect_node_memory_stats_to_file": "would write a file",
    "session.optimized_model_filepath": "would write a file",
}


def named_files(folder: Path) -> list[Path]:
    """Check every setting in genai_config.json, and return the files that it names."""
    settings: list[tuple[str, Any]] = []
    # Pair by pair, because a dict would hide the first of two equal keys, which the runtime obeys too.
    json.loads((folder / CONFIG_FILE).read_bytes(), object_pairs_hook=settings.extend)
    files = []
    for key, value in settings:
        if key in REFUSED_SETTINGS:
            raise ConversionError(
                f"{CONFIG_FILE} sets {key}, which {REFUSED_SETTINGS[key]}. Such bundles are refused."
            )
        if key.endswith("filename") and value != "":
            files.append(_real_file_inside(folder, value, CONFIG_FILE))
        elif any(word in key for word in PATH_WORDS) and isinstance(value, str) and leaves_folder(value):
            raise ConversionError(f"{CONFIG_FILE} sets {key} to {value!r}, outside the model's folder.")
    return files


def load_graph(path: Path) -> onnx.ModelProto:
    try:
        return onnx.load(path, format="protobuf", load_external_data=False)
    except DecodeError as error:
        raise ConversionError(f"{path.name} is not an ONNX model, or is damaged. Fetch it again.") from error


def external_files(model: onnx.ModelProto, path: Path) -> set[Path]:
    """Check where the graph at `path` keeps its tensors, and return those files."""
    ends: dict[str, int] = {}
    for tensor in _tensors(model):
        entries = {entry.key: entry.value for entry in tensor.external_data}
        extent = [entries.get(key, "0") for key in ("offset", "length")]
        if len(entries) != len(tensor.external_data) or not all(
            n.isdecimal() and len(n) < 20 for n in extent
        ):
            raise ConversionError(f"{path.name} gives a malformed location for the tensor {tensor.name!r}.")
        if entries:
            location = entries.get("location", "")
            ends[location] = max(ends.get(location, 0), sum(map(int, extent)))
    files = set()
    for location, end in ends.items():
        file = _real_file_inside(path.parent, location, path.name)
        if file.stat().st_size < end:
            raise ConversionError(
                f"{location} has {file.stat().st_size} bytes, but {path.name} needs {end}. Fetch it again."
            )
        files.add(file)
    return files


def _tensors(message: Message) -> Iterator[onnx.TensorProto]:
    """Tensors also sit in attributes, subgraphs, functions and sparse initializers, so look everywhere."""
    if isinstance(message, onnx.TensorProto):
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type is not None and field.name != "value_info":
            for child in [value] if isinstance(value, Message) else value:
                yield from _tensors(child)


def _real_file_inside(folder: Path, name: object, named_by: str) -> Path:
    file = file_inside(folder, name, named_by)
    if not is_contained(file, folder):
        raise ConversionError(
            f"{named_by} names {name!r}, a link to a file outside the model's folder. "
            "Copy the folder with its links followed, and use the copy."
        )
    return file
