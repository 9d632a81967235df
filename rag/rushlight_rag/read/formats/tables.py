"""Finds the header in a grid of cells, past the titles and gaps that people put around it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from rushlight_rag.read.document import Block, Heading, Paragraph, Table
from rushlight_rag.read.formats.lines import one_line

_ROWS_SEARCHED = 20
_NUMERAL = re.compile(r"\W{0,2}\d")
_NO_FIGURE = re.compile(r"[-–—?]+|#?n[/.]?a\.?|nan|null|none|unknown|tb[acd]", re.IGNORECASE)


def table_blocks(grid: Iterable[Sequence[str]], page: int | None = None) -> Iterator[Block]:
    return _table([row for cells in grid if (row := _filled_cells(cells))], page, title_level=None)


def sheet_blocks(grid: Iterable[Sequence[str]], title_level: int) -> Iterator[Block]:
    """A sheet may hold several tables. A title becomes a heading, so that every row is found by it."""
    rows: list[dict[int, str]] = []
    for is_filled, group in groupby(map(_filled_cells, grid), bool):
        if is_filled:
            run = list(group)
            if rows and _opens_another_table(rows[-1], run):
                yield from _table(rows, None, title_level)
                rows = []
            rows += run
    yield from _table(rows, None, title_level)


def _opens_another_table(above: dict[int, str], run: Sequence[dict[int, str]]) -> bool:
    """Whether, between rows with figures, a row of words names every column of the next."""
    wide = [row for row in run[:_ROWS_SEARCHED] if len(row) > 1]
    if len(wide) < 2 or len(above) < 2:
        return False
    names, values = wide[:2]
    return (
        _has_figures(above)
        and _has_figures(values)
        and not _has_figures(names)
        and names.keys() >= values.keys()
        and not any(map(_NO_FIGURE.fullmatch, names.values()))
    )


def _has_figures(row: dict[int, str]) -> bool:
    return any(map(_NUMERAL.match, row.values()))


def _table(rows: list[dict[int, str]], page: int | None, title_level: int | None) -> Iterator[Block]:
    if not rows:
        return
    start = _header_index(rows[:_ROWS_SEARCHED])
    if _sits_above_the_names(rows[start : start + 3]):
        if _spans_columns(rows[start], rows[start + 1]):
            rows[start : start + 2] = [_grouped_names(rows[start], rows[start + 1])]
        else:
            start += 1
    for index, row in enumerate(rows[:start]):
        text = " ".join(row.values())
        yield Heading(text, title_level, page) if index == 0 and title_level else Paragraph(text, page)
    rows = rows[start:]
    places = {column: place for place, column in enumerate(sorted({c for row in rows for c in row}))}
    if len(places) == 1:
        yield from (Paragraph(text, page) for row in rows for text in row.values())
        return
    header = tuple(rows[0].get(column, "") for column in places)
    yield Table(header, tuple(_aligned(row, places) for row in rows[1:]), page)


def _filled_cells(cells: Sequence[str]) -> dict[int, str]:
    return {column: text for column, cell in enumerate(cells) if cell and (text := one_line(cell))}


def _header_index(rows: Sequence[dict[int, str]]) -> int:
    fullest = max(rows, key=len)
    for index, row in enumerate(rows):
        lacks_only_the_corner = list(row) == list(fullest)[1:]
        if len(row) > len(fullest) / 2 or lacks_only_the_corner:
            return index
    raise AssertionError("the fullest row always qualifies")


def _sits_above_the_names(rows: Sequence[dict[int, str]]) -> bool:
    """Whether the first row has gaps, the second names every column, and the figures begin in the third."""
    if len(rows) < 3:
        return False
    first, names, values = rows
    return (
        any(column > min(first) and column not in first for column in names)
        and names.keys() >= first.keys() | values.keys()
        and not _has_figures(names)
        and _has_figures(values)
    )


def _spans_columns(groups: dict[int, str], names: dict[int, str]) -> bool:
    """Merged cells leave gaps before or between their labels. A note like `Exported, today` leaves none."""
    return any(column < max(groups) and column not in groups for column in names)


def _grouped_names(groups: dict[int, str], names: dict[int, str]) -> dict[int, str]:
    header, group = {}, ""
    for column, name in names.items():
        group = groups.get(column, group)
        header[column] = f"{group} {name}".strip()
    return header


def _aligned(row: dict[int, str], places: dict[int, int]) -> tuple[str, ...]:
    cells = [""] * (places[max(row)] + 1)
    for column, text in row.items():
        cells[places[column]] = text
    return tuple(cells)
