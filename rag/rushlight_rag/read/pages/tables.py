"""Gives a table its header: its own, one of two levels, or that of the page before."""

import re
from collections.abc import Sequence
from itertools import pairwise

from rushlight_rag.layout import Region
from rushlight_rag.read.document import CELL_SEPARATOR, Paragraph, Table
from rushlight_rag.read.pages.drafts import Grid
from rushlight_rag.read.pages.hyphens import Hyphens
from rushlight_rag.read.pages.phrases import YEAR, is_figure

_DIGITS = re.compile(r"\d(?:[\d,' ]*\d)?")


def table_of(grid: Grid, hyphens: Hyphens, above: tuple[Grid, Table] | None) -> Table | Paragraph:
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
    if _has_no_header(grid, rows):
        return _as_lines(grid, rows)
    boxes = grid.boxes
    if len(rows) > 2 and _groups_the_next(rows[0], rows[1]):
        names = tuple(" ".join(dict.fromkeys(filter(None, pair))) for pair in zip(*rows[:2], strict=True))
        rows, boxes = [names, *rows[2:]], [(*boxes[0][:3], boxes[1][3]), *boxes[2:]]
    return Table(rows[0], tuple(rows[1:]), grid.page, tuple(boxes), grid.ocr)


def _has_no_header(grid: Grid, rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first row has figures like those below. Years, and sizes in a series, name columns."""
    figures = {n: cell for n, cell in enumerate(rows[0]) if is_figure(cell)}
    if grid.has_bold_header or not figures or not rows[0][0] or any(map(YEAR.fullmatch, figures.values())):
        return False
    series = [int(cell) for cell in figures.values() if cell.isdecimal()]
    if len(series) > 2 and all(a < b for a, b in pairwise(series)):
        return False
    return all(
        any(_DIGITS.sub("0", row[n]) == _DIGITS.sub("0", cell) for row in rows[1:6])
        for n, cell in figures.items()
    )


def _as_lines(grid: Grid, rows: Sequence[Sequence[str]]) -> Paragraph:
    """As a header, the first row would be quoted with every other."""
    lines, regions, start = [CELL_SEPARATOR.join(row).strip() for row in rows], [], 0
    for line, box in zip(lines, grid.boxes, strict=True):
        regions.append(Region(start, start + len(line), grid.page, box))
        start += len(line) + 1
    return Paragraph("\n".join(lines), grid.page, tuple(regions), grid.ocr)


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
