"""A table's row as a small model can read it: each value beside its column's name."""

from collections.abc import Callable, Sequence, Set
from itertools import zip_longest
from typing import NamedTuple

from rushlight_rag.read.document import CELL_SEPARATOR

_EMPTY = ("", "-")
_MOST_CELLS_TOLD_APART = 4  # By a small model.


class Cell(NamedTuple):
    column: str
    """Empty where the header gives no name."""
    value: str


def named_cells(header: str, row: str) -> list[Cell]:
    names, values = ([cell.strip() for cell in line.split(CELL_SEPARATOR)] for line in (header, row))
    # With a separator inside a value, the names would shift.
    pairs = zip_longest(names if len(values) <= len(names) else [], values, fillvalue="")
    return [Cell("" if name in _EMPTY else name, value) for name, value in pairs]


def spell_out(cells: Sequence[Cell], section: str = "") -> str:
    row = "; ".join(
        f"{column}: {value}" if column else value for column, value in cells if value not in _EMPTY
    )
    return f"{section.rstrip(':')}: {row}" if section else row


def as_asked(cells: Sequence[Cell], asked: Set[str], terms: Callable[[str], Set[str]]) -> list[Cell]:
    """Two columns are often a form, whose first row only looks like a header."""
    if (
        len(cells) == 2
        and all(cell.value for cell in cells)
        and not any(asked & terms(cell.column) for cell in cells)
    ):
        return [Cell(cells[0].value, cells[1].value)]
    in_periods = _in_periods(cells, asked, terms)
    return _in_named_columns(cells, asked, terms) if in_periods == list(cells) else in_periods


def without_earlier_columns(
    cells: Sequence[Cell], asked: Set[str], earlier: Set[str], terms: Callable[[str], Set[str]]
) -> list[Cell]:
    """A follow-up names another column. Shown the last answer's too, a small model gives that again."""
    label, *rest = cells
    if not any(asked & terms(cell.column) for cell in rest):
        return list(cells)
    return [label, *(cell for cell in rest if asked & terms(cell.column) or not earlier & terms(cell.column))]


def _in_named_columns(cells: Sequence[Cell], asked: Set[str], terms: Callable[[str], Set[str]]) -> list[Cell]:
    """Of a wide row: what it is known by, and the columns that have the most of the question."""
    if len(cells) <= _MOST_CELLS_TOLD_APART:
        return list(cells)
    given = {cell for cell in cells if asked & terms(cell.value)}
    # In "the Porto office", "office" only says which row is meant.
    spent = {term for cell in given for term in terms(cell.column)}
    hits = {cell: asked & terms(cell.column) for cell in cells[1:] if cell not in given}
    named = {
        cell for cell, own in hits.items() if own - spent and not any(own < other for other in hits.values())
    }
    kept = {cells[0], *given, *named} if any(cell.value not in _EMPTY for cell in named) else set(cells)
    return [_even_if_empty(cell) if cell in named else cell for cell in cells if cell in kept]


def _in_periods(cells: Sequence[Cell], asked: Set[str], terms: Callable[[str], Set[str]]) -> list[Cell]:
    """Of columns that differ by a year or another number, only those that the question names, if any."""
    numbers = {cell: {term for term in terms(cell.column) if term.isdigit()} for cell in cells[1:]}
    periods = {cell: own for cell, own in numbers.items() if own}
    shared = set.intersection(*periods.values()) if periods else set()
    named = {cell for cell, own in periods.items() if (own - shared) & asked}
    if not named:
        return list(cells)
    return [
        _even_if_empty(cell) if cell in named else cell
        for cell in cells
        if cell in named or cell not in periods
    ]


def _even_if_empty(cell: Cell) -> Cell:
    """An empty cell that is asked for is shown, so that no other passes for it."""
    return Cell(cell.column, "(empty)") if cell.value in _EMPTY else cell
