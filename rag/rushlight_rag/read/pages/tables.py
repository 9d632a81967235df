"""Gives a table its header: its own, one of two levels, or that of the page before."""

from collections.abc import Sequence
from itertools import pairwise

from rushlight_rag.read.document import Table
from rushlight_rag.read.pages.drafts import Grid
from rushlight_rag.read.pages.hyphens import Hyphens
from rushlight_rag.read.pages.phrases import is_figure


def table_of(grid: Grid, hyphens: Hyphens, above: tuple[Grid, Table] | None) -> Table:
    """`above` is the table before, if nothing of note stands between them."""
    rows = [tuple(hyphens.join(cell)[0] if cell else "" for cell in row) for row in grid.rows]
    if above and (places := _places_in(above[0], grid)) and not _has_own_header(grid, rows, above[1]):
        header = above[1].header
        if len(places) < len(header):
            rows = [
                tuple(dict(zip(places, row, strict=True)).get(n, "") for n in range(len(header)))
                for row in rows
            ]
            grid.columns = above[0].columns
        return Table(header, tuple(rows), grid.page, (None, *grid.boxes), grid.ocr)
    boxes = grid.boxes
    if len(rows) > 2 and _groups_the_next(rows[0], rows[1]):
        names = tuple(" ".join(dict.fromkeys(filter(None, pair))) for pair in zip(*rows[:2], strict=True))
        rows, boxes = [names, *rows[2:]], [(*boxes[0][:3], boxes[1][3]), *boxes[2:]]
    return Table(rows[0], tuple(rows[1:]), grid.page, tuple(boxes), grid.ocr)


def _places_in(above: Grid, grid: Grid) -> list[int] | None:
    """Which column of the page before each column continues. One may be empty on this page."""
    if grid.page != above.page + 1:
        return None
    # Facing pages have different margins.
    for shift in (0, above.columns[0][0] - grid.columns[0][0]):
        places = [
            [
                n
                for n, (start, end) in enumerate(above.columns)
                if min(end, right + shift) - max(start, left + shift) > 2
            ]
            for left, right in grid.columns
        ]
        if all(len(place) == 1 for place in places) and len({place[0] for place in places}) == len(places):
            return [place[0] for place in places]
    return None


def _has_own_header(grid: Grid, rows: Sequence[Sequence[str]], above: Table) -> bool:
    first = rows[0]
    if grid.has_bold_header or all(cell in name for cell, name in zip(first, above.header, strict=False)):
        return True
    return not any(map(is_figure, first)) and any(is_figure(cell) for row in rows[1:2] for cell in row)


def _groups_the_next(first: Sequence[str], second: Sequence[str]) -> bool:
    """A merged cell stands in each of its columns."""
    spans = any(name and name == after for name, after in pairwise(first))
    return spans and sum(is_figure(cell) and not (cell.isdigit() and len(cell) == 4) for cell in second) == 0
