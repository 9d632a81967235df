"""Reads plain text and delimited text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, islice
from typing import TYPE_CHECKING

from charset_normalizer import from_bytes

from rushlight_rag.read.document import Block, ExtractionError, Paragraph
from rushlight_rag.read.formats.lines import one_line, unwrap
from rushlight_rag.read.formats.tables import sheet_blocks
from rushlight_rag.read.source import Source

if TYPE_CHECKING:
    from _csv import Reader

# Given every code page to choose from, the detector takes a short Western text for Cyrillic or Japanese.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_EXCEL_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\r?\n')
_SAMPLE_CHARACTERS = 65_536
_COLUMN_NAME = re.compile(r"[^\t]*[^\W\d_]{2}")
_END = "\x00"  # No decoded text holds it.
_LONGEST_CELL = 2**31 - 1


def decode(data: bytes) -> str:
    match = from_bytes(data, cp_isolation=_ENCODINGS).best()
    if match is None or "\x00" in str(match):
        raise ExtractionError(
            "unsupported",
            "The file is not PDF, DOCX, PPTX, XLSX or EPUB, and as text it has NUL bytes or an unknown "
            "encoding. Save it as one of those, or as UTF-8 text.",
        )
    return str(match)


def read_text(text: str) -> Iterator[Block]:
    for filled, lines in groupby(map(one_line, text.splitlines()), bool):
        if filled:
            yield from map(Paragraph, unwrap(list(lines)))


def read_plain(source: Source) -> Iterator[Block]:
    text = decode(source.stream.read())
    return _delimited(text) if source.suffix == ".txt" and is_tab_separated(text) else read_text(text)


def read_csv(source: Source) -> Iterator[Block]:
    return _delimited(decode(source.stream.read()))


def _delimited(text: str) -> Iterator[Block]:
    if declared := _EXCEL_SEPARATOR_LINE.match(text):
        delimiter, text = declared[1], text[declared.end() :]
    else:
        delimiter = max("\t;,|", key=lambda candidate: _regularity(text[:_SAMPLE_CHARACTERS], candidate))
    yield from sheet_blocks(_closed_rows(text, delimiter, first_line=2 if declared else 1), title_level=1)


def is_tab_separated(text: str) -> bool:
    """Spreadsheets save tab-separated text as .txt. Indented prose and numbered lists must not pass."""
    if not _COLUMN_NAME.match(text, 0, _SAMPLE_CHARACTERS):
        return False
    tabs = [line.count("\t") for line in text.splitlines() if line.strip()]
    return len(tabs) > 1 and min(tabs) == max(tabs) > 0


def _closed_rows(text: str, delimiter: str, first_line: int) -> Iterator[list[str]]:
    """An open quotation swallows the rest of the file. `strict` would tell, but refuses `"Best" tea` too."""
    line, reader = first_line, _rows(f"{text}\n{_END}", delimiter)
    for row in reader:
        if row == [_END]:
            return
        if row and row[-1].endswith(_END):
            message = f"A quotation mark in the row at line {line} is never closed. Close it, or remove it."
            raise ExtractionError("damaged", message)
        line = first_line + reader.line_num
        yield row


def _rows(text: str, delimiter: str) -> "Reader":
    csv.field_size_limit(_LONGEST_CELL)
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)


def _regularity(sample: str, delimiter: str) -> int:
    """How many rows agree on a width. `csv.Sniffer` is misled by a title line and by decimal commas."""
    widths = Counter(len(row) for row in islice(_rows(sample, delimiter), 100) if len(row) > 1)
    return max(widths.values(), default=0)
