"""A GGUF file's metadata, and where its tensors lie.

The `gguf` package's own reader makes numpy arrays of every token, which takes seconds and hundreds of
megabytes at each plan, and it follows a damaged count without end. So only its dequantisers are used.
"""

import math
import re
import struct
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from gguf import GGML_QUANT_SIZES, GGUF_DEFAULT_ALIGNMENT, GGMLQuantizationType, GGUFValueType

from ...config import size
from ...errors import ConversionError

MAX_HEADER_BYTES = 64 << 20  # A vocabulary of 260,000 tokens takes 15 MiB.
MAX_ITEMS = 1 << 21
MAX_PARTS = 1024
_VERSIONS = (2, 3)
_PART_NAME = re.compile(r"(.*)-00001-of-\d{5}(\.gguf)", re.IGNORECASE)
_SCALARS = {
    GGUFValueType[name]: code
    for name, code in {
        "UINT8": "B",
        "UINT16": "H",
        "UINT32": "I",
        "UINT64": "Q",
        "BOOL": "?",
        "FLOAT32": "f",
        "INT8": "b",
        "INT16": "h",
        "INT32": "i",
        "INT64": "q",
        "FLOAT64": "d",
    }.items()
}


@dataclass(frozen=True)
class Tensor:
    path: Path
    offset: int
    shape: tuple[int, ...]  # outermost first, as numpy has it
    kind: GGMLQuantizationType

    def bytes_of(self, elements: int) -> int:
        block_elements, block_bytes = GGML_QUANT_SIZES[self.kind]
        return elements // block_elements * block_bytes


@dataclass(frozen=True)
class Header:
    metadata: Mapping[str, Any]
    tensors: Mapping[str, Tensor]
    paths: tuple[Path, ...]


def read_header(path: Path) -> Header:
    """Of a whole model: `path` is its only file, or the first of its parts."""
    metadata, tensors = _read_file(path)
    paths = [path]
    if (count := size(metadata, "split.count", 1, MAX_PARTS) if metadata.get("split.count") else 1) > 1:
        name = _PART_NAME.fullmatch(path.name)
        if metadata.get("split.no") or not name:
            raise ConversionError(
                f"{path.name} is one of {count} parts. Name the one that ends in -00001-of-{count:05}.gguf."
            )
        paths += (path.with_name(f"{name[1]}-{n:05}-of-{count:05}{name[2]}") for n in range(2, count + 1))
    for part in paths[1:]:
        if not part.is_file():
            raise ConversionError(f"{part.name}, one of the model's {count} parts, is missing.")
        tensors |= _read_file(part)[1]
    return Header(metadata, tensors, tuple(paths))


def _read_file(path: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    with path.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise ConversionError(
                f"{path.name} is not a GGUF file. For a checkpoint or a bundle, name its folder; "
                "in a git clone, run `git lfs pull`."
            )
        try:
            metadata, tensors = _Parser(file).parse(path)
        except ValueError as error:
            raise ConversionError(f"{path.name} is damaged: {error}. Fetch it again.") from error
    ends = (tensor.offset + tensor.bytes_of(math.prod(tensor.shape)) for tensor in tensors.values())
    if (needed := max(ends, default=0)) > (held := path.stat().st_size):
        raise ConversionError(
            f"{path.name} is cut short: it has {held:,} bytes, and needs {needed:,}. Fetch it again."
        )
    return metadata, tensors


class _Parser:
    """Raises ValueError where the file is damaged."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._position = file.tell()

    def parse(self, path: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
        if (version := self._number("I")) not in _VERSIONS:
            raise ConversionError(
                f"{path.name} has GGUF version {version}. Only little-endian versions 2 and 3 are read."
            )
        tensor_count, key_count = self._count(), self._count()
        metadata = {self._text(): self._value(self._number("I")) for _ in range(key_count)}
        entries = {self._text(): self._tensor_entry(path) for _ in range(tensor_count)}
        alignment = size(metadata, "general.alignment", default=GGUF_DEFAULT_ALIGNMENT)
        start = self._position + -self._position % alignment
        return metadata, {name: Tensor(path, start + at, *rest) for name, (at, *rest) in entries.items()}

    def _tensor_entry(self, path: Path) -> tuple[Any, ...]:
        if not 1 <= (dimensions := self._number("I")) <= 4:
            raise ValueError(f"a tensor has {dimensions} dimensions")
        shape, code, offset = self._numbers("Q", dimensions)[::-1], self._number("I"), self._number("Q")
        if code not in GGML_QUANT_SIZES:
            raise ConversionError(f"{path.name} has tensors of type {code}, which is not implemented.")
        kind = GGMLQuantizationType(code)
        if shape[-1] % GGML_QUANT_SIZES[kind][0]:
            raise ValueError(f"rows of {shape[-1]} cannot be stored as {kind.name}")
        return offset, shape, kind

    def _value(self, code: int) -> Any:
        if code != GGUFValueType.ARRAY:
            return self._values(code, 1)[0]
        return self._values(self._number("I"), self._count())

    def _values(self, code: int, count: int) -> list[Any]:
        if code == GGUFValueType.STRING:
            return [self._text() for _ in range(count)]
        if code not in _SCALARS:
            raise ValueError(f"its metadata has a value of the unknown type {code}")
        return list(self._numbers(_SCALARS[GGUFValueType(code)], count))

    def _count(self) -> int:
        if (count := self._number("Q")) > MAX_ITEMS:
            raise ValueError(f"its header lists {count:,} items, and the limit is {MAX_ITEMS:,}")
        return count

    def _text(self) -> str:
        return self._take(self._number("Q")).decode(errors="replace")

    def _number(self, code: str) -> int:
        return int(self._numbers(code, 1)[0])

    def _numbers(self, code: str, count: int) -> tuple[Any, ...]:
        layout = f"<{count}{code}"
        return struct.unpack(layout, self._take(struct.calcsize(layout)))

    def _take(self, count: int) -> bytes:
        self._position += count
        if self._position > MAX_HEADER_BYTES:
            raise ValueError(f"its header claims more than {MAX_HEADER_BYTES >> 20} MiB")
        if len(data := self._file.read(count)) < count:
            raise ValueError("it ends inside its header")
        return data
