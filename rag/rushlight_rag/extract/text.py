"""Reads plain text and delimited text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, islice

from charset_normalizer import from_bytes

from rushlight_rag.extract.document import Block, ExtractionError, Paragraph
from rushlight_rag.extract.lines import one_line, unwrap
from rushlight_rag.extract.tables import table_blocks

# Given every code page to choose from, the detector takes a short Western text for Cyrillic or Japanese.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_EXCEL_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\r?\n')
_SAMPLE_CHARACTERS = 65_536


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


def read_csv(text: str) -> Iterator[Block]:
    if declared := _EXCEL_SEPARATOR_LINE.match(text):
        delimiter, text = declared[1], text[declared.end() :]
    else:
        delimiter = max("\t;,|", key=lambda candidate: _regularity(text[:_SAMPLE_CHARACTERS], candidate))
    try:
        yield from table_blocks(_rows(text, delimiter), title_level=1)
    except csv.Error as error:
        raise ExtractionError(
            "damaged", f"The table cannot be read: {error}. Look for a quotation mark that is never closed."
        ) from error


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)


def _regularity(sample: str, delimiter: str) -> int:
    """How many rows agree on a width. `csv.Sniffer` is misled by a title line and by decimal commas."""
    widths = Counter(len(row) for row in islice(_rows(sample, delimiter), 100) if len(row) > 1)
    return max(widths.values(), default=0)
