"""Tells apart the tables that share a sheet."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from statistics import fmean

from rushlight_rag.read.document import Block
from rushlight_rag.read.formats.tables import ROWS_SEARCHED, Row, has_figures, headed_table, is_figure

_NO_FIGURE = re.compile(
    r"[-–—?]+|#?n[/.]?a\.?|nan|null|none|unknown|tb[acd]|\[no saved value\]", re.IGNORECASE
)
_YEAR = re.compile(r"(?:19|20)\d\d")
_WIDEST_COLUMN = 20


def sheet_blocks(rows: list[Row], title_level: int) -> Iterator[Block]:
    """A sheet may hold several tables. A title becomes a heading, so that every row is found by it."""
    for strip in _side_by_side(rows):
        for band in _one_above_another(strip):
            for table in _side_by_side(band):
                yield from headed_table([row for row in table if row], None, title_level)


def _one_above_another(grid: list[Row]) -> Iterator[list[Row]]:
    rows: list[Row] = []
    for is_filled, group in groupby(grid, bool):
        if is_filled:
            run = list(group)
            if rows and (_opens_another_table(rows[-1], run) or _leaves_the_columns(rows, run)):
                yield rows
                rows = []
            rows += run
    yield rows


def _side_by_side(rows: list[Row]) -> list[list[Row]]:
    """Parts tables at empty columns."""
    columns = sorted({column for row in rows if len(row) > 1 for column in row})
    runs = [[c for _, c in run] for _, run in groupby(enumerate(columns), lambda pair: pair[1] - pair[0])]
    if len(runs) < 2:
        return [rows]
    cells_of: dict[int, dict[int, str]] = {column: {} for column in columns}
    for number, row in enumerate(rows):
        for column, text in row.items() if len(row) > 1 else ():
            cells_of[column][number] = text
    edges = [right[0] for left, right in pairwise(runs) if _stands_alone(left, right, cells_of)]
    tables: list[list[Row]] = [[] for _ in range(len(edges) + 1)]
    last_rows = [-1] * len(tables)
    for number, row in enumerate(rows):
        for index, cells in groupby(row.items(), lambda cell: bisect_right(edges, cell[0])):
            tables[index] += [{}] * (last_rows[index] < number - 1) + [dict(cells)]
            last_rows[index] = number
    return tables


def _stands_alone(left: list[int], right: list[int], cells_of: dict[int, dict[int, str]]) -> bool:
    """Figures past one empty column still belong to the labels on their left."""
    if min(len(left), len(right)) < 2 or len(cells_of[right[0]]) < 2:
        return False
    (name, *own), before = cells_of[right[0]].values(), list(cells_of[left[-1]].values())
    last_row = max(max(cells_of[column]) for column in left)
    if name == next(iter(cells_of[left[0]].values())) or max(cells_of[right[0]]) > last_row + 1:
        return True
    is_close_and_full = right[0] - left[-1] == 2 and all(len(cells_of[c]) > len(own) for c in right)
    if fmean(map(len, before)) > _WIDEST_COLUMN and not is_close_and_full:  # It runs on over the gap.
        return False
    if _starts_lower(left, right, cells_of) or _counts_years(own):
        return True
    words = sum(not (is_figure(text) or _NO_FIGURE.fullmatch(text)) for text in own)
    return words > len(own) / 2 or (right[0] - left[-1] > 2 and is_figure(before[-1]))


def _starts_lower(left: list[int], right: list[int], cells_of: dict[int, dict[int, str]]) -> bool:
    """Whether the names on the right stand beside the left's figures, and above figures of their own."""
    top = min(cells_of[right[0]])
    names, below, beside = (
        {column: cells_of[column].get(row, "") for column in side}
        for row, side in ((top, right), (top + 1, right), (top, left))
    )
    is_full = all(names.values()) and all(below.values())
    return is_full and not has_figures(names) and has_figures(below) and has_figures(beside)


def _counts_years(cells: list[str]) -> bool:
    if not all(map(_YEAR.fullmatch, cells)):
        return False
    return {int(later) - int(earlier) for earlier, later in pairwise(cells)} in ({1}, {-1})


def _leaves_the_columns(above: list[Row], run: list[Row]) -> bool:
    """Whether a table of words follows one of another width, under a full header of its own."""
    if len(above) < 2 or len(run) < 2:
        return False
    last, names = above[-1].keys(), run[0].keys()
    return (
        min(len(last), len(names)) > 1
        and last == above[-2].keys()
        and names == run[1].keys()
        and not any(names <= row.keys() for row in above[:ROWS_SEARCHED])
        and not has_figures(run[0])
    )


def _opens_another_table(above: Row, run: Sequence[Row]) -> bool:
    """Whether, between rows with figures, a row of words names every column of the next."""
    wide = [row for row in run[:ROWS_SEARCHED] if len(row) > 1]
    if len(wide) < 2 or len(above) < 2:
        return False
    names, values = wide[:2]
    return (
        has_figures(above)
        and has_figures(values)
        and not has_figures(names)
        and names.keys() >= values.keys()
        and not any(map(_NO_FIGURE.fullmatch, names.values()))
    )
