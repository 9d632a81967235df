"""Reads an OpenDocument spreadsheet, which saves each cell's text as it was shown."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from rushlight_rag.read.formats.containers.xml import integer
from rushlight_rag.read.formats.model.runs import PLAIN
from rushlight_rag.read.formats.model.story import flat_text
from rushlight_rag.read.formats.odf.package import Package
from rushlight_rag.read.formats.odf.text import TextReader
from rushlight_rag.read.formats.odf.values import shown_value
from rushlight_rag.read.formats.sheets.sheet import NO_SAVED_VALUE, WIDEST_SHEET, Sheet
from rushlight_rag.read.source import Part, Source

_PARTS = {"table-row", "table-column", "shapes", "forms", "tracked-changes", "dde-links"}


def read_ods(source: Source) -> Iterator[Part]:
    package = Package(source)
    text, reader = TextReader(package), None
    for element in package.body(_PARTS, opening=("table",)):
        if element.tag == "table":
            yield from reader.sheet.parts() if reader else ()
            is_shown = package.styles.properties("table", element.get("style-name")).get("display") != "false"
            reader = _SheetReader(text, Sheet(element.get("name", ""), source.spend)) if is_shown else None
        elif reader and element.tag == "table-row":
            reader.add_row(element)
        elif reader and element.tag == "table-column":
            reader.add_column(element)
        elif reader and element.tag in ("shapes", "forms"):
            reader.sheet.drawn += text.story([element])
    yield from reader.sheet.parts() if reader else ()


class _SheetReader:
    def __init__(self, text: TextReader, sheet: Sheet) -> None:
        self.sheet = sheet
        self._text = text
        self._row = 0
        self._column_styles: list[str | None] = []

    def add_column(self, column: Element) -> None:
        start = len(self._column_styles)
        count = min(integer(column.get("number-columns-repeated"), 1), WIDEST_SHEET - start)
        self._text.package.source.spend(max(count, 0))
        self._column_styles += [column.get("default-cell-style-name")] * count
        if column.get("visibility", "visible") != "visible":
            self.sheet.hide_columns(start, start + count)

    def add_row(self, row: Element) -> None:
        rows = range(self._row, self._row + max(integer(row.get("number-rows-repeated"), 1), 1))
        self._row = rows.stop
        if (visibility := row.get("visibility", "visible")) != "visible":
            rows = rows[:1]  # Enough to start a merged cell that ends in view.
            self.sheet.hidden_rows.add(rows.start)
            self.sheet.is_filtered |= visibility == "filter"
        column = 0
        for cell in row:
            columns = range(column, column + max(integer(cell.get("number-columns-repeated"), 1), 1))
            column = columns.stop
            if cell.tag == "table-cell" and (
                len(cell) or "value-type" in cell.attrib or "formula" in cell.attrib
            ):
                self._add_cell(cell, rows, columns, row.get("default-cell-style-name"))

    def _add_cell(self, cell: Element, rows: range, columns: range, row_style: str | None) -> None:
        sheet, top, left = self.sheet, rows.start, columns.start
        text = self._shown(cell, row_style or next(iter(self._column_styles[left : left + 1]), None))
        if text is None:
            sheet.put_unsaved_formula(top, left)
        if text != "":
            sheet.grid.fill(rows, columns, text or NO_SAVED_VALUE)
        if "number-columns-spanned" in cell.attrib or "number-rows-spanned" in cell.attrib:
            width, height = (integer(cell.get(f"number-{way}-spanned"), 1) for way in ("columns", "rows"))
            sheet.grid.merge(range(top, top + height), range(left, left + width))
        for child in cell:
            if child.tag == "annotation":
                sheet.put_comment(top, left, child.findtext("creator", ""), self._text.story(child))
            elif child.tag != "p":
                sheet.drawn += self._text.story([child])

    def _shown(self, cell: Element, default_style: str | None) -> str | None:
        """None for a formula with no saved value."""
        styles, name = self._text.package.styles, cell.get("style-name", default_style)
        lines, look = cell.findall("p"), styles.look(PLAIN, "table-cell", name)
        if not lines:
            value = shown_value(cell, styles.data_style("table-cell", name))
            if value is None:
                return None if "formula" in cell.attrib else ""
            return value if look.is_current else ""
        if look == PLAIN and len(lines) == 1 and not len(lines[0]):
            return lines[0].text or ""
        return flat_text(self._text.story(lines, look))
