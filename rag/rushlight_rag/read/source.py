"""What a reader is handed: one file, and the limits that it shares with the files inside it."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePath
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from rushlight_rag.read.document import Block, ExtractionError, Gap, Heading, Table, too_large

Part = Block | Gap

ZIP = b"PK\x03\x04"
OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"

_HEAD_BYTES = 8192
_DEEPEST_NESTING = 12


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
    charset: str | None = None
    """What a message declares for its attachment."""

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
        if self.head.startswith(ZIP):
            with ZipFile(self.stream) as archive:
                # No document is packed otherwise, and bzip2 or LZMA would be unpacked past any limit.
                if {member.compress_type for member in archive.infolist()} <= {ZIP_STORED, ZIP_DEFLATED}:
                    return frozenset(name.replace("\\", "/") for name in archive.namelist())
        if self.head.startswith(OLE):
            from rushlight_rag.read.formats.containers.compound import Storage

            return frozenset(Storage.open(self.stream, self.spend).names)
        return frozenset()

    def spend(self, unpacked_bytes: int) -> None:
        """Counts what was unpacked, repeated or generated, and refuses the file once that is too much."""
        self.reading.unpacked_bytes += unpacked_bytes
        if self.reading.unpacked_bytes > self.reading.max_unpacked_bytes:
            raise too_large(self.reading.max_unpacked_bytes)

    def unwrapped(self, content: bytes, name: str) -> list[Part]:
        """Reads what this file only wraps, as gzip does. Its failure is this file's."""
        return self.reading.read(replace(self._deeper(), stream=io.BytesIO(content), name=name, charset=None))

    def nested(
        self, content: bytes, name: str, part: str, level: int = 0, charset: str | None = None
    ) -> Iterator[Part]:
        """Reads a file inside this one, below a heading of `level`. If it fails, `part` is a gap."""

        def read(inside: Source) -> list[Part]:
            return self.reading.read(replace(inside, stream=io.BytesIO(content), name=name, charset=charset))

        return self.inner(read, part, level)

    def inner(self, read: Callable[["Source"], list[Part]], part: str, level: int = 0) -> Iterator[Part]:
        """As `nested`, for a part that is no file of its own."""
        try:
            with failures_in_words():
                parts = read(self._deeper())
        except ExtractionError as error:
            self.spend(0)  # A bomb fails the whole file.
            if error.code != "empty":
                self.reading.skipped_a_file = True
                yield Gap(part, error.message)
            return
        if len(parts) == 1 and isinstance(parts[0], Gap) and parts[0].awaits_ocr:  # All of it is a picture.
            yield replace(parts[0], part=part, page=None)
            return
        for each in parts:  # Its pages are not this file's pages.
            if isinstance(each, Gap):
                yield replace(each, part=f"{each.part} of {part}", page=None)
            elif isinstance(each, Table):
                yield replace(each, page=None, boxes=())
            elif isinstance(each, Heading):
                yield replace(each, level=level + 1 + each.level, page=None, regions=())
            else:
                yield replace(each, page=None, regions=())

    def _deeper(self) -> "Source":
        if self.depth >= _DEEPEST_NESTING:
            raise ExtractionError("too_large", "The file is packed inside too many other files. Unpack it.")
        return replace(self, depth=self.depth + 1)


@contextmanager
def failures_in_words() -> Iterator[None]:
    try:
        yield
    except ExtractionError:
        raise
    except RecursionError as error:
        raise ExtractionError("too_large", "The file is nested too deeply. Save it as PDF.") from error
    except MemoryError as error:
        raise ExtractionError("too_large", "Reading the file takes too much memory. Split it.") from error
    except Exception as error:  # Each reader fails in its own ways, and its message may quote the file.
        raise ExtractionError(
            "damaged", "The file is damaged or incomplete. Save or copy it again."
        ) from error
