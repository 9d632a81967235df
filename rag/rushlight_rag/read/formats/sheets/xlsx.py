"""Reads an XLSX workbook, in either of its dialects."""

import datetime
import re
from collections.abc import Iterator
from functools import lru_cache
from xml.etree.ElementTree import Element

from rushlight_rag.read.formats.containers.archive import Archive
from rushlight_rag.read.formats.containers.xml import elements, integer, is_true
from rushlight_rag.read.formats.model.runs import SCRIPTS, Look
from rushlight_rag.read.formats.model.story import typed
from rushlight_rag.read.formats.model.symbols import symbolic
from rushlight_rag.read.formats.sheets.dates import serial_day
from rushlight_rag.read.formats.sheets.drawn import sheet_drawings
from rushlight_rag.read.formats.sheets.sheet import Sheet, Styles, Text, joined, missing_sheet
from rushlight_rag.read.source import Part, Source

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_DIGITS = "0123456789"


def read_xlsx(source: Source) -> Iterator[Part]:
    archive = Archive(source)
    main = archive.main_part()
    root = archive.xml(main)
    workbook = _Workbook(archive, main, root)
    for entry in root.iterfind("sheets/sheet"):
        if entry.get("state", "visible") == "visible":
            name, part = entry.get("name", ""), archive.target(main, entry.get("r:id"))
            yield from workbook.sheet(name, part).parts() if part else [missing_sheet(name)]


class _Workbook:
    def __init__(self, archive: Archive, main: str, root: Element) -> None:
        self._archive = archive
        self._styles = _styles(archive.related_xml(main, "styles"))
        self._styles.from_1904 = any(is_true(each.get("date1904")) for each in root.iter("workbookPr"))
        # Programs that cannot calculate write 0 for each formula, and ask Excel to work it out on opening.
        self._zero_is_unsaved = any(is_true(each.get("fullCalcOnLoad")) for each in root.iter("calcPr"))
        self._unsaved_arrays: dict[int, range] = {}  # By column, the rows that one formula fills.
        self._people = {p.get("id"): p.get("displayName", "") for p in archive.related_xml(main, "person")}
        self._strings = [
            _text(string)
            for part in archive.related(main, "sharedStrings")[:1]
            for string in elements(archive.open(part), {"si"})
        ]

    def sheet(self, name: str, part: str) -> Sheet:
        sheet, number = Sheet(name, self._archive.source.spend), -1
        self._unsaved_arrays.clear()
        for element in elements(self._archive.open(part), {"row", "col", "mergeCell", "autoFilter"}):
            if element.tag == "row":
                number = integer(element.get("r"), number + 2) - 1
                self._row(sheet, number, element)
            elif element.tag == "mergeCell":
                sheet.grid.merge(*_area(element.get("ref", "A1")))
            elif element.tag == "autoFilter":
                sheet.is_filtered |= element.find("filterColumn/*") is not None
            elif is_true(element.get("hidden")) or element.get("width") == "0":
                sheet.hide_columns(integer(element.get("min")) - 1, integer(element.get("max")))
        for table in self._archive.related(part, "table") if sheet.hidden_rows else ():
            sheet.is_filtered |= self._archive.xml(table).find("autoFilter/filterColumn/*") is not None
        self._comments(sheet, part)
        sheet.drawn += sheet_drawings(self._archive, part)
        return sheet

    def _row(self, sheet: Sheet, number: int, row: Element) -> None:
        if is_true(row.get("hidden")) or row.get("ht") == "0":
            sheet.hidden_rows.add(number)
        column = -1
        for cell in row:
            reference = cell.get("r")
            column = _column(reference.rstrip(_DIGITS)) if reference else column + 1
            if not len(cell):
                continue
            kind, saved, formula = cell.get("t", "n"), cell.findtext("v"), cell.find("f")
            is_computed = formula is not None or number in self._unsaved_arrays.get(column, ())
            if is_computed and self._is_unsaved(cell, kind, saved):
                sheet.put_unsaved_formula(number, column)
                if formula is not None and formula.get("t") == "array":
                    rows, columns = _area(formula.get("ref", "A1"))
                    self._archive.source.spend(len(columns))
                    self._unsaved_arrays |= dict.fromkeys(columns, rows)
            else:
                shown = self._styles.shown(self._value(cell, kind, saved or ""), integer(cell.get("s")))
                sheet.grid.put(number, column, shown)

    def _is_unsaved(self, cell: Element, kind: str, saved: str | None) -> bool:
        if kind == "n":
            return not saved or (saved == "0" and self._zero_is_unsaved)
        return saved is None and cell.find("is") is None

    def _value(self, cell: Element, kind: str, saved: str) -> float | Text:
        if (inline := cell.find("is")) is not None:
            return _text(inline)
        try:
            if kind == "n":
                return float(saved)
            if kind == "s":
                return self._strings[int(saved)]
            if kind == "d":
                moment = datetime.datetime.fromisoformat(saved)
                return serial_day(moment, from_1904=self._styles.from_1904)
        except ValueError:
            pass  # Shown as it is written.
        return [(str(is_true(saved)).upper() if kind == "b" else _unescaped(saved), None)]

    def _comments(self, sheet: Sheet, part: str) -> None:
        threaded = set()
        for each in self._archive.related_xml(part, "threadedComment").iterfind("threadedComment"):
            threaded.add(reference := each.get("ref", "A1"))
            author = self._people.get(each.get("personId"), "")
            sheet.put_comment(*_position(reference), author, typed(each.findtext("text", "")))
        notes = self._archive.related_xml(part, "comments")
        authors = {str(index): author.text or "" for index, author in enumerate(notes.iter("author"))}
        for each in notes.iter("comment"):
            # A thread has a copy here, for older versions of Excel.
            if (reference := each.get("ref", "A1")) not in threaded and (
                text := each.find("text")
            ) is not None:
                author = authors.get(each.get("authorId", ""), "")
                sheet.put_comment(*_position(reference), author, typed(joined(_text(text))))


