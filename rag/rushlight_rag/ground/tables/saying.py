"""The answer from each table that fits, with its caveats and what it cites."""

from collections.abc import Sequence
from dataclasses import dataclass

from rushlight_rag.ground.computed import Statement
from rushlight_rag.ground.pieces import Piece
from rushlight_rag.ground.tables.caveats import caveats
from rushlight_rag.ground.tables.plan import Plan
from rushlight_rag.ground.tables.working import Line, work_out
from rushlight_rag.ground.wording import listed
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
    if rest := len(candidates) - len(statements):
        statements.append(
            Statement([(f"Other tables fit the question too, {rest} or more. Name a file.", None)])
        )
    return statements


def _lines(candidate: Candidate) -> tuple[list[Line], list[str]]:
    plan, place = candidate.plan, candidate.place
    unknown = listed([f"“{word}”" for word in plan.unknown], "or")
    gaps = [f"Not read: {gap.part}. {gap.reason}" for gap in candidate.file.gaps[:3]]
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
