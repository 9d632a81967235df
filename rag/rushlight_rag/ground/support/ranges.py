"""Whether a line's rule covers the case that was asked about: "less than 1" covers a delay of 0."""

import operator
import re
from collections.abc import Callable
from decimal import Decimal

from rushlight_rag.ground.support.figures import Figure
from rushlight_rag.ground.support.lines import Line

Test = Callable[[Decimal, Decimal], bool]

_MORE = r"(?:(?:more|greater|larger|bigger|higher|longer|heavier|older) than|over|above|exceeds?|exceeding)"
_LESS = r"(?:(?:less|fewer|smaller|lower|shorter|lighter|younger) than|under|below)"
_NOT = r"(?:no|not|\w+n['’]t)(?: be)?"
# A negated one comes before the one that it ends in.
_BEFORE: dict[str, Test] = {
    rf"{_NOT} {_MORE}|up to|at most": operator.le,
    rf"{_NOT} {_LESS}|at least": operator.ge,
    _MORE: operator.gt,
    _LESS: operator.lt,
}
_REACH = 32
_PLAIN = re.compile(r"\d+(?:\.\d+)?")


def covers(line: Line, case: Figure) -> bool:
    """Only if its bounds stand together: a line with a rule for each of two ranges may give either's."""
    figures = [figure for figure in line.figures if not figure.is_doubtful]
    bounds = [
        (at, figure, test)
        for at, figure in enumerate(figures)
        if figure.measure in (None, case.measure) and (test := _test_before(line.text, figure))
    ]
    if not bounds or bounds[-1][0] - bounds[0][0] >= len(bounds):
        return False
    between = line.text[bounds[0][1].end : bounds[-1][1].start]
    joined = any if " or " in between else all
    return joined(_passes(case, test, limit) for _, limit, test in bounds)


def _test_before(text: str, figure: Figure) -> Test | None:
    before = text[max(figure.start - _REACH, 0) : figure.start].lower()
    return next((test for words, test in _BEFORE.items() if re.search(rf"\b(?:{words}) \W?$", before)), None)


def _passes(case: Figure, test: Test, limit: Figure) -> bool:
    """In every reading of both. A sign is not kept with the value, so one below zero shows nothing."""
    are_plain = all(each.kind == "number" and each.sense in (None, "+") for each in (case, limit))
    if not (are_plain and all(map(_PLAIN.fullmatch, case.values | limit.values))):
        return False
    return all(test(Decimal(ours), Decimal(theirs)) for ours in case.values for theirs in limit.values)
