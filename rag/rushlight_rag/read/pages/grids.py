"""Finds tables that are drawn with lines."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from rushlight_rag.read.pages.model import Rect, Rule, Word
from rushlight_rag.read.pages.phrases import Phrase, is_figure, joined, lines_of, phrases_of
from rushlight_rag.read.pages.rows import Cell, Row, Sheet, rows_of

_TOUCH = 2.5
_MOST_RULES = 1000
"""In one direction. More are a drawing's."""


@dataclass(frozen=True, slots=True)
class _Grid:
    xs: list[float]
    ys: list[float]
    across: list[list[Rule]]
    down: list[list[Rule]]
    """The rules at each of `ys`, and of `xs`."""

    def corner(self, row: int, column: int) -> tuple[int, int]:
        """The first place of the merged cell that this place is part of."""
        while column and not _covers(self.down[column], self.ys[row], self.ys[row + 1]):
            column -= 1
        while row and not _covers(self.across[row], self.xs[column], self.xs[column + 1]):
            row -= 1
        return row, column


def merged(rules: Sequence[Rule]) -> list[Rule]:
    """Many programs draw a line a cell at a time."""
    whole: list[Rule] = []
    for level in _levels(rules):
        first = len(whole)
        for rule in sorted(level, key=lambda rule: rule.start):
            if len(whole) > first and rule.start <= whole[-1].end + _TOUCH:
                whole[-1] = whole[-1]._replace(end=max(rule.end, whole[-1].end))
            else:
                whole.append(rule)
    return whole


def ruled_tables(words: list[Word], across: list[Rule], down: list[Rule]) -> tuple[list[Sheet], list[Word]]:
    """The tables, and the words outside them. The rules are `merged`."""
    sheets = []
    for grid in sorted(_grids(across, down), key=lambda grid: grid.ys[-1] - grid.ys[0]):
        left, right, top, bottom = grid.xs[0], grid.xs[-1], grid.ys[0], grid.ys[-1]
        inside: list[Word] = []
        outside: list[Word] = []
        for word in words:
            within = (
                top < word.base - 0.3 * word.size < bottom and left < (word.left + word.right) / 2 < right
            )
            (inside if within else outside).append(word)
        if inside and (sheet := _sheet(grid, inside)):
            sheets.append(sheet)
            words = outside
    return sheets, words


def _levels(rules: Sequence[Rule]) -> list[list[Rule]]:
    levels: list[list[Rule]] = []
    for rule in sorted(rules):
        if not levels or rule.at - levels[-1][0].at > _TOUCH:
            levels.append([])
        levels[-1].append(rule)
    return levels


def _covers(rules: Sequence[Rule], start: float, end: float) -> bool:
    return any(rule.start < (start + end) / 2 < rule.end for rule in rules)


def _grids(across: list[Rule], down: list[Rule]) -> Iterator[_Grid]:
    if not (1 < len(across) <= _MOST_RULES and 0 < len(down) <= _MOST_RULES):
        return
    (y, x0, x1), (x, y0, y1) = np.array(across).T[:, :, None], np.array(down).T[:, None, :]
    meets = (x0 - _TOUCH <= x) & (x <= x1 + _TOUCH) & (y0 - _TOUCH <= y) & (y <= y1 + _TOUCH)
    unseen = meets.any(axis=0)
    while unseen.any():
        uprights = np.arange(len(down)) == unseen.argmax()
        while ((more := meets[(flats := meets[:, uprights].any(axis=1))].any(axis=0)) != uprights).any():
            uprights = more
        unseen &= ~uprights
        own_across, own_down = (
            [across[i] for i in flats.nonzero()[0]],
            [down[i] for i in uprights.nonzero()[0]],
        )
        rows, columns = _with_edges(own_across, own_down), _with_edges(own_down, own_across)
        if len(columns) > 2 and len(rows) > 1:
            yield _Grid([c[0].at for c in columns], [r[0].at for r in rows], rows, columns)


def _with_edges(rules: list[Rule], crossing: list[Rule]) -> list[list[Rule]]:
    """A table may be open at its sides, where the crossing lines simply end."""
    ends = min(rule.start for rule in crossing), max(rule.end for rule in crossing)
    return _levels([*rules, *(Rule(at, 0, 0) for at in ends)])


def _sheet(grid: _Grid, words: list[Word]) -> Sheet | None:
    height, width = len(grid.ys) - 1, len(grid.xs) - 1
    if height * width > 20 * len(words) + 200:
        return None
    corners = [[grid.corner(row, column) for column in range(width)] for row in range(height)]
    held: dict[tuple[int, int], list[Word]] = defaultdict(list)
    for word in words:
        row, column = (
            bisect(grid.ys, word.base - 0.3 * word.size),
            bisect(grid.xs, (word.left + word.right) / 2),
        )
        held[corners[row - 1][column - 1]].append(word)
    cells = {place: [joined(line) for line in lines_of(phrases_of(own))] for place, own in held.items()}
    used = sorted({column for _, column in cells})
    bands = sorted({row for row, _ in cells})
    if len(used) < 2 or (len(bands) < 3 and _is_a_layout(list(cells.values()))):
        return None
    rows: list[Row] = []
    for row in bands:
        # A cell that spans rows speaks for each. One that spans columns does so only in a header.
        spans = [corners[row][column] for column in used]
        is_header = not rows and len(bands) > 2 and len({place for place in spans if place in cells}) > 1
        band = [
            cells.get(place, []) if is_header or place[1] == column else []
            for place, column in zip(spans, used, strict=True)
        ]
        own = Rect(grid.xs[0], grid.ys[row], grid.xs[-1], grid.ys[row + 1])
        is_plain = all(place[0] == row for place in spans)
        rows += _band_rows(band) if is_plain and _holds_rows(band, len(bands)) else [Row(band, own)]
    if not any(sum(map(bool, row.cells)) > 1 for row in rows):
        return None
    edges = list(pairwise(grid.xs))
    return Sheet(rows, [edges[column] for column in used])


def _is_a_layout(cells: list[Cell]) -> bool:
    """Boxes around columns of prose are no table."""
    return all(len(cell) > 5 and sum(len(line.words) for line in cell) > 5 * len(cell) for cell in cells)


def _holds_rows(band: list[Cell], bands: int) -> bool:
    """Statements often rule their columns, and not their rows."""
    listed = [cell for cell in band if len(cell) > 1]
    if len(listed) < 2:
        return False
    if any(all(is_figure(line.text) for line in cell) for cell in listed):
        return bands <= 4 or len(band[0]) == max(map(len, band))
    lengths = {len(cell) for cell in band}
    return bands <= 2 and len(lengths) == 1 and len(band[0]) > 2


def _band_rows(band: list[Cell]) -> list[Row]:
    placed = sorted(((line, n) for n, cell in enumerate(band) for line in cell), key=lambda p: p[0].base)
    lines: list[dict[int, Phrase]] = []
    base = -np.inf
    for line, column in placed:
        if line.base - base > 0.4 * line.size or column in lines[-1]:
            lines.append({})
            base = line.base
        lines[-1][column] = line
    return rows_of(lines, len(band), [])
