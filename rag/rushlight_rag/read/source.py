"""What a reader is handed: one file, and the limits that it shares with the files inside it."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePath
from typing import BinaryIO

from rushlight_rag.read.document import Block, ExtractionError, Gap, Heading, too_large

Part = Block | Gap

_HEAD_BYTES = 4096
_DEEPEST_NESTING = 8


@dataclass(slots=True)
class Reading:
    """What a file and everything inside it have in common."""

    max_unpacked_bytes: int
    read: Callable[["Source"], list[Part]]
    unpacked_bytes: int = 0
    readers: set[str] = field(default_factory=set)
    skipped_a_file: bool = False


@dataclass(frozen=True)
class Source:
    stream: BinaryIO
    """Seekable, and at its start when a reader gets it."""
    name: str
    ocr: bool
    """Whether to recognise scans now. If not, each is a `Gap` that `awaits_ocr`."""
    reading: Reading
    depth: int = 0

    @cached_property
    def head(self) -> bytes:
        self.stream.seek(0)
        return self.stream.read(_HEAD_BYTES)

    @cached_property
    def suffix(self) -> str:
        return PurePath(self.name).suffix.lower()

    @cached_property
    def members(self) -> frozenset[str]:
        """The names in a zip archive, or at the top of an OLE compound file. Other files have none."""
        if self.head.startswith(b"PK\x03\x04"):
            from zipfile import ZipFile

            with ZipFile(self.stream) as archive:
                return frozenset(archive.namelist())
        return frozenset()

    def spend(self, unpacked_bytes: int) -> None:
        """Counts what was unpacked, repeated or generated, and refuses the file once that is too much."""
        self.reading.unpacked_bytes += unpacked_bytes
        if self.reading.unpacked_bytes > self.reading.max_unpacked_bytes:
            raise too_large(self.reading.max_unpacked_bytes)

    def unwrapped(self, content: bytes, name: str) -> list[Part]:
        """Reads what this file only wraps, as gzip does. Its failure is this file's."""
        if self.depth >= _DEEPEST_NESTING:
            raise ExtractionError("too_large", "The file is packed inside too many other files. Unpack it.")
        return self.reading.read(replace(self, stream=io.BytesIO(content), name=name, depth=self.depth + 1))

    def nested(self, content: bytes, name: str, part: str, level: int = 0) -> Iterator[Part]:
        """Reads a file inside this one, below a heading of `level`. If it fails, `part` is a gap."""
        try:
            parts = self.unwrapped(content, name)
        except ExtractionError as error:
            self.spend(0)  # A bomb fails the whole file.
            if error.code != "empty":
                self.reading.skipped_a_file = True
                yield Gap(part, error.message)
            return
        # Its pages are not this file's pages.
        for each in parts:
            if isinstance(each, Gap):
                yield replace(each, part=f"{each.part} of {part}", page=None)
            elif isinstance(each, Heading):
                yield replace(each, level=level + 1 + each.level, page=None)
            else:
                yield replace(each, page=None)
