"""The fonts, styles and lists that an RTF file defines before its text."""

from typing import NamedTuple

from rushlight_rag.read.formats.encodings import code_page
from rushlight_rag.read.formats.model.numbering import STYLE_CODES, Counts, Level, WordList, template_of
from rushlight_rag.read.formats.model.story import heading_level
from rushlight_rag.read.formats.model.symbols import symbolic
from rushlight_rag.read.formats.word.rtf.tokens import TEXT, Group, Token, decoded

TABLES = ("fonttbl", "stylesheet", "listtable", "listoverridetable")

_CHARACTER_SETS = {
    0: 1252,
    77: 10000,
    128: 932,
    129: 949,
    130: 1361,
    134: 936,
    136: 950,
    161: 1253,
    162: 1254,
    163: 1258,
    177: 1255,
    178: 1256,
    186: 1257,
    204: 1251,
    222: 874,
    238: 1250,
    254: 437,
}
_DOCUMENT_SETS = {"mac": 10000, "pc": 437, "pca": 850}
_PAGE_KINDS = {"titlepg": "f", "facingp": "l"}


class _Font(NamedTuple):
    name: str = ""
    encoding: str = ""


class Header:
    def __init__(self) -> None:
        self._encoding = "cp1252"
        self._default_font = 0
        self._fonts: dict[int | None, _Font] = {}
        self._definitions: dict[int, tuple[dict[int, Level], Counts]] = {}
        self.heading_levels: dict[int, int | None] = {}
        self.lists: dict[int, WordList] = {}
        self.page_kinds = {"", "r"}
        """Those whose headers and footers are shown. Word keeps the others' when they are turned off."""

    def encoding(self, font: int | None = None) -> str:
        return self._font(font).encoding or self._encoding

    def symbol_font(self, font: int | None) -> str:
        return self._font(font).name

    def _font(self, number: int | None) -> _Font:
        return self._fonts.get(self._default_font if number is None else number, _Font())

    def take_word(self, word: str, number: int) -> None:
        if word == "ansicpg" or word in _DOCUMENT_SETS:
            self._encoding = code_page(_DOCUMENT_SETS.get(word, number)) or self._encoding
        elif word == "deff":
            self._default_font = number
        elif word in _PAGE_KINDS:
            self.page_kinds.add(_PAGE_KINDS[word])

    def take_table(self, table: Group) -> None:
        if table.name == "fonttbl":
            for group in table, *table.groups():
                self._take_fonts(group)
        for entry in table.groups():
            numbers = entry.numbers()
            if table.name == "stylesheet" and "s" in numbers:
                self.heading_levels[numbers["s"]] = heading_level(entry.text(self._encoding).strip(" ;"))
            elif entry.name == "list":
                levels = dict(enumerate(map(self._level, entry.groups("listlevel"))))
                self._definitions[numbers.get("listid", 0)] = levels, Counts()
            elif entry.name == "listoverride" and (found := self._definitions.get(numbers.get("listid", 0))):
                starts = (each.numbers().get("levelstartat") for each in entry.groups("lfolevel"))
                restarts = {depth: start for depth, start in enumerate(starts) if start is not None}
                self.lists[numbers.get("ls", 0)] = WordList(*found, restarts)

    def _take_fonts(self, group: Group) -> None:
        """Each font has a group of its own, or they follow one another in one."""
        number, encoding = None, ""
        for word, value, text in (each for each in group.content if isinstance(each, Token)):
            if word == "f":
                number, encoding = value, ""
            elif word == "cpg" or (word == "fcharset" and value in _CHARACTER_SETS):
                encoding = code_page(value if word == "cpg" else _CHARACTER_SETS[value]) or ""
            elif word == TEXT and (name := decoded(text, "latin-1").strip(" ;")):
                self._fonts[number] = _Font(name, "latin-1") if symbolic(name) else _Font("", encoding)

    def _level(self, level: Group) -> Level:
        numbers = level.numbers()
        coded = "".join(each.text(self._encoding) for each in level.groups("leveltext"))  # Its length leads.
        style = STYLE_CODES.get(numbers.get("levelnfc", 0), "decimal")
        template = template_of(coded[1:].removesuffix(";"))
        return Level(
            style, template, numbers.get("levelstartat", 1), is_legal=bool(numbers.get("levellegal"))
        )
