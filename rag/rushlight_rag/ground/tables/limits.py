"""Questions whose every word has a meaning in the table, but which a plan would answer as another."""

import re
from collections.abc import Hashable, Sequence

from rushlight_rag.ground.tables import cues
from rushlight_rag.ground.tables.amounts import is_currency
from rushlight_rag.ground.tables.bounds import Bound
from rushlight_rag.ground.tables.columns import Column, sample
from rushlight_rag.ground.tables.mentions import Mention
from rushlight_rag.ground.wording import Found, Wording, singular

_OR = frozenset(["or", "oder", "ou", "o", "或"])
_SCALED = re.compile(
    r"thousand|million|billion|\b(?:000s?|mio|tsd|bn)\b|[$€£] ?[km]\b|\bk[$€£]|万", re.IGNORECASE
)


def joins_by_or(wording: Wording, places: Sequence[tuple[int, Hashable]]) -> bool:
    """Each place is where a part of a condition starts, and which. All conditions must hold at once."""
    for at in (at for at in wording.left() if wording.words[at] in _OR):
        before = max((start for start, _ in places if start < at), default=None)
        after = min((start for start, _ in places if start > at), default=None)
        left, right = ({key for start, key in places if start == side} for side in (before, after))
        if left and right and left.isdisjoint(right):
            return True
    return False


def bounds_a_group(wording: Wording, bound: Bound, column: Column, asks: Sequence[Found]) -> bool:
    """As in "which vendors have a total over 1,000", or "more than two orders"."""
    if singular(wording.at(bound.end)) in cues.ROW_NOUNS - {"item", *column.words}:
        return True
    first = next((each.start for each in asks if each.role in ("count", "which", "who")), bound.start)
    return any(
        each.role in ("sum", "average", "median") and wording.at(each.start - 1) != "in"
        for each in asks
        if first < each.start < bound.start
    )


def is_in_other_units(bound: Bound, column: Column) -> bool:
    units = {amount.unit for amount in column.amounts if amount and amount.unit}
    is_foreign = is_currency(bound.unit) and any(
        is_currency(unit) and bound.unit not in unit for unit in units
    )
    return len(units) > 1 or is_foreign or bool(_SCALED.search(column.name))


def asks_for_unread_figures(asks: Sequence[Found], columns: Sequence[Mention]) -> bool:
    """Whether it calculates with a column of times, ranges or the like, which is kept as text."""
    grouping = {each.end for each in asks if each.role in ("each", "by", "which", "distinct", "common")}
    return any(each.role in (*cues.CALCULATIONS, "much") for each in asks) and any(
        each.column.kind == "text"
        and not each.column.is_identifier
        and each.start not in grouping
        and _mostly_open_with_a_digit(sample(each.column.cells))
        for each in columns
    )


def _mostly_open_with_a_digit(cells: Sequence[str]) -> bool:
    return 2 * sum(cell[0].isdigit() for cell in cells) > len(cells)
