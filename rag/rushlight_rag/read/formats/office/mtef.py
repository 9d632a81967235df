"""Reads MTEF 3, in which Equation Editor wrote the equations of Office until 2007."""

import struct

from rushlight_rag.read.formats.containers.binary import Cursor, unsigned
from rushlight_rag.read.formats.model.equations import fraction, matrix, root, scripts
from rushlight_rag.read.formats.model.runs import APART

_END, _LINE, _CHARACTER, _TEMPLATE, _PILE, _MATRIX, _EMBELLISHMENT, _RULER, _FONT, _SIZE = range(10)
_IS_EMPTY, _HAS_MORE, _HAS_SPACING, _IS_NUDGED = 1, 2, 4, 8
_FENCES = dict(enumerate(("⟨⟩", "()", "{}", "[]", "||", "‖‖", "⌊⌋", "⌈⌉", "[[", "]]", "][", "[)", "(]")))
_OPERATORS = dict(zip((*range(21, 27), *range(29, 39)), "∫∬∭∮∯∰∑∑∏∏∐∐⋃⋃⋂⋂", strict=True))
_EMBELLISHMENTS = {
    2: "\u0307",
    3: "\u0308",
    5: "′",
    6: "″",
    8: "\u0303",
    9: "\u0302",
    10: "\u0338",
    17: "\u0305",
}
_ROOT, _FRACTIONS, _SCRIPTS = 13, (14, 41), (15, 44)


def equation_text(native: bytes) -> str | None:
    """None for a later version, and for a damaged equation."""
    try:
        cursor = Cursor(native, unsigned(native))
        return "".join(_objects(cursor)) if cursor.number("B4x") == 3 else None
    except (struct.error, ValueError):
        return None


def _objects(cursor: Cursor) -> list[str]:
    objects = []
    while cursor.position < len(cursor.data):
        options, kind = divmod(cursor.number("B"), 16)
        if kind == _END:
            break
        if kind > _EMBELLISHMENT:
            _skip_formatting(cursor, kind)
            continue
        if options & _IS_NUDGED and cursor.take(2) == b"\x80\x80":
            cursor.take(4)
        objects.append(_object(cursor, kind, options))
    return objects


def _object(cursor: Cursor, kind: int, options: int) -> str:
    if kind == _CHARACTER:
        code = cursor.number("xH")
        character = " " if 0xE000 <= code < 0xF900 else chr(code)  # Its own spaces and alignment marks.
        return character + ("".join(_objects(cursor)) if options & _HAS_MORE else "")
    if kind == _LINE:
        cursor.take(2 if options & _HAS_SPACING else 0)
        return "" if options & _IS_EMPTY else "".join(_objects(cursor))
    if kind == _PILE:
        cursor.take(2)
        return "; ".join(_objects(cursor))
    if kind == _MATRIX:
        rows, columns = cursor.unpack("3xBB")
        cursor.take((rows + 4) // 4 + (columns + 4) // 4)
        cells = _objects(cursor)
        return matrix(cells[start : start + columns] for start in range(0, len(cells), columns))
    if kind == _TEMPLATE:
        return _template(cursor.number("B2x"), _objects(cursor))
    return _EMBELLISHMENTS.get(cursor.number("B"), "")


def _template(selector: int, slots: list[str]) -> str:
    first, second, third = [*slots, "", "", ""][:3]
    if fence := _FENCES.get(selector):
        return fence[0] + first + fence[1]
    if selector in _FRACTIONS:
        return fraction(first, second)
    if selector == _ROOT:
        return root(first, second)
    if selector in _SCRIPTS:
        return scripts("", first, second)
    if selector in _OPERATORS:
        return scripts(_OPERATORS[selector], second, third) + first
    return APART.join(slots)


def _skip_formatting(cursor: Cursor, kind: int) -> None:
    if kind == _RULER:
        cursor.take(3 * cursor.number("B"))
    elif kind == _FONT:
        cursor.position = cursor.data.index(0, cursor.position + 2) + 1
    elif kind == _SIZE:
        cursor.take({100: 3, 101: 2}.get(cursor.number("B"), 1))
