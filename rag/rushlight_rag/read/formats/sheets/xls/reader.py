"""Reads an XLS workbook, as Excel 5 to 2003 write it."""

import struct
from collections.abc import Iterator

from rushlight_rag.read.document import ExtractionError, Gap, encrypted
from rushlight_rag.read.formats.containers.binary import unsigned
from rushlight_rag.read.formats.containers.compound import Storage
from rushlight_rag.read.formats.encodings import code_page
from rushlight_rag.read.formats.model.runs import PLAIN
from rushlight_rag.read.formats.model.story import typed
from rushlight_rag.read.formats.model.symbols import check_box
from rushlight_rag.read.formats.sheets.biff import font_look, packed_number, rich_text, truth_or_error
from rushlight_rag.read.formats.sheets.number_formats import BUILT_IN
from rushlight_rag.read.formats.sheets.sheet import Sheet, Styles, Text, joined, missing_sheet
from rushlight_rag.read.formats.sheets.xls.records import Record, Strings, records
from rushlight_rag.read.source import Part, Source

_BEGIN, _END, _PASSWORD, _CODE_PAGE, _DATE_MODE = 0x809, 0x0A, 0x2F, 0x42, 0x22
_FONT, _FORMAT, _STYLE, _SHEET, _SHARED_STRINGS = 0x31, 0x41E, 0xE0, 0x85, 0xFC
_NUMBER, _PACKED, _PACKED_ROW, _SHARED, _LABELS, _TRUTH = 0x203, 0x27E, 0xBD, 0xFD, (0x204, 0xD6), 0x205
_FORMULA, _FORMULA_STRING, _CALCULATOR = 0x06, 0x207, 0x1C1
_STAND_INS = (bytes(8), b"\x03\0\0\0\0\0\xff\xff")  # Zero, and the empty string.
_ROW, _COLUMNS, _MERGES, _FILTER = 0x208, 0x7D, 0xE5, 0x9B
_OBJECT, _OBJECT_TEXT, _NOTE, _CHART_TEXT = 0x5D, 0x1B6, 0x1C, 0x100D
_BOXES_TO_TICK, _TICK_STATES = (0x0B, 0x0C), (0x0A, 0x12)
_EXCEL_97, _MACROS = 0x600, 6


def read_xls(source: Source) -> list[Part]:
    return workbook_parts(Storage.open(source.stream, source.spend), source)


def workbook_parts(storage: Storage, source: Source) -> list[Part]:
    stream = storage.read("Workbook") or storage.read("Book")
    if unsigned(stream) != _BEGIN:
        raise ExtractionError("unsupported", "The workbook is older than Excel 5. Save it as XLSX.")
    workbook = _Workbook(stream)
    parts: list[Part] = []
    for start, name in workbook.visible_sheets.items():
        if unsigned(stream, start) != _BEGIN:
            parts.append(missing_sheet(name))
            continue
        sheet = Sheet(name, source.spend)
        _SheetReader(workbook, sheet).read(records(stream, start))
        parts += sheet.parts()
    if any(name.startswith("mbd") for name in storage.names):
        parts.append(Gap("an embedded object", "Objects in an XLS file are not read. Save it as XLSX."))
    return parts


class _Workbook:
    def __init__(self, stream: bytes) -> None:
        self.encoding = None if unsigned(stream, 4) == _EXCEL_97 else "cp1252"
        self.styles = Styles()
        self.strings: list[Text] = []
        self.visible_sheets: dict[int, str] = {}
        self.was_calculated = False
        for record in records(stream, 0):
            if record.kind == _END:
                break
            self._take(record)

    def _take(self, record: Record) -> None:
        kind, data, styles = record.kind, record.data, self.styles
        if kind == _PASSWORD:
            raise encrypted()
        if kind == _CODE_PAGE and self.encoding:
            self.encoding = code_page(unsigned(data)) or self.encoding
        elif kind == _CALCULATOR:
            self.was_calculated = True
        elif kind == _DATE_MODE:
            styles.from_1904 = bool(data[0])
        elif kind == _FONT:
            styles.fonts += [PLAIN] * (len(styles.fonts) == 4)  # No font has the index 4.
            styles.fonts.append(font_look(data, Strings(record, 14, self.encoding).plain(1)))
        elif kind == _FORMAT:
            code = Strings(record, 2, self.encoding).plain(1 if self.encoding else 2)
            styles.codes[unsigned(data)] = BUILT_IN[14] if unsigned(data) == 14 else code
        elif kind == _STYLE:
            styles.cells.append((unsigned(data, 2), unsigned(data)))
        elif kind == _SHEET and not data[4] & 3 and data[5] != _MACROS:
            self.visible_sheets[unsigned(data, 0, 4)] = Strings(record, 6, self.encoding).plain(1)
        elif kind == _SHARED_STRINGS:
            strings = Strings(record, 8, None)
            while strings.has_more():
                self.strings.append(rich_text(*strings.rich(), styles))


