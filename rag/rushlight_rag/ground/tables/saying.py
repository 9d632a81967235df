"""The answer from each table that fits, with its caveats and what it cites."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from rushlight_rag.ground.computed import Statement
from rushlight_rag.ground.pieces import Piece
from rushlight_rag.ground.tables.caveats import caveats
from rushlight_rag.ground.tables.figures import figures_of
from rushlight_rag.ground.tables.plan import Plan
from rushlight_rag.ground.tables.working import Line, work_out
from rushlight_rag.ground.wording import counted, listed
from rushlight_rag.shelf import ShelvedFile

MOST_TABLES = 12
_MOST_COLUMNS_NAMED = 12
_MOST_ROWS_SHOWN = 5


@dataclass(frozen=True)
class Candidate:
    file: ShelvedFile
    plan: Plan
    place: str
    is_all_tables: bool
    """Whether the file has little else."""


def statements_of(candidates: Sequence[Candidate]) -> list[Statement]:
    statements = []
    for each in candidates[:MOST_TABLES]:
        plan, rows = each.plan, each.plan.table.rows
        lines, notes = _lines(each)
        header = rows[(plan.rows or plan.table.records)[0]].header
        cited: list[tuple[str, Piece | None]] = [
            (line.text, rows[line.row].line if line.row is not None else None if at else header)
            for at, line in enumerate(lines)
        ]
        some = [line.row for line in lines if line.row is not None] or plan.rows[:_MOST_ROWS_SHOWN]
        pieces = [header, *(rows[row].line for row in dict.fromkeys(some))]
        cited += [(" ".join(notes), None)] * bool(notes)
        statements.append(Statement(cited, () if plan.lacks_a_name else pieces))
    statements += [Statement([(text, None)]) for text in _together(candidates[:MOST_TABLES])]
    if rest := max(len(candidates) - MOST_TABLES, 0):
        statements.append(
            Statement([(f"Other tables fit the question too, {rest} or more. Name a file.", None)])
        )
    return statements


def _together(candidates: Sequence[Candidate]) -> list[str]:
    """Only the asker knows whether tables with one header, such as one for each year, belong together."""
    plans = [each.plan for each in candidates]
    shapes = {(p.table.rows[0].names, p.operation, tuple(m.name for m in p.measures)) for p in plans}
    first = plans[0]
    is_plain = not (first.extreme or first.group or first.is_a_share or first.unknown)
    # A sheet that was kept apart from the months may be their sum.
    may_repeat = len({each.file.id for each in candidates}) < len(plans) and any(p.table.part for p in plans)
    if len(plans) < 2 or len(shapes) > 1 or not is_plain or may_repeat:
        return []
    if first.operation == "count":
        return [f"Taken together, that is {counted(sum(len(plan.rows) for plan in plans), 'row')}."]
    figures = [figures_of(plan, plan.measures[0], plan.rows, "sum") for plan in plans if plan.measures]
    if (
        first.operation != "sum"
        or len(first.measures) > 1
        or len({unit for each in figures for unit in each}) != 1
    ):
        return []
    values = [(unit, figure.value) for each in figures for unit, figure in each.items()]
    total = first.measures[0].notation.write(sum((value for _, value in values), Decimal()), values[0][0])
    return [f"Added together, they come to {total}."]


def _lines(candidate: Candidate) -> tuple[list[Line], list[str]]:
    plan, place = candidate.plan, candidate.place
    unknown = listed([f"“{word}”" for word in plan.unknown], "or")
    gaps = [gap.notice for gap in candidate.file.gaps[:3]]
    if plan.lacks_a_name:
        names = listed([column.name for column in plan.table.columns][:_MOST_COLUMNS_NAMED])
        return [Line(f"No row or column of {place} has {unknown}, so I worked nothing out.")], [
            f"Its columns are {names}.",
            *gaps,
        ]
    first, *rest = work_out(plan, place)
    if unknown:
        first = Line(
            f"No row or column says {unknown}, so I left that out of the question. {first.text}", first.row
        )
    return [first, *rest], [*caveats(plan), *gaps]
