"""Conditions on figures: "over $1,000", "between 5 and 10", "30 or more"."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from rushlight_rag.ground.tables import cues
from rushlight_rag.ground.tables.amounts import Notation, is_currency, unit_of
from rushlight_rag.ground.tables.columns import Column
from rushlight_rag.ground.tables.plan import Condition
from rushlight_rag.ground.wording import Found, Wording

_TESTS: dict[str, tuple[Callable[[Decimal, Decimal], bool], str]] = {
    ">": (operator.gt, "over "),
    ">=": (operator.ge, "at least "),
    "<": (operator.lt, "under "),
    "<=": (operator.le, "at most "),
    "=": (operator.eq, ""),
}


@dataclass(frozen=True)
class Bound:
    start: int
    end: int
    limits: Sequence[tuple[str, str]]
    """Each a comparison, and a figure as it was written."""
    unit: str = ""

    def on(self, column: Column) -> Condition:
        rows, said = {at for at, amount in enumerate(column.amounts) if amount}, []
        for comparison, figure in self.limits:
            # "1,000" is a thousand in an English question, whichever way the table writes it.
            limit = (Notation() if "," in figure else column.notation).read(figure)
            assert limit
            test, words = _TESTS[comparison]
            rows = {at for at in rows if (a := column.amounts[at]) and test(a.value, limit.value)}
            said.append(words + column.notation.write(limit.value))
        return Condition(column, f"{column.name} is {' and '.join(said)}", rows)


def take_bounds(wording: Wording) -> list[Bound]:
    bounds = []
    for found in wording.find(cues.COMPARISONS):
        if wording.is_free(found.start, found.end) and (bound := _after(wording, found)):
            wording.take(bound.start, bound.end)
            bounds.append(bound)
    for found in wording.find(cues.OPEN_ENDS):
        starts = range(max(found.start - 3, 0), found.start)
        if bound := next((b for at in starts if (b := figure_at(wording, at, found.role))), None):
            wording.take(bound.start, bound.end)
            wording.take(found.start, found.end)
            bounds.append(bound)
    return bounds


def figure_at(wording: Wording, start: int, comparison: str) -> Bound | None:
    unit = wording.at(start) if is_currency(wording.at(start)) else ""
    at = start + bool(unit)
    figure, end = str({"one": 1, "zero": 0, **cues.NUMBER_WORDS}.get(wording.at(at), wording.at(at))), at + 1
    if not (wording.is_free(start, end) and Notation().read(figure)):
        return None
    if wording.text[: wording.spans[start][0]].endswith((" -", " −")):
        figure = f"-{figure}"
    if (scaled := Notation().read(f"{figure} {wording.at(end)}")) and not scaled.unit:
        figure, end = f"{figure} {wording.at(end)}", end + 1
    if is_currency(following := unit_of(wording.at(end))) or following == "%":
        unit, end = following, end + 1
    return Bound(start, end, [(comparison, figure)], unit)


def _after(wording: Wording, found: Found) -> Bound | None:
    is_range = found.role == "between"
    if not (first := figure_at(wording, found.end, ">=" if is_range else found.role)):
        return None
    if not is_range:
        return Bound(found.start, first.end, first.limits, first.unit)
    second = figure_at(wording, first.end + (wording.at(first.end) in cues.RANGE_WORDS), "<=")
    return second and Bound(
        found.start, second.end, [*first.limits, *second.limits], first.unit or second.unit
    )
