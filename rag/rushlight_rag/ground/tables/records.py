"""Makes tables of a file's grids, telling the records from titles, remarks and totals."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from rushlight_rag.ground.tables.amounts import is_amount, proven_mark
from rushlight_rag.ground.tables.columns import Column, is_blank, sample
from rushlight_rag.ground.tables.days import is_date, without_serials
from rushlight_rag.ground.tables.grids import Grid, read_grids
from rushlight_rag.ground.tables.sheets import belonging_together, part_names, sums_up
from rushlight_rag.ground.tables.table import Table
from rushlight_rag.ground.tables.totals import find_totals
from rushlight_rag.passage import Passage

_LONGEST_UNIT = 8


def read_tables(passages: Sequence[Passage]) -> list[Table]:
    alike: dict[tuple[str, ...], list[Grid]] = {}
    for grid in read_grids(passages):
        alike.setdefault(tuple(name.casefold() for name in grid.names), []).append(grid)
    groups = [each for grids in alike.values() for each in belonging_together(grids)]
    return [table for grids in groups if (table := _table(grids)).records]


def _table(grids: Sequence[Grid]) -> Table:
    names, parts = grids[0].names, part_names(grids)
    if len(set(parts)) > 1:  # A sheet of totals repeats the others.
        kept = [(grid, part) for grid, part in zip(grids, parts, strict=True) if not sums_up(part)]
        grids, parts = [grid for grid, _ in kept] or grids, [part for _, part in kept] or parts
    placed = [(row, part) for grid, part in zip(grids, parts, strict=True) for row in grid.rows]
    whole = [(row, part) for row, part in placed if len(row.cells) == len(names) and row.cells != names]
    whole = whole[_gives_units([row.cells for row, _ in whole[:2]]) :]
    rows = [row for row, _ in whole]
    columns = _columns(names, [row.cells for row in rows])
    is_label = [len(names) > 2 and _is_a_label(row.cells) for row in rows]
    totals: list[int] = []
    for _, run in groupby(range(len(rows)), lambda at: whole[at][1]):
        totals += find_totals(columns, [at for at in run if not is_label[at]])
    skipped = set(totals)
    records = [at for at, row in enumerate(rows) if not is_label[at] and at not in skipped and any(row.cells)]
    if sum(is_label) > 1 and is_label[0]:
        columns.append(
            Column(
                "the section",
                _carried_down([max(r.cells) * is_it for r, is_it in zip(rows, is_label, strict=True)]),
            )
        )
    elif _names_each_group_once(columns, records):
        columns[0] = Column(columns[0].name, _carried_down(columns[0].cells))
    part = Column("the sheet or section", [part for _, part in whole]) if len(set(parts)) > 1 else None
    if part:
        part.aliases = ("sheet", "tab", "section")
    title = "" if part else " > ".join(filter(None, [grids[0].heading, grids[0].caption]))
    misread = sum(len(row.cells) != len(names) for row, _ in placed)
    return Table(
        rows, [*columns, *filter(None, [part])], records, totals, sum(is_label), misread, title, part
    )


def _columns(names: Sequence[str], rows: Sequence[Sequence[str]]) -> list[Column]:
    cells = [without_serials(name, [row[at] for row in rows]) for at, name in enumerate(names)]
    some = [cell for each in cells for cell in sample(each)]
    mark = proven_mark(cell for cell in some if not is_date(cell))
    is_american = any("$" in text or "USD" in text for text in (*names, *some))
    return [
        Column(name or f"column {at + 1}", each, mark, is_american=is_american)
        for at, (name, each) in enumerate(zip(names, cells, strict=True))
    ]


def _gives_units(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first has only such signs as $ or kg, and only over figures."""
    filled = [pair for pair in zip(*rows, strict=True) if pair[0]] if rows[1:] and not rows[0][0] else []
    return bool(filled) and all(
        is_amount(below) and len(cell) <= _LONGEST_UNIT and not any(map(str.isdigit, cell))
        for cell, below in filled
    )


def _is_a_label(cells: Sequence[str]) -> bool:
    filled = list(filter(None, cells))
    return len(filled) == 1 and bool(cells[0]) and not is_amount(filled[0]) and not is_date(filled[0])


def _names_each_group_once(columns: Sequence[Column], records: Sequence[int]) -> bool:
    """As in a pivot table, whose first column is empty for as long as it stays the same."""
    first = [columns[0].cells[row] for row in records]
    counts = Counter(first)
    has_more_labels = any(column.kind != "measure" for column in columns[1:])
    is_grouped = 3 * counts.pop("", 0) >= len(first) and set(counts.values()) == {1}
    return is_grouped and has_more_labels and not is_blank(first[0]) and columns[0].kind != "measure"


def _carried_down(cells: Sequence[str]) -> list[str]:
    filled = list(cells)
    for at in range(1, len(filled)):
        filled[at] = filled[at] or filled[at - 1]
    return filled
