"""Carries out a plan, and says what was worked out from which rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from rushlight_rag.ground.tables import cues
from rushlight_rag.ground.tables.columns import Column
from rushlight_rag.ground.tables.figures import Figure, amount_in, figures_of, groups_of, units_column
from rushlight_rag.ground.tables.plan import Plan
from rushlight_rag.ground.wording import counted, listed

_MOST_LINES = 50
_MOST_TIES = 5
_MOST_CELLS = 8
_LONGEST_CELL = 60
_NOUNS = {"sum": "total", "average": "average", "median": "median", "count": "number of rows"}


@dataclass(frozen=True)
class Line:
    text: str
    row: int | None = None
    """The one that it is about."""


@dataclass
class _Work:
    plan: Plan
    place: str
    scope: str = field(init=False)

    def __post_init__(self) -> None:
        plan = self.plan
        where = listed([each.said for each in plan.conditions])
        rows = counted(len(plan.rows), plan.table.unit)
        self.scope = f"the {rows} of {self.place} where {where}" if where else f"all {rows} of {self.place}"


def work_out(plan: Plan, place: str) -> list[Line]:
    """`place` names the file and the sheet. The result comes first, for a reply that is cut short."""
    work, rows = _Work(plan, place), plan.rows
    where, of_all = listed([each.said for each in plan.conditions]), counted(len(plan.table.records), "row")
    if not rows:
        return [Line(f"There are 0 rows where {where}, of the {of_all} in {place}.")]
    if plan.is_a_share and not plan.extreme:
        return [line for measure in _measures(plan) for line in _share(plan, measure, where, place)]
    if plan.extreme:
        return [line for measure in _measures(plan) for line in _ranking(work, measure)]
    if plan.is_broken_down and plan.group:
        return [line for measure in _measures(plan) for line in _breakdown(work, measure, plan.group)]
    if plan.operation not in ("count", "list"):
        return [line for measure in plan.measures for line in _combined(work, measure)]
    found = f"{'is' if len(rows) == 1 else 'are'} {counted(len(rows), 'row')}"
    opening = (
        f"There {found} where {where}, of {len(plan.table.records):,} in {place}"
        if where
        else f"There {found} in {place}"
    )
    if plan.operation == "list":
        return [
            Line(f"{opening}:"),
            *_capped([Line(f"- {_described(plan, row)}", row) for row in rows[:_MOST_LINES]], len(rows)),
        ]
    if plan.group and len(groups := groups_of(plan, plan.group)) < len(rows):
        names = [name for name in groups if name]
        return [Line(f"There are {len(names):,} different values of {plan.group.name}, in {work.scope}.")]
    return [Line(f"{opening}."), *_by_part(plan, None)]


def _measures(plan: Plan) -> Sequence[Column | None]:
    return [None] if plan.operation == "count" else plan.measures


def _combined(work: _Work, measure: Column) -> list[Line]:
    plan = work.plan
    figures = figures_of(plan, measure, plan.rows, plan.operation or "sum")
    if not figures:
        return [Line(f"{measure.name} has no figure in {work.scope}.")]
    said = listed([figure.said for figure in figures.values()])
    apart = " Its units differ, so they are kept apart." if len(figures) > 1 else ""
    opening = f"The {_NOUNS[plan.operation or 'sum']} of {measure.name} is {said}"
    return [Line(f"{opening}, over {work.scope}.{apart}"), *_by_part(plan, measure)]


def _share(plan: Plan, measure: Column | None, where: str, place: str) -> list[Line]:
    parts, wholes = (figures_of(plan, measure, rows, "sum") for rows in (plan.rows, plan.table.records))
    what = f"{f'the total of {measure.name}' if measure else 'the rows'} in {place}"
    return [
        Line(f"{part.value / whole.value:.1%} of {what}: {part.said} of {whole.said}, where {where}.")
        for unit, part in parts.items()
        if (whole := wholes[unit]).value
    ] or [Line(f"There is no share to work out: {what} is 0.")]


def _by_part(plan: Plan, measure: Column | None) -> list[Line]:
    """Where sheets or alternatives were taken together, each is given as well."""
    column = next((each.column for each in plan.conditions if each.alternatives > 1), plan.table.part)
    if not column or len(groups := groups_of(plan, column)) < 2:
        return []
    return _capped(
        [_group_line(plan, measure, *each) for each in list(groups.items())[:_MOST_LINES]], len(groups)
    )


def _breakdown(work: _Work, measure: Column | None, group: Column) -> list[Line]:
    plan, groups = work.plan, groups_of(work.plan, group)
    lines = [_group_line(plan, measure, *each) for each in list(groups.items())[:_MOST_LINES]]
    return [
        Line(f"The {_what(plan.operation, measure)} by {group.name}, over {work.scope}:"),
        *_capped(lines, len(groups)),
    ]


def _group_line(plan: Plan, measure: Column | None, name: str, rows: Sequence[int]) -> Line:
    figures = figures_of(plan, measure, rows, plan.operation or "sum")
    return Line(f"- {name or '(empty)'}: {listed([each.said for each in figures.values()]) or 'no figure'}")


def _what(operation: str | None, measure: Column | None) -> str:
    return f"{_NOUNS[operation or 'sum']} of {measure.name}" if measure else _NOUNS["count"]


def _ranking(work: _Work, measure: Column | None) -> list[Line]:
    """ "The highest sales" of a region may be its total or its best row, so both are given."""
    plan, group = work.plan, work.plan.group
    groups = {name: rows for name, rows in groups_of(plan, group).items() if name} if group else {}
    repeats = any(len(rows) > 1 for rows in groups.values())
    if measure is None or (repeats and plan.operation):
        return _ranked_groups(work, measure, groups)
    by_row = _ranked_rows(work, measure)
    if not repeats or measure.kind != "measure" or not measure.is_additive:
        return by_row
    by_group = _ranked_groups(work, measure, groups)
    is_a_row = (group and not cues.ROW_NOUNS.isdisjoint(group.words)) or plan.is_of_one_row
    return [*by_row, *by_group] if is_a_row else [*by_group, *by_row]


def _ranked_groups(work: _Work, measure: Column | None, groups: dict[str, list[int]]) -> list[Line]:
    plan = work.plan
    entries = [
        (unit, figure, Line(name))
        for name, rows in groups.items()
        for unit, figure in figures_of(plan, measure, rows, plan.operation or "sum").items()
    ]
    what = f"{_what(plan.operation, measure)} by {plan.group.name if plan.group else 'row'}"
    return _said_in_order(work, entries, what, plan.extreme or "")


def _ranked_rows(work: _Work, measure: Column) -> list[Line]:
    plan, units = work.plan, units_column(work.plan, measure)
    values: list[tuple[str, Decimal, int]]
    if measure.kind == "date":
        days = ((measure.days[row], row) for row in plan.rows)
        values = [("", Decimal(f"{day.year}{day.month:02}{day.day:02}"), row) for day, row in days if day]
    else:
        amounts = ((amount_in(measure, units, row), row) for row in plan.rows)
        values = [(amount.unit, amount.value, row) for amount, row in amounts if amount]
    entries = [(unit, Figure(value, measure.cells[row]), Line("", row)) for unit, value, row in values]
    words = {"highest": "latest", "lowest": "earliest"} if measure.kind == "date" else {}
    return _said_in_order(work, entries, measure.name, words.get(plan.extreme or "", plan.extreme or ""))


def _said_in_order(
    work: _Work, entries: Sequence[tuple[str, Figure, Line]], what: str, extreme: str
) -> list[Line]:
    """Figures in different units are ranked apart."""
    plan, lines = work.plan, []
    units = list(dict.fromkeys(unit for unit, _, _ in entries))
    for unit in units:
        alike = [(figure, line) for own, figure, line in entries if own == unit]
        ranked = sorted(alike, key=lambda entry: entry[0].value, reverse=plan.extreme == "highest")
        subject = f"{what} in {unit or 'no unit'}" if len(units) > 1 else what
        if len(plan.places) > 1:
            last = ranked[: len(plan.places)][-1][0].value
            top = [
                each
                for at, each in enumerate(ranked[:_MOST_LINES])
                if at in plan.places or each[0].value == last
            ]
            lines.append(Line(f"The {extreme} by {subject}, among {work.scope}:"))
            lines += [Line(f"- {_name(plan, line)}: {figure.said}", line.row) for figure, line in top]
        elif plan.places[0] < len(ranked):
            best = ranked[plan.places[0]][0]
            ties = [line for figure, line in ranked if figure.value == best.value]
            names = [_name(plan, line) for line in ties[:_MOST_TIES]]
            names += [f"{len(ties) - _MOST_TIES:,} more"] * (len(ties) > _MOST_TIES)
            place = f"{list(cues.ORDINALS)[plan.places[0]]} " * bool(plan.places[0])
            verb = "has" if len(ties) == 1 else "share"
            said = f"{listed(names)} {verb} the {place}{extreme} {subject}, {best.said}, among {work.scope}."
            lines.append(Line(said, ties[0].row))
            if len(ties) == 1 and (row := ties[0].row) is not None and len(plan.table.columns) > 2:
                lines.append(Line(f"Its row: {_cells(plan.table.columns, row)}.", row))
    return lines or [Line(f"There are too few figures for {what} in {work.scope}.")]


def _name(plan: Plan, line: Line) -> str:
    if line.row is None:
        return line.text
    columns = [plan.group] if plan.group else plan.table.naming
    return (
        " ".join(filter(None, (shortened(column.cells[line.row]) for column in columns)))
        or "A row with no name"
    )


def _described(plan: Plan, row: int) -> str:
    asked = [*plan.shown, *(each.column for each in plan.conditions if not each.is_lookup)]
    others = [column for column in dict.fromkeys(asked) if column not in plan.table.naming]
    cells = _cells(
        others or [each for each in plan.table.of_kind("measure") if each not in plan.table.naming][:2], row
    )
    return _name(plan, Line("", row)) + (f" ({cells})" if cells else "")


def _cells(columns: Sequence[Column], row: int) -> str:
    return "; ".join([f"{c.name}: {shortened(c.cells[row])}" for c in columns if c.cells[row]][:_MOST_CELLS])


def shortened(cell: str) -> str:
    return cell if len(cell) <= _LONGEST_CELL else f"{cell[:_LONGEST_CELL]}…"


def _capped(lines: list[Line], count: int) -> list[Line]:
    rest = count - len(lines)
    return [*lines, Line(f"Only the first {len(lines)} are listed, and {rest:,} are not.")] if rest else lines
