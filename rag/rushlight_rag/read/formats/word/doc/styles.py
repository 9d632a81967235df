"""What a DOC's styles, fonts and lists make of a paragraph or a run."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

from rushlight_rag.read.formats.containers.binary import Cursor, unsigned
from rushlight_rag.read.formats.model.numbering import (
    DEEPEST_LEVEL,
    STYLE_CODES,
    Counts,
    Level,
    WordList,
    template_of,
)
from rushlight_rag.read.formats.model.runs import LOWERED, PLAIN, RAISED, Look, shifted
from rushlight_rag.read.formats.model.symbols import symbolic
from rushlight_rag.read.formats.word.doc.file import STYLE, Properties, WordFile

SYMBOL = 0x6A09

_DELETED = 0x800
_STYLES, _FONTS, _LISTS, _LIST_INSTANCES = 1, 15, 73, 74
_STRUCK, _STRUCK_TWICE, _HIDDEN, _SCRIPT, _SHIFT, _FONT, _RUN_STYLE = (
    0x837,
    0x2A53,
    0x83C,
    0x2A48,
    0x4845,
    0x4A4F,
    0x4A30,
)
_DEPTH, _LIST, _OUTLINE = 0x260A, 0x460B, 0x2640
_TITLE = 62
_LONGEST_CHAIN = 32


class _Style(NamedTuple):
    built_in: int
    parent: int
    paragraph: Properties
    characters: Properties


class Styles:
    def __init__(self, file: WordFile) -> None:
        self._styles = _styles(file)
        self._fonts = _fonts(file.table(_FONTS))
        self._lists = _lists(file)
        self._chain = cache(self._ancestry)

    def look(self, paragraph: Properties, characters: Properties) -> Look:
        look = PLAIN
        for index in paragraph[STYLE], characters.get(_RUN_STYLE):
            for style in self._chain(unsigned(index)) if index else ():
                look = self._formatted(look, style.characters)
        look = self._formatted(look, characters)
        return look._replace(hidden=True) if is_deleted(characters) else look

    def font(self, index: int) -> str:
        return self._fonts.get(index, "")

    def heading_level(self, paragraph: Properties) -> int | None:
        for style in self._chain(unsigned(paragraph[STYLE]))[::-1]:
            if 1 <= style.built_in <= DEEPEST_LEVEL or style.built_in == _TITLE:
                return style.built_in % _TITLE
        outline = unsigned(self._inherited(paragraph).get(_OUTLINE, b"\x09"))
        return outline + 1 if outline < DEEPEST_LEVEL else None

    def next_label(self, paragraph: Properties) -> str:
        properties = self._inherited(paragraph)
        numbered = self._lists.get(abs(int.from_bytes(properties.get(_LIST, b""), "little", signed=True)))
        return numbered.next(unsigned(properties.get(_DEPTH, b""))) if numbered else ""

    def _inherited(self, paragraph: Properties) -> Properties:
        chain = self._chain(unsigned(paragraph[STYLE]))
        return {sprm: operand for style in chain for sprm, operand in style.paragraph.items()} | paragraph

    def _ancestry(self, index: int) -> list[_Style]:
        """The eldest first."""
        chain: list[_Style] = []
        while index in self._styles and len(chain) < _LONGEST_CHAIN:
            chain.append(self._styles[index])
            index = chain[-1].parent
        return chain[::-1]

    def _formatted(self, look: Look, characters: Properties) -> Look:
        if strikes := [characters[sprm] for sprm in (_STRUCK, _STRUCK_TWICE) if sprm in characters]:
            look = look._replace(struck=any(_toggled(look.struck, operand) for operand in strikes))
        if _HIDDEN in characters:
            look = look._replace(hidden=_toggled(look.hidden, characters[_HIDDEN]))
        if _SCRIPT in characters:
            look = look._replace(script={1: RAISED, 2: LOWERED}.get(unsigned(characters[_SCRIPT]), ""))
        if _SHIFT in characters:
            look = shifted(look, int.from_bytes(characters[_SHIFT], "little", signed=True))
        return look._replace(font=self.font(unsigned(characters[_FONT]))) if _FONT in characters else look


def is_deleted(characters: Properties) -> bool:
    return _toggled(False, characters.get(_DELETED, b""))


def _toggled(inherited: bool, operand: bytes) -> bool:
    return {0x80: inherited, 0x81: not inherited}.get(unsigned(operand), bool(unsigned(operand)))


def _styles(file: WordFile) -> dict[int, _Style]:
    sheet = file.table(_STYLES)
    cursor, base_bytes = Cursor(sheet, 2 + unsigned(sheet)), unsigned(sheet, 4)
    styles = {}
    for index in range(unsigned(sheet, 2)):
        size = unsigned(cursor.take(2))
        if not (entry := cursor.take(size + size % 2)):
            continue
        parent, kind = divmod(unsigned(entry, 2), 16)
        groups, position = [], base_bytes + 4 + 2 * unsigned(entry, base_bytes)
        for _ in range(2):
            size = unsigned(entry, position)
            groups.append(entry[position + 2 : position + 2 + size])
            position += 2 + size + size % 2
        paragraph, characters = {1: (groups[0][2:], groups[1]), 2: (b"", groups[0])}.get(kind, (b"", b""))
        styles[index] = _Style(
            unsigned(entry) & 0xFFF, parent, *map(file.properties, (paragraph, characters))
        )
    return styles


def _fonts(table: bytes) -> dict[int, str]:
    cursor = Cursor(table, 4)
    entries = (cursor.take(unsigned(cursor.take(1))) for _ in range(unsigned(table)))
    names = (entry[39:].decode("utf-16-le", "replace").partition("\0")[0] for entry in entries)
    return dict(enumerate(map(symbolic, names)))


def _lists(file: WordFile) -> dict[int, WordList]:
    """By the number, from 1, that paragraphs use."""
    (start, size), instances = file.location(_LISTS), Cursor(file.table(_LIST_INSTANCES))
    if not size or not instances.data:
        return {}
    cursor = Cursor(file.tables, start)  # The levels follow the table, outside its stated size.
    heads = [cursor.unpack("I22xBx") for _ in range(cursor.number("H"))]
    definitions = {
        list_id: ({depth: _level(cursor) for depth in range(1 if flags & 1 else DEEPEST_LEVEL)}, Counts())
        for list_id, flags in heads
    }
    lists = {}
    entries = [instances.unpack("I8xB3x") for _ in range(instances.number("I"))]
    for number, (list_id, override_count) in enumerate(entries, start=1):
        levels, counts = definitions.get(list_id, ({}, Counts()))
        lists[number] = numbered = WordList(dict(levels), counts)
        instances.take(4)
        for _ in range(override_count):
            first, flags = instances.unpack("iB3x")
            depth = flags & 0xF
            if flags & 0x20:
                numbered.levels[depth] = _level(instances)
                first = numbered.levels[depth].start
            if flags & 0x10 and depth in numbered.levels:
                numbered.restarts[depth] = first
                numbered.levels[depth] = replace(numbered.levels[depth], start=first)
    return lists


def _level(cursor: Cursor) -> Level:
    start, code, flags, character_bytes, paragraph_bytes, restarts_above = cursor.unpack("iBB18xBBBx")
    cursor.take(character_bytes + paragraph_bytes)
    template = template_of(cursor.utf16("H"))
    limit = restarts_above if flags & 8 else DEEPEST_LEVEL
    return Level(STYLE_CODES.get(code, "decimal"), template, start, limit, bool(flags & 4))
