"""The arithmetic. It is exact, and never adds one unit to another."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from statistics import median

from rushlight_rag.ground.tables.amounts import Amount
from rushlight_rag.ground.tables.columns import Column, is_blank
from rushlight_rag.ground.tables.plan import Plan
from rushlight_rag.index.words.tokens import normalise


@dataclass(frozen=True)
class Figure:
    value: Decimal
    said: str


def figures_of(plan: Plan, measure: Column | None, rows: Sequence[int], operation: str) -> dict[str, Figure]:
    """One for each unit."""
    if measure is None:
        return {"": Figure(Decimal(len(rows)), f"{len(rows):,}")}
    units, by_unit = units_column(plan, measure), dict[str, list[Decimal]]()
    for amount in filter(None, (amount_in(measure, units, row) for row in rows)):
        by_unit.setdefault(amount.unit, []).append(amount.value)
    figures = {}
    for unit, values in by_unit.items():
        places = max(-min(int(value.as_tuple().exponent), 0) for value in values)
        value = median(values) if operation == "median" else sum(values, Decimal())
        value /= len(values) if operation == "average" else 1
        if int(value.normalize().as_tuple().exponent) < -places:
            places = max(places, 2)
        figures[unit] = Figure(value, measure.notation.write(value, unit, places))
    return figures


def units_column(plan: Plan, measure: Column) -> Column | None:
    name = ("unit",) if measure.means("quantity") else ("currency",)
    return next((each for each in plan.table.of_kind("text") if each.words == name), None)


def amount_in(measure: Column, units: Column | None, row: int) -> Amount | None:
    amount = measure.amounts[row]
    return Amount(amount.value, units.cells[row].strip()) if amount and units and not amount.unit else amount


def groups_of(plan: Plan, column: Column) -> dict[str, list[int]]:
    """North and "north." are one, under the spelling that comes first."""
    spellings: dict[str, str] = {}
    groups: dict[str, list[int]] = {}
    for row in plan.rows:
        cell = "" if is_blank(column.cells[row]) else column.cells[row]
        groups.setdefault(spellings.setdefault(normalise(cell).casefold().rstrip("."), cell), []).append(row)
    return groups