def _styles(root: Element) -> Styles:
    styles = Styles(
        fonts=[_look(font) for font in root.iterfind("fonts/*")],
        cells=[
            (integer(xf.get("numFmtId")), integer(xf.get("fontId"))) for xf in root.iterfind("cellXfs/xf")
        ],
    )
    styles.codes |= {integer(f.get("numFmtId")): f.get("formatCode", "") for f in root.iterfind("numFmts/*")}
    return styles


def _look(font: Element) -> Look:
    values = {child.tag: child.get("val", "1") for child in font}
    return Look(
        struck=is_true(values.get("strike")),
        script=SCRIPTS.get(values.get("vertAlign", ""), ""),
        font=symbolic(values.get("name") or values.get("rFont", "")),
    )


def _text(string: Element) -> Text:
    text: Text = []
    for child in string:
        if child.tag == "t":
            text.append((_unescaped(child.text or ""), None))
        elif child.tag == "r":
            font = child.find("rPr")
            text.append((_unescaped(child.findtext("t", "")), None if font is None else _look(font)))
    return text


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text) if "_x" in text else text


def _area(reference: str) -> tuple[range, range]:
    first, _, last = reference.partition(":")
    (top, left), (bottom, right) = _position(first), _position(last or first)
    return range(top, bottom + 1), range(left, right + 1)


def _position(reference: str) -> tuple[int, int]:
    letters = reference.rstrip(_DIGITS)
    return integer(reference.removeprefix(letters), 1) - 1, _column(letters)


@lru_cache(maxsize=1024)
def _column(letters: str) -> int:
    number = 0
    for letter in letters.replace("$", "").upper()[:3]:
        number = number * 26 + ord(letter) - ord("A") + 1
    return number - 1
