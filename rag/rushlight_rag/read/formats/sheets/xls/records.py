"""The records of an XLS stream, and the strings that run on from one into the next."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass

from rushlight_rag.read.formats.containers.binary import Cursor

_CONTINUE = 0x3C
_IS_WIDE, _HAS_PHONETICS, _HAS_RUNS = 1, 4, 8


@dataclass(slots=True)
class Record:
    kind: int
    data: bytes
    continued: list[bytes]


def records(stream: bytes, position: int) -> Iterator[Record]:
    record = None
    while position + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, position)
        data = stream[position + 4 : position + 4 + size]
        position += 4 + size
        if record and kind == _CONTINUE:
            record.continued.append(data)
            continue
        if record:
            yield record
        record = Record(kind, data, [])
    if record:
        yield record


class Strings:
    """Reads on through a record. `encoding` is for Excel 5 and 95, whose strings are in a code page."""

    def __init__(self, record: Record, position: int, encoding: str | None) -> None:
        self._cursor = Cursor(record.data, position)
        self._rest = iter(record.continued)
        self._encoding = encoding

    def has_more(self) -> bool:
        while self._cursor.position >= len(self._cursor.data):
            if (data := next(self._rest, None)) is None:
                return False
            self._cursor = Cursor(data)
        return True

    def take(self, count: int) -> bytes:
        taken = []
        while count and self.has_more():
            taken.append(self._cursor.take(count))
            count -= len(taken[-1])
        return b"".join(taken)

    def plain(self, length_bytes: int = 2) -> str:
        return self.rich(length_bytes)[0]

    def rich(self, length_bytes: int = 2) -> tuple[str, list[tuple[int, int]]]:
        length = self._number(length_bytes)
        if self._encoding:
            return self.take(length).decode(self._encoding, "replace"), []
        flags = self._number(1)
        run_count = self._number(2) if flags & _HAS_RUNS else 0
        phonetic_bytes = self._number(4) if flags & _HAS_PHONETICS else 0
        text = self.characters(length, flags)
        runs = list(struct.iter_unpack("<HH", self.take(4 * run_count)))
        self.take(phonetic_bytes)
        return text, runs

    def characters(self, count: int, flags: int = 0) -> str:
        """Each record that they run on into says anew how wide they are."""
        pieces = []
        while count > 0:
            if self._cursor.position >= len(self._cursor.data):
                if not self.has_more():
                    break
                flags = self._cursor.number("B")
            if flags & _IS_WIDE:
                pieces.append(self._cursor.take(2 * count))
            else:
                pieces.append(self._cursor.take(count).decode("latin-1").encode("utf-16-le"))
            count -= len(pieces[-1]) // 2
        return b"".join(pieces).decode("utf-16-le", "replace")

    def _number(self, size: int) -> int:
        return int.from_bytes(self.take(size), "little")
