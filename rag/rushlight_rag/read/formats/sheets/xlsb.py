"""Reads an XLSB workbook: XLSX's parts, as binary records."""

import struct
from collections.abc import Iterator

from rushlight_rag.read.formats.containers.archive import Archive
from rushlight_rag.read.formats.containers.binary import Cursor, unsigned
from rushlight_rag.read.formats.model.story import typed
from rushlight_rag.read.formats.sheets.biff import font_look, packed_number, rich_text, truth_or_error
from rushlight_rag.read.formats.sheets.drawn import sheet_drawings
from rushlight_rag.read.formats.sheets.sheet import Sheet, Styles, Text, joined, missing_sheet
from rushlight_rag.read.source import Part, Source

_ROW, _PACKED, _ERRORS, _TRUTHS, _NUMBERS, _STRINGS, _SHARED = 0, 2, (3, 11), (4, 10), (5, 9), (6, 8), 7
_SHORT_CELLS = range(12, 19)  # The kinds 1 to 7 again, each in the column after the last.
_STRING_ITEM, _FONT, _FORMAT, _STYLE, _COLUMNS, _RICH_STRING = 19, 43, 44, 47, 60, 62
_PROPERTIES, _SHEET, _FILTER, _MERGE, _CELL_STYLES = 153, 156, 163, 176, 617
_AUTHOR, _COMMENT, _COMMENT_TEXT = 632, 635, 637


def read_xlsb(source: Source) -> Iterator[Part]:
    archive = Archive(source)
    main = archive.main_part()
    styles = _styles(_related(archive, main, "styles"))
    shared = _related(archive, main, "sharedStrings")
    strings = [_rich(Cursor(record), styles) for kind, record in shared if kind == _STRING_ITEM]
    for kind, record in _records(archive.read(main)):
        if kind == _PROPERTIES:
            styles.from_1904 = bool(record[0] & 1)
        elif kind == _SHEET and not unsigned(record):
            cursor = Cursor(record, 8)
            part, name = archive.target(main, cursor.utf16("I")), cursor.utf16("I")
            if part is None:
                yield missing_sheet(name)
                continue
            sheet = Sheet(name, source.spend)
            _fill(sheet, _records(archive.read(part)), styles, strings)
            _add_comments(sheet, _related(archive, part, "comments"), styles)
            sheet.drawn += sheet_drawings(archive, part)
            yield from sheet.parts()


def _related(archive: Archive, part: str, kind: str) -> Iterator[tuple[int, bytes]]:
    return (record for name in archive.related(part, kind)[:1] for record in _records(archive.read(name)))


def _records(data: bytes) -> Iterator[tuple[int, bytes]]:
    position = 0
    while position < len(data):
        kind, position = _varying_number(data, position)
        size, position = _varying_number(data, position)
        yield kind, data[position : position + size]
        position += size


def _varying_number(data: bytes, position: int) -> tuple[int, int]:
    number = 0
    for shift in 0, 7, 14, 21:
        number |= (data[position] & 0x7F) << shift
        position += 1
        if data[position - 1] < 0x80:
            break
    return number, position


def _styles(records: Iterator[tuple[int, bytes]]) -> Styles:
    styles = Styles()
    for kind, record in records:
        if kind == _FONT:
            styles.fonts.append(font_look(record, Cursor(record, 21).utf16("I")))
        elif kind == _FORMAT:
            styles.codes[unsigned(record)] = Cursor(record, 2).utf16("I")
        elif kind == _CELL_STYLES:  # Those before were the named styles.
            styles.cells.clear()
        elif kind == _STYLE:
            styles.cells.append((unsigned(record, 2), unsigned(record, 4)))
    return styles


def _rich(cursor: Cursor, styles: Styles) -> Text:
    has_runs, text = cursor.number("B") & 1, cursor.utf16("I")
    runs = cursor.take(4 * cursor.number("I")) if has_runs else b""
    return rich_text(text, struct.iter_unpack("<HH", runs), styles)


def _fill(sheet: Sheet, records: Iterator[tuple[int, bytes]], styles: Styles, strings: list[Text]) -> None:
    row = column = 0
    for kind, record in records:
        if kind == _ROW:
            row, column = unsigned(record, 0, 4), -1
            if record[11] & 0x10:
                sheet.hidden_rows.add(row)
        elif kind < _SHORT_CELLS.stop or kind == _RICH_STRING:
            cursor, is_short = Cursor(record), kind in _SHORT_CELLS
            column = column + 1 if is_short else cursor.number("I")
            style = cursor.number("I") & 0xFFFFFF
            value = _value(kind - 11 if is_short else kind, cursor, styles, strings)
            sheet.grid.put(row, column, styles.shown(value, style))
        elif kind == _COLUMNS and record[16] & 1:
            sheet.hide_columns(unsigned(record, 0, 4), unsigned(record, 4, 4) + 1)
        elif kind == _MERGE:
            top, bottom, left, right = struct.unpack_from("<4I", record)
            sheet.grid.merge(range(top, bottom + 1), range(left, right + 1))
        elif kind == _FILTER:
            sheet.is_filtered = True


def _value(kind: int, cursor: Cursor, styles: Styles, strings: list[Text]) -> float | Text:
    if kind == _PACKED:
        return packed_number(cursor.number("i"))
    if kind in _NUMBERS:
        return float(cursor.unpack("d")[0])
    if kind == _SHARED:
        return strings[cursor.number("I")]
    if kind in _STRINGS:
        return [(cursor.utf16("I"), None)]
    if kind in _ERRORS + _TRUTHS:
        return truth_or_error(cursor.number("B"), is_error=kind in _ERRORS)
    return _rich(cursor, styles) if kind == _RICH_STRING else []


def _add_comments(sheet: Sheet, records: Iterator[tuple[int, bytes]], styles: Styles) -> None:
    authors: dict[int, str] = {}
    author = row = column = 0
    for kind, record in records:
        if kind == _AUTHOR:
            authors[len(authors)] = Cursor(record).utf16("I")
        elif kind == _COMMENT:
            author, row, column = struct.unpack_from("<II4xI", record)
        elif kind == _COMMENT_TEXT:
            sheet.put_comment(
                row, column, authors.get(author, ""), typed(joined(_rich(Cursor(record), styles)))
            )
