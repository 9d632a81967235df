"""Finds the header in a grid of cells, past the titles and gaps that people put around it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from rushlight_rag.read.document import CELL_SEPARATOR, Block, Heading, Paragraph, Table
from rushlight_rag.read.formats.lines import one_line

Row = dict[int, str]
"""The filled cells, by column and in order."""

ROWS_SEARCHED = 20
_UNIT = re.compile(r"[(\[].{1,12}[)\]]|[$€£¥%°].{0,4}|[A-Z]{3}|[kcmμµ]?[gmlsW]|k?Wh|[hKtV]")
_NUMERAL = re.compile(r"\W{0,3}\d|[A-Z]{3} ?\d")


class FromAbove(str):
    """The text of a merged cell that begins in a row above."""


class FromLeft(str):
    """The text of a merged cell that begins in a column to the left."""


def table_blocks(grid: Iterable[Sequence[str]], page: int | None = None) -> Iterator[Block]:
    return row_blocks(map(filled_cells, grid), page)


def row_blocks(rows: Iterable[Row], page: int | None = None) -> Iterator[Block]:
    return headed_table([row for row in rows if row], page, title_level=None)


def is_figure(text: str) -> bool:
    return bool(_NUMERAL.match(text))


def has_figures(row: Row) -> bool:
    return any(map(is_figure, row.values()))


def headed_table(rows: list[Row], page: int | None, title_level: int | None) -> Iterator[Block]:
    if not rows:
        return
    start = _header_index(rows[:ROWS_SEARCHED])
    while start + 2 < len(rows) and _is_merged_over(*rows[start : start + 3]):
        rows[start : start + 2] = [_stacked_names(rows[start], rows[start + 1])]
    if _sits_above_the_names(rows[start : start + 3]):
        if _spans_columns(rows[start], rows[start + 1]):
            rows[start : start + 2] = [_grouped_names(rows[start], rows[start + 1])]
        else:
            start += 1
    for index, row in enumerate(rows[:start]):
        text = CELL_SEPARATOR.join(cell for cell in row.values() if not isinstance(cell, FromLeft))
        yield (
            Heading(text, title_level, page)
            if index == 0 and title_level and len(row) == 1
            else Paragraph(text, page)
        )
    rows = rows[start:]
    if len(rows) > 2 and _gives_units(*rows[:3]):
        rows[:2] = [rows[0] | {column: f"{rows[0][column]} {unit}" for column, unit in rows[1].items()}]
    places = {column: place for place, column in enumerate(sorted({c for row in rows for c in row}))}
    if len(places) == 1:
        yield from (Paragraph(text, page) for row in rows for text in row.values())
        return
    header = tuple(str(rows[0].get(column, "")) for column in places)
    yield Table(header, tuple(_aligned(row, places) for row in rows[1:]), page)


def filled_cells(cells: Sequence[str]) -> Row:
    return {column: text for column, cell in enumerate(cells) if cell and (text := one_line(cell))}


def _header_index(rows: Sequence[Row]) -> int:
    fullest, *others = sorted(rows, key=len, reverse=True)
    if len(others) > 1 and has_figures(fullest) and len(others[0]) > 1:  # One row may have notes beside it.
        fullest = others[0]
    for index, row in enumerate(rows):
        lacks_only_the_corner = list(row) == list(fullest)[1:]
        if len(row) > len(fullest) / 2 or lacks_only_the_corner:
            return index
    raise AssertionError("the fullest row always qualifies")


def _is_merged_over(groups: Row, names: Row, values: Row) -> bool:
    """Whether merged cells head names: the other columns have one for both rows, or figures come later."""
    spanned = {column for column, text in groups.items() if isinstance(text, FromLeft)}
    spanned |= {column for column, following in pairwise(groups) if following in spanned}
    own = {column for column, text in names.items() if not isinstance(text, FromAbove)}
    are_names = not (own & groups.keys()) - spanned or (not has_figures(names) and has_figures(values))
    return bool(spanned) and spanned <= names.keys() and are_names


def _gives_units(names: Row, units: Row, values: Row) -> bool:
    """A line such as `kg, $` below the names must go with them into every chunk."""
    return min(names) not in units and all(
        column in names and _UNIT.fullmatch(text) and is_figure(values.get(column, ""))
        for column, text in units.items()
    )


def _stacked_names(groups: Row, names: Row) -> Row:
    header = {}
    for column in sorted(groups.keys() | names.keys()):
        group, name = groups.get(column, ""), names.get(column, "")
        text = group if name == group else f"{group} {name}".strip()
        header[column] = FromLeft(text) if isinstance(name, FromLeft) and name != group else str(text)
    return header


def _sits_above_the_names(rows: Sequence[Row]) -> bool:
    """Whether the first row has gaps, the second names every column, and the figures begin in the third."""
    if len(rows) < 3:
        return False
    first, names, values = rows
    return (
        any(column > min(first) and column not in first for column in names)
        and names.keys() >= first.keys() | values.keys()
        and not has_figures(names)
        and has_figures(values)
    )


def _spans_columns(groups: Row, names: Row) -> bool:
    """Merged cells leave gaps before or between their labels. A note like `Exported, today` leaves none."""
    return any(column < max(groups) and column not in groups for column in names)


def _grouped_names(groups: Row, names: Row) -> Row:
    header, group = {}, ""
    for column, name in names.items():
        group = groups.get(column, group)
        header[column] = f"{group} {name}".strip()
    return header


def _aligned(row: Row, places: dict[int, int]) -> tuple[str, ...]:
    cells = [""] * (places[max(row)] + 1)
    is_label = False
    for column, text in row.items():
        # A value holds for each column that it spans. A label such as "Total" is said once.
        is_label = places[column] == 0 or (is_label and isinstance(text, FromLeft))
        cells[places[column]] = "" if is_label and isinstance(text, FromLeft) else str(text)
    return tuple(cells)
