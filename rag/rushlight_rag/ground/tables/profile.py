"""The summary of a file that is all tables: what each column holds, over every row."""

from collections import Counter
from collections.abc import Sequence

from rushlight_rag.ground.computed import Statement
from rushlight_rag.ground.pieces import Piece
from rushlight_rag.ground.tables.caveats import assumption, caveats
from rushlight_rag.ground.tables.columns import Column, is_blank
from rushlight_rag.ground.tables.figures import figures_of
from rushlight_rag.ground.tables.grids import share_of_tables
from rushlight_rag.ground.tables.plan import Plan
from rushlight_rag.ground.tables.records import read_tables
from rushlight_rag.ground.tables.table import Table
from rushlight_rag.ground.tables.working import shortened
from rushlight_rag.ground.wording import counted, listed
from rushlight_rag.passage import Passage

_LEAST_SHARE = 0.9
_MOST_TABLES = 12
_MOST_COLUMNS = 30
_MOST_VALUES = 5


def profile(passages: Sequence[Passage], name: str, caveat: str) -> list[Statement]:
    """Empty for any other file."""
    tables = read_tables(passages) if share_of_tables(passages) >= _LEAST_SHARE else []
    statements = [_described(table, name, is_alone=len(tables) == 1) for table in tables[:_MOST_TABLES]]
    rest = len(tables) - len(statements)
    closing = (f"Not described: {counted(rest, 'more table')}. " * bool(rest) + caveat).strip()
    return [*statements, Statement([(closing, None)])] if statements and closing else statements


def _described(table: Table, name: str, *, is_alone: bool) -> Statement:
    first, columns = table.rows[table.records[0]], table.columns[:_MOST_COLUMNS]
    what = f"{name} is" if is_alone else f"{name} has, under {table.title or 'no title'},"
    opening = (
        f"{what} a table of {counted(len(table.records), 'row')} and {counted(len(first.cells), 'column')}:"
    )
    lines: list[tuple[str, Piece | None]] = [(opening, first.header)]
    lines += [(f"- {column.name}: {_holds(table, column)}", None) for column in columns]
    rest = len(table.columns) - len(columns)
    notes = [
        *caveats(Plan(table, "count")),
        *filter(None, map(assumption, columns)),
        *[f"Not described: {counted(rest, 'more column')}."] * bool(rest),
    ]
    return Statement([*lines, *[(" ".join(notes), None)] * bool(notes)], [first.header, first.line])


def _holds(table: Table, column: Column) -> str:
    rows = table.records
    if column.kind == "date" and (days := list(filter(None, (column.days[row] for row in rows)))):
        return f"from {min(days)} to {max(days)}"
    if column.kind == "measure" and (amounts := [(a, row) for row in rows if (a := column.amounts[row])]):
        operation = "sum" if column.is_additive else "average"
        figures = figures_of(Plan(table, "count"), column, rows, operation)
        said = listed([each.said for each in figures.values()])
        combined = f"{said} {'in all' if column.is_additive else 'on average'}"
        lowest, highest = (
            column.cells[pick(amounts, key=lambda each: each[0].value)[1]] for pick in (min, max)
        )
        return f"from {lowest} to {highest}, and {combined}" if len(figures) == 1 else combined
    counts = Counter(cell for row in rows if not is_blank(cell := column.cells[row]))
    if len(counts) <= _MOST_VALUES:
        return (
            listed([shortened(cell) + f" ({count:,})" * (count > 1) for cell, count in counts.most_common()])
            or "empty"
        )
    examples = listed([shortened(cell) for cell, _ in counts.most_common(2)])
    return f"{len(counts):,} different values, such as {examples}"
