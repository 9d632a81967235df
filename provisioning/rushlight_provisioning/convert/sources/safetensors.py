"""The tensors of a folder of safetensors, whole or sharded."""

from pathlib import Path

import ml_dtypes  # noqa: F401  (teaches numpy bfloat16, which most checkpoints use)
from safetensors import SafetensorError, safe_open

from ..errors import ConversionError
from ..files import file_inside, read_json_object
from ..tensors import Floats, row_spans

SINGLE_FILE = "model.safetensors"
INDEX_FILE = "model.safetensors.index.json"


class Safetensors:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._shards = None if (folder / SINGLE_FILE).is_file() else _read_index(folder)

    def names(self) -> set[str]:
        if self._shards is not None:
            return set(self._shards)
        try:
            with safe_open(self._folder / SINGLE_FILE, "numpy") as file:
                return set(file.keys())
        except SafetensorError as error:
            raise ConversionError(f"Cannot read {SINGLE_FILE}: {error}. Fetch the file again.") from error

    def read(self, name: str, into: Floats) -> None:
        path = self._file_of(name)
        try:
            with safe_open(path, "numpy") as file:
                header = file.get_slice(name)
                dtype, shape = header.get_dtype(), header.get_shape()
            if dtype not in ("BF16", "F16", "F32"):
                raise ConversionError(f"{name} is stored as {dtype}; the converter reads BF16, F16 and F32.")
            for rows in row_spans(name, shape, into):
                # Opened each time: a mapping held open would keep the whole file resident.
                with safe_open(path, "numpy") as file:
                    into[rows] = file.get_slice(name)[rows]
        except SafetensorError as error:
            raise ConversionError(
                f"Cannot read {name} from {path.name}: {error}. Fetch the file again."
            ) from error

    def _file_of(self, name: str) -> Path:
        if self._shards is None:
            return self._folder / SINGLE_FILE
        if name not in self._shards:
            raise ConversionError(f"{INDEX_FILE} does not list the tensor {name}.")
        return self._shards[name]


def _read_index(folder: Path) -> dict[str, Path]:
    if not (folder / INDEX_FILE).is_file():
        raise ConversionError(
            f"{folder} has neither {SINGLE_FILE} nor {INDEX_FILE}. The converter reads safetensors and GGUF, "
            "not pickled (.bin, .pt) weights."
        )
    weight_map = read_json_object(folder / INDEX_FILE).get("weight_map")
    if not isinstance(weight_map, dict):
        raise ConversionError(f"{INDEX_FILE} has no weight_map.")
    return {tensor: file_inside(folder, name, INDEX_FILE) for tensor, name in weight_map.items()}
