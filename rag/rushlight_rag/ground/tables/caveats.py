"""What a figure leaves out, and what was assumed to reach it."""

from collections.abc import Iterator, Sequence

from rushlight_rag.ground.tables.columns import Column, is_blank
from rushlight_rag.ground.tables.figures import figures_of
from rushlight_rag.ground.tables.plan import Plan
from rushlight_rag.ground.wording import counted, listed

_MOST_EXAMPLES = 3


def caveats(plan: Plan) -> Iterator[str]:
    table = plan.table
    measures = () if plan.operation in ("count", "list") else plan.measures
    for column in dict.fromkeys([*measures, *(each.column for each in plan.conditions)]):
        yield from _of_column(column, plan.rows if column in measures else table.records)
    if table.totals and not plan.conditions:
        labels = dict.fromkeys(f"“{label}”" for row in table.totals if (label := table.label(row)))
        named = f" ({listed(list(labels)[:_MOST_EXAMPLES])})" if labels else ""
        yield f"The table's own totals{named} were not counted."
    if stated := differing_total(plan):
        yield f"It states {stated}, which differs."
    if table.labels_only and plan.operation == "count":
        yield f"Left out: {counted(table.labels_only, 'row')} with only a title or a remark."
    if table.misread:
        yield f"Left out: {counted(table.misread, 'row')} whose cells could not be told apart."
    if any(layout.ocr for row in plan.rows if (layout := table.rows[row].line.passage.layout)):
        yield "Some of it was recognised in a picture, and may be misread."


def differing_total(plan: Plan) -> str | None:
    """The table's own last total, if it is not the sum of the rows."""
    table = plan.table
    is_of_all = plan.operation == "sum" and not (
        plan.conditions or plan.extreme or table.part or table.is_unfolded
    )
    if not (is_of_all and table.totals and len(plan.measures) == 1):
        return None
    (measure,) = plan.measures
    sums = {figure.value for figure in figures_of(plan, measure, plan.rows, "sum").values()}
    stated = {amount.value: row for row in table.totals if (amount := measure.amounts[row])}
    is_right = not stated or not sums.isdisjoint([*stated, sum(stated)])
    return None if is_right else measure.cells[max(stated.values())]


def _of_column(column: Column, rows: Sequence[int]) -> Iterator[str]:
    if column.kind == "text":
        return
    read = column.amounts if column.kind == "measure" else column.days
    missing = [column.cells[row] for row in rows if read[row] is None]
    if missing:
        examples = [f"“{cell[:30]}”" for cell in dict.fromkeys(missing) if not is_blank(cell)][
            :_MOST_EXAMPLES
        ]
        such_as = f", such as {listed(examples)}" if examples else ""
        what = "figure" if column.kind == "measure" else "date"
        yield f"Left out: {counted(len(missing), 'row')} with no {what} under {column.name}{such_as}."
    yield from filter(None, [assumption(column)])


def assumption(column: Column) -> str:
    """Which reading was taken, if its cells allow two."""
    if column.kind == "date" and (doubtful := column.calendar.doubtful):
        return f"{doubtful} was read as {column.calendar.read(doubtful)}."
    if column.kind == "measure" and (doubtful := column.notation.doubtful):
        sign, name = (".", "dot") if "." in doubtful else (",", "comma")
        meaning = "a decimal point" if column.notation.mark == sign else "marking thousands"
        return f"The {name} in {doubtful} was read as {meaning}."
    return ""
