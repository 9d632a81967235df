"""Digits with either decimal mark, grouped in threes or as in India."""

import re
from decimal import Decimal

PLAIN_SPACES = str.maketrans("\u00a0\u202f\u2009", "   ")

_BY_MARK = {
    mark: re.compile(
        rf"(?:0|[1-9]\d*|[1-9]\d{{0,2}}(?:[{group}'’ ]\d{{2}})*(?:[{group}'’ ]\d{{3}})+)?(?:[{mark}]\d+)?"
    )
    for mark, group in (".,", ",.")
}


def marks_of(digits: str) -> str:
    """The decimal marks by which these digits make a number."""
    return "".join(mark for mark, pattern in _BY_MARK.items() if pattern.fullmatch(digits))


def value_of(digits: str, mark: str) -> Decimal:
    return Decimal(re.sub(rf"[^\d{mark}]", "", digits).replace(",", "."))
