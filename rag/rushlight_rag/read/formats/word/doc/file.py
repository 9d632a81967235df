"""Finds a DOC's text, which lies in pieces, and the properties of each stretch of it."""

import struct
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from rushlight_rag.read.document import ExtractionError, encrypted
from rushlight_rag.read.formats.containers.binary import Cursor, unsigned
from rushlight_rag.read.formats.containers.compound import Storage

Properties = dict[int, bytes]
"""Each sprm's operand."""

STYLE = 0
"""Not a sprm: where a paragraph's properties hold its style."""
ROW_DEFINITION = 0xD608

_CHARACTER_PAGES, _PARAGRAPH_PAGES, _PIECES = 12, 13, 33
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, 0, 3)
_STORED_ELSEWHERE = (0x6646, 0x646B)
_SHORT_SPRMS = {
    0x0C: 0x260A,
    0x18: 0x2416,
    0x19: 0x2417,
    0x41: 0x0800,
    0x57: 0x0837,
    0x5C: 0x083C,
    0x68: 0x2A48,
}
_PAGE_BYTES = 512
_WORD_97 = 106  # Its first version number.
_STORIES = ("body", "footnotes", "margins", "macros", "comments", "endnotes", "boxes", "margin boxes")


class Run(NamedTuple):
    position: int
    text: str
    """As many characters as positions: a surrogate pair is two."""
    offset: int
    width: int
    characters: Properties
    changes: Properties
    """What a fast save has laid over the piece, for its characters and its paragraphs."""


class WordFile:
    def __init__(self, storage: Storage) -> None:
        self.main = storage.read("WordDocument")
        version, flags = struct.unpack_from("<2xH6xH", self.main)
        if flags & 0x100 or "EncryptedPackage" in storage:
            raise encrypted()
        if version < _WORD_97:
            raise ExtractionError("unsupported", "The document is older than Word 97. Save it as DOCX.")
        self.tables = storage.read("1Table" if flags & 0x200 else "0Table")
        self.data = storage.read("Data")
        lengths = struct.unpack_from("<8I", self.main, 0x4C)
        self.starts = dict(zip(_STORIES, accumulate((0, *lengths)), strict=False))
        self.body_length = lengths[0]
        self._parsed = cache(self.properties)
        self._read_pieces()
        self._character_ends, self._characters = self._pages(_CHARACTER_PAGES)
        self._paragraph_ends, self._paragraphs = self._pages(_PARAGRAPH_PAGES)

    def location(self, index: int) -> tuple[int, int]:
        start, size = struct.unpack_from("<II", self.main, 0x9A + 8 * index)
        return start, size

    def table(self, index: int) -> bytes:
        start, size = self.location(index)
        return self.tables[start : start + size]

    def plex(self, index: int, entry_bytes: int) -> tuple[list[int], list[bytes]]:
        return _plex(self.table(index), entry_bytes)

    def runs(self, start: int, end: int) -> Iterator[Run]:
        while start < end and (index := bisect_right(self._positions, start) - 1) in range(len(self._pieces)):
            first, width, changes = self._pieces[index]
            offset = first + (start - self._positions[index]) * width
            count = min(end, self._positions[index + 1]) - start
            found = bisect_right(self._character_ends, offset)
            characters = b""
            if found < len(self._characters):
                count = min(count, -((offset - self._character_ends[found]) // width))
                characters = self._characters[found]
            data = self.main[offset : offset + count * width]
            text = (
                data.decode("cp1252", "replace")
                if width == 1
                else "".join(map(chr, struct.unpack(f"<{count}H", data)))
            )
            yield Run(start, text, offset, width, self._parsed(characters), changes)
            start += count

    def paragraph(self, offset: int) -> Properties:
        """Of the paragraph whose mark lies there."""
        found = bisect_right(self._paragraph_ends, offset)
        stored = self._paragraphs[found] if found < len(self._paragraphs) else b""
        return {STYLE: stored[:2]} | self._parsed(stored[2:])

    def properties(self, sprms: bytes, *, follows: bool = True) -> Properties:
        found: Properties = {}
        position = 0
        while position + 2 < len(sprms):
            sprm = unsigned(sprms, position)
            position += 2
            if sprm == ROW_DEFINITION:
                size, position = max(unsigned(sprms, position) - 1, 0), position + 2
            elif not (size := _OPERAND_BYTES[sprm >> 13]):
                size, position = sprms[position], position + 1
            found[sprm] = sprms[position : position + size]
            position += size
            if follows and sprm in _STORED_ELSEWHERE:
                at = unsigned(found[sprm], 0, 4)
                found |= self.properties(self.data[at + 2 : at + 2 + unsigned(self.data, at)], follows=False)
        return found

    def _read_pieces(self) -> None:
        cursor, changes = Cursor(self.table(_PIECES)), []
        while cursor.number("B") == 1:
            changes.append(self.properties(cursor.take(cursor.number("H"))))
        self._positions, entries = _plex(cursor.take(cursor.number("I")), 8)
        if self._positions != sorted(self._positions):
            raise ValueError("the pieces are out of order")
        self._pieces: list[tuple[int, int, Properties]] = []
        for entry in entries:
            offset, change = struct.unpack("<2xIH", entry)
            short = _SHORT_SPRMS.get(change >> 1 & 0x7F)
            own = changes[change >> 1] if change & 1 else {short: bytes([change >> 8])} if short else {}
            is_narrow = offset & 1 << 30
            self._pieces.append(((offset ^ is_narrow) // 2, 1, own) if is_narrow else (offset, 2, own))

    def _pages(self, index: int) -> tuple[list[int], list[bytes]]:
        """Where each stretch of the stream ends, and its sprms."""
        stretches = []
        for number in dict.fromkeys(unsigned(entry, 0, 4) & 0x3FFFFF for entry in self.plex(index, 4)[1]):
            page = self.main[number * _PAGE_BYTES : (number + 1) * _PAGE_BYTES]
            count = page[-1]
            for place, end in enumerate(struct.unpack_from(f"<{count}I", page, 4)):
                at = 2 * page[4 * count + 4 + place * (1 if index == _CHARACTER_PAGES else 13)]
                size = page[at] if index == _CHARACTER_PAGES else 2 * page[at] - 1
                if size < 0:
                    at, size = at + 1, 2 * page[at + 1]
                stretches.append((end, page[at + 1 : at + 1 + size] if at else b""))
        stretches.sort(key=lambda stretch: stretch[0])
        return [end for end, _ in stretches], [sprms for _, sprms in stretches]


def _plex(data: bytes, entry_bytes: int) -> tuple[list[int], list[bytes]]:
    """Positions, and an entry between each two."""
    if len(data) < 4:
        return [], []
    count = (len(data) - 4) // (4 + entry_bytes)
    cursor = Cursor(data)
    return list(cursor.unpack(f"{count + 1}I")), [cursor.take(entry_bytes) for _ in range(count)]
