"""Writes one table of texts and numbers in each format, from the formats' own specifications."""

import io
import struct

import openpyxl

from tests.support.office import compound, odf, package, sheet_xlsx, word


def _csv(rows):
    return "\r\n".join(",".join(map(str, row)) for row in rows).encode()


def _marked_up(rows, row_tag, cell):
    return "".join(f"<{row_tag}>{''.join(map(cell, row))}</{row_tag}>" for row in rows)


def _html(rows):
    return f"<table>{_marked_up(rows, 'tr', '<td>{}</td>'.format)}</table>".encode()


def _docx(rows):
    return word(f"<tbl>{_marked_up(rows, 'tr', '<tc><p><r><t>{}</t></r></p></tc>'.format)}</tbl>")


def _xlsx(rows):
    def cell(value):
        return (
            f'<c t="inlineStr"><is><t>{value}</t></is></c>'
            if isinstance(value, str)
            else f"<c><v>{value}</v></c>"
        )

    return sheet_xlsx(_marked_up(rows, "row", cell))


def _open_table(rows):
    body = _marked_up(rows, "table-row", "<table-cell><p>{}</p></table-cell>".format)
    return f'<table name="Stock">{body}</table>'


def _rtf(rows):
    shape = r"\trowd" + "".join(rf"\cellx{1000 * n + 1000}" for n in range(len(rows[0])))
    cell = r"\intbl {}\cell ".format
    return (r"{\rtf1 " + "".join(shape + "".join(map(cell, row)) + r"\row " for row in rows) + "}").encode()


def biff(kind, data=b""):
    return struct.pack("<HH", kind, len(data)) + data


def xls(*sheets, definitions=b""):
    """Each sheet is its records."""
    begin, end = biff(0x809, struct.pack("<HH12x", 0x600, 5)), biff(0x0A)
    position, listing, bodies = len(begin + definitions + end) + 13 * len(sheets), b"", b""
    for index, sheet in enumerate(sheets):
        listing += biff(0x85, struct.pack("<IHBBB", position + len(bodies), 0, 1, 0, ord("A") + index))
        bodies += begin + sheet + end
    return compound({"Workbook": begin + definitions + listing + end + bodies})


def _xls(rows):
    def cell(row, column, value):
        if isinstance(value, str):
            return biff(0x204, struct.pack("<4HB", row, column, 0, len(value), 0) + value.encode("latin-1"))
        return biff(0x203, struct.pack("<3Hd", row, column, 0, value))

    pages = [
        [rows[0], *rows[start : start + 50_000]] for start in range(1, len(rows), 50_000)
    ]  # XLS ends at 65,536.
    return xls(
        *(b"".join(cell(r, c, v) for r, row in enumerate(page) for c, v in enumerate(row)) for page in pages)
    )


def brt(kind, data=b""):
    def varying(number):
        return bytes([number]) if number < 128 else bytes([number & 127 | 128, number >> 7])

    return varying(kind) + varying(len(data)) + data


def wide(text):
    return struct.pack("<I", len(text)) + text.encode("utf-16-le")


def xlsb(sheet, **related):
    workbook = brt(156, struct.pack("<II", 0, 1) + wide("worksheet") + wide("Stock"))
    workbook += brt(156, struct.pack("<II", 1, 2) + wide("worksheet") + wide("Hidden"))
    return package("xl/workbook.bin", workbook, worksheet=sheet, **related)


def _xlsb(rows):
    def cell(column, value):
        kind, data = (6, wide(value)) if isinstance(value, str) else (5, struct.pack("<d", value))
        return brt(kind, struct.pack("<II", column, 0) + data)

    lines = (
        brt(0, struct.pack("<I13x", n)) + b"".join(map(cell, range(len(row)), row))
        for n, row in enumerate(rows)
    )
    return xlsb(b"".join(lines))


WRITERS = {
    "csv": _csv,
    "xlsx": _xlsx,
    "xlsb": _xlsb,
    "xls": _xls,
    "ods": lambda rows: odf("spreadsheet", _open_table(rows)),
    "odt": lambda rows: odf("text", _open_table(rows)),
    "docx": _docx,
    "rtf": _rtf,
    "html": _html,
}


def workbook(sheets):
    """An XLSX file of `{name: rows}`."""
    book, saved = openpyxl.Workbook(write_only=True), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()