class _SheetReader:
    def __init__(self, workbook: _Workbook, sheet: Sheet) -> None:
        self._workbook, self._sheet = workbook, sheet
        self._awaiting_string: bytes | None = None
        self._object, self._tick = 0, ""
        self._object_texts: dict[int, str] = {}
        self._formulas: list[bytes] = []

    def read(self, substream: Iterator[Record]) -> None:
        depth = 0  # A chart lies within its sheet, between a beginning and an end of its own.
        for record in substream:
            depth += (record.kind == _BEGIN) - (record.kind == _END)
            if not depth:
                break
            if depth == 1:
                self._formulas += [record.data[:14]] * (record.kind == _FORMULA)
                self._cell(record)
                self._layout(record)
            self._drawing(record)
        else:
            self._sheet.drawn.append(Gap("the last rows", "The file is cut short."))
        for text in self._object_texts.values():
            self._sheet.drawn += typed(text)
        # Programs that cannot calculate write the same stand-in for each formula's result.
        if not self._workbook.was_calculated and all(each[6:] in _STAND_INS for each in self._formulas):
            for each in self._formulas:
                self._sheet.put_unsaved_formula(unsigned(each), unsigned(each, 2))

    def _put(self, address: bytes, value: float | Text) -> None:
        row, column, style = struct.unpack_from("<3H", address)
        self._sheet.grid.put(row, column, self._workbook.styles.shown(value, style))

    def _cell(self, record: Record) -> None:
        kind, data, workbook = record.kind, record.data, self._workbook
        if kind == _SHARED:
            self._put(data, workbook.strings[unsigned(data, 6, 4)])
        elif kind == _NUMBER or (kind == _FORMULA and data[12:14] != b"\xff\xff"):
            self._put(data, struct.unpack_from("<d", data, 6)[0])
        elif kind in (_PACKED, _PACKED_ROW):
            row, first = struct.unpack_from("<HH", data)
            cells = struct.iter_unpack("<Hi", data[4 : 4 + (len(data) - 4) // 6 * 6])
            for column, (style, bits) in enumerate(cells, first):
                self._sheet.grid.put(row, column, workbook.styles.shown(packed_number(bits), style))
        elif kind in _LABELS:
            self._put(data, rich_text(*Strings(record, 6, workbook.encoding).rich(), workbook.styles))
        elif kind == _TRUTH:
            self._put(data, truth_or_error(data[6], is_error=bool(data[7])))
        elif kind == _FORMULA and data[6] in (1, 2):
            self._put(data, truth_or_error(data[8], is_error=data[6] == 2))
        elif kind == _FORMULA:
            self._awaiting_string = data
        elif kind == _FORMULA_STRING and self._awaiting_string:
            self._put(self._awaiting_string, [(Strings(record, 0, workbook.encoding).plain(), None)])

    def _layout(self, record: Record) -> None:
        kind, data, sheet = record.kind, record.data, self._sheet
        if kind == _ROW and data[12] & 0x20:
            sheet.hidden_rows.add(unsigned(data))
        elif kind == _COLUMNS and (data[8] & 1 or not unsigned(data, 4)):
            sheet.hide_columns(unsigned(data), unsigned(data, 2) + 1)
        elif kind == _MERGES:
            for top, bottom, left, right in struct.iter_unpack("<4H", data[2 : 2 + 8 * unsigned(data)]):
                sheet.grid.merge(range(top, bottom + 1), range(left, right + 1))
        elif kind == _FILTER:
            sheet.is_filtered = True

    def _drawing(self, record: Record) -> None:
        kind, data, workbook = record.kind, record.data, self._workbook
        if kind == _OBJECT:
            self._object, self._tick = unsigned(data, 6), _tick(data)
        elif kind == _OBJECT_TEXT:
            strings = Strings(record, len(data), None)
            text = strings.characters(unsigned(data, 10))
            runs = strings.take(unsigned(data, 12))
            starts = struct.iter_unpack("<HH4x", runs[: len(runs) // 8 * 8])
            self._object_texts[self._object] = self._tick + joined(rich_text(text, starts, workbook.styles))
        elif kind == _NOTE:
            after = Strings(record, 4 if workbook.encoding else 8, workbook.encoding).plain()
            author, text = (
                ("", after) if workbook.encoding else (after, self._object_texts.pop(unsigned(data, 6), ""))
            )
            self._sheet.put_comment(unsigned(data), unsigned(data, 2), author, typed(text))
        elif kind == _CHART_TEXT:
            self._sheet.drawn += typed(Strings(record, 2, workbook.encoding).plain(1))


def _tick(drawn: bytes) -> str:
    """What goes before the label of a check box or an option button."""
    position, tick = 0, ""
    while unsigned(drawn, 4) in _BOXES_TO_TICK and position < len(drawn):
        if unsigned(drawn, position) in _TICK_STATES:
            tick = f"{check_box(unsigned(drawn, position + 4) == 1)} "
        position += 4 + unsigned(drawn, position + 2)
    return tick
