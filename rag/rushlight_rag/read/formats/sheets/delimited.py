"""Reads text whose cells are parted by commas, semicolons, tabs or bars."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, islice

from rushlight_rag.read.document import Block, ExtractionError
from rushlight_rag.read.formats.encodings import decode
from rushlight_rag.read.formats.sheets.regions import sheet_blocks
from rushlight_rag.read.formats.tables import filled_cells
from rushlight_rag.read.source import Source

_EXCEL_SEPARATOR_LINE = re.compile(r'"?sep=([^\n"])"?[^\w\n]*\n')
_ONE_COLUMN_OF_DECIMALS = re.compile(r"\s*+[^\t\n,;|]++(?:\n++-?[\d.]++(?:,\d++)?(?: ?[€%])?)++\n*")
_COLUMN_NAME = re.compile(r"[^\t]*[^\W\d_]{2}")
_SAMPLE_CHARACTERS = 65_536
_SAMPLE_ROWS = 100


def read_csv(source: Source) -> Iterator[Block]:
    return delimited_blocks(decode(source.stream.read(), source.charset), source)


def delimited_blocks(text: str, source: Source) -> Iterator[Block]:
    text = "\n".join(line.rstrip("\r") for line in text.split("\n")).replace("\r", "\n")
    if declared := _EXCEL_SEPARATOR_LINE.match(text):
        delimiter, text = declared[1], "\n" + text[declared.end() :]
    elif _ONE_COLUMN_OF_DECIMALS.fullmatch(text):
        delimiter = ";"
    else:
        is_tabbed = source.suffix != ".csv" and "\t" in text[:_SAMPLE_CHARACTERS]
        delimiter = "\t" if is_tabbed else max("\t;,|", key=lambda candidate: _fit(text, candidate))
    rows = [filled_cells(row) for row in _rows(text, delimiter, _commonest(_widths(text, delimiter))[0])]
    source.spend(4 * sum(max(row, default=0) for row in rows))
    return sheet_blocks(rows, title_level=1)


def is_tab_separated(text: str) -> bool:
    """Spreadsheets save tab-separated text as .txt. Indented prose and numbered lists must not pass."""
    lines = [line for line in text[:_SAMPLE_CHARACTERS].splitlines()[:_SAMPLE_ROWS] if line.strip()]
    titles = next((index for index, line in enumerate(lines[:4]) if "\t" in line), 0)
    lines = lines[titles : -1 if len(text) > _SAMPLE_CHARACTERS else None]
    tabs = {line.count("\t") for line in lines}
    return (
        len(lines) > (2 if titles else 1)
        and len(tabs) == 1
        and 0 not in tabs
        and bool(_COLUMN_NAME.match(lines[0]))
    )


def _fit(text: str, delimiter: str) -> tuple[int, int]:
    """`csv.Sniffer` is misled by titles and decimal commas. Those commas miss the header between them."""
    runs = (
        list(run)
        for is_parted, run in groupby(_widths(text, delimiter), lambda width: width > 1)
        if is_parted
    )
    return max(((_commonest(run)[1], len(run)) for run in runs), default=(0, 0))


def _widths(text: str, delimiter: str) -> list[int]:
    sample = islice(_rows(text[:_SAMPLE_CHARACTERS], delimiter, None), _SAMPLE_ROWS)
    return [len(row) for row in sample if row != [""]]


def _commonest(widths: list[int]) -> tuple[int, int]:
    """And how many rows have it."""
    return next(iter(Counter(width for width in widths if width > 1).most_common(1)), (1, 0))


def _rows(text: str, delimiter: str, width: int | None) -> Iterator[list[str]]:
    """Quotation marks enclose a cell only if they end where it does. `csv` lets a stray one swallow rows."""
    stop = re.escape(delimiter)
    cell = re.compile(rf' *+"((?:[^"]++|"")*+)" *(?=[{stop}\n])|([^{stop}\n]*)')
    text, position = text + "\n", 0
    while position < len(text):
        start, end = position, text.index("\n", position)
        if text.find('"', start, end) < 0:
            yield text[start:end].split(delimiter)
            position = end + 1
            continue
        row: list[str] = []
        has_stray = False
        while position == start or text[position - 1] != "\n":
            match = cell.match(text, position)
            assert match
            if match[1] is None or (width and _spans_whole_rows(match[1], delimiter, width, len(row))):
                word = match[2] if match[1] is None else re.split(f"[{stop}\n]", match[0], maxsplit=1)[0]
                row.append(word)
                has_stray |= word.lstrip().startswith('"')
                position += len(word) + 1
            else:
                row.append(match[1].replace('""', '"'))
                position = match.end() + 1
        if has_stray and width and 1 < width < len(row):
            line = text.count("\n", 0, start) + 1
            message = f"A quotation mark in the row at line {line} is never closed. Close it, or remove it."
            raise ExtractionError("damaged", message)
        yield row


def _spans_whole_rows(quoted: str, delimiter: str, width: int, cells_before: int) -> bool:
    """Two stray marks, such as inches, can look like one cell. Its lines are then rows of the table."""
    if "\n" not in quoted or width < 2:
        return False
    first, *middle, last = (line.count(delimiter) + 1 for line in quoted.split("\n"))
    are_rows = cells_before + first == width and all(count == width for count in middle)
    return are_rows and (last == width if cells_before == 0 else bool(middle) and last <= width)
