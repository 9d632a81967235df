"""Finds what a DOC's drawings say apart from their text boxes: WordArt, and pictures. See [MS-ODRAW]."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass

from rushlight_rag.read.formats.containers.binary import Cursor, unsigned
from rushlight_rag.read.formats.model.story import Item, typed
from rushlight_rag.read.formats.office.pictures import TWIPS, is_large, large_picture
from rushlight_rag.read.source import Source

DATA_HEADER_BYTES = 68

_CONTAINER, _ALL_DRAWINGS, _PICTURE, _SHAPE, _OPTIONS = 0xF, 0xF000, 0xF007, 0xF00A, 0xF00B
_WORD_ART, _PICTURE_NUMBER, _FLAGS = 0xC0, 0x104, 0x3BF
_IS_COMPLEX, _IS_HIDDEN = 0x8000, 0x20002
_LONGEST_SHAPE = 4096


@dataclass(slots=True)
class Shape:
    word_art: str = ""
    picture: slice | None = None
    """Where it lies in the main stream."""
    is_hidden: bool = False


def shapes_in(drawings: bytes) -> dict[int, Shape]:
    """By id."""
    shapes: dict[int, Shape] = {}
    pictures: dict[int, slice] = {}
    shape = Shape()
    for kind, count, data in _records(drawings):
        if kind == _PICTURE:
            start = unsigned(data, 28, 4)
            pictures[len(pictures) + 1] = slice(start, start + unsigned(data, 20, 4))
        elif kind == _SHAPE:
            shape = shapes[unsigned(data, 0, 4)] = Shape()
        elif kind == _OPTIONS and len(data) >= 6 * count:
            values = Cursor(data, 6 * count)
            for key, value in struct.iter_unpack("<HI", data[: 6 * count]):
                name, long_value = key & 0x3FFF, values.take(value) if key & _IS_COMPLEX else b""
                if name == _WORD_ART:
                    shape.word_art = long_value.decode("utf-16-le", "replace")
                elif name == _PICTURE_NUMBER:
                    shape.picture = pictures.get(value)
                elif name == _FLAGS:
                    shape.is_hidden = value & _IS_HIDDEN == _IS_HIDDEN
    return shapes


def inline_items(data: bytes, location: int, source: Source) -> list[Item]:
    """A drawing in the line of text lies whole in the Data stream, after its size and its scale."""
    width, height, across, down = (unsigned(data, location + at) for at in (28, 30, 32, 34))
    content = data[location + DATA_HEADER_BYTES : location + unsigned(data, location, 4)]
    source.spend(len(content))
    if word_art := "".join(shape.word_art for shape in shapes_in(content[:_LONGEST_SHAPE]).values()):
        return typed(word_art)
    is_shown_large = is_large(width * across / 1000 / TWIPS, height * down / 1000 / TWIPS)
    return [*large_picture(source, content)] if is_shown_large else []


def _records(data: bytes) -> Iterator[tuple[int, int, bytes]]:
    """Those that hold no others. Between the outermost, Word puts a byte of its own."""
    position = outermost_end = 0
    while position + 8 <= len(data):
        if position == outermost_end and unsigned(data, position + 2) & 0xFF00 != _ALL_DRAWINGS:
            position = outermost_end = position + 1
            continue
        head, kind, size = struct.unpack_from("<HHI", data, position)
        position += 8
        outermost_end = max(outermost_end, position + size)
        if head & 0xF != _CONTAINER:
            yield kind, head >> 4, data[position : position + size]
            position += size
