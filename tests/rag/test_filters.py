"""Malformed and oversized filters are refused with their cause. The store contract covers their meaning."""

from functools import reduce

import pytest

from rushlight_rag.errors import InvalidFilterError
from rushlight_rag.index.filters import parse_filter

LEAF = {"type": "eq", "key": "year", "value": 2024}


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        ("year = 2024", "is an object"),
        ({**LEAF, "type": "like"}, "one of eq"),
        ({**LEAF, "type": ["eq"]}, "one of eq"),
        ({**LEAF, "key": 7}, "'key'"),
        ({**LEAF, "value": None}, "'value'"),
        ({**LEAF, "value": [1]}, "'value'"),
        ({**LEAF, "value": float("nan")}, "finite"),
        ({**LEAF, "value": 10**400}, "finite"),
        ({**LEAF, "type": "gt", "value": "2024-01-01"}, "compares numbers"),
        ({**LEAF, "type": "gt", "value": True}, "compares numbers"),
        ({**LEAF, "type": "in"}, "needs a list"),
        ({**LEAF, "type": "in", "value": list(range(1025))}, "1025 values, and the limit is 1024"),
        ({**LEAF, "negate": True}, "no 'negate'"),
        ({**LEAF, "type": "and", "filters": [LEAF]}, "no 'key'"),
        ({"type": "and", "filters": []}, "one or more"),
        ({"type": "or", "filters": [LEAF] * 129}, "129 conditions, and the limit is 128"),
        ({"type": "or", "filters": [{"type": "and", "filters": [LEAF] * 100}] * 2}, "has 200 conditions"),
        (reduce(lambda inner, _: {"type": "or", "filters": [inner]}, range(2000), LEAF), "nests 2001 deep"),
        (
            reduce(lambda inner, _: {"type": "or", "filters": [inner]}, range(8), LEAF),
            "9 deep, and the limit is 8",
        ),
    ],
)
def test_refusals(raw, cause):
    with pytest.raises(InvalidFilterError, match=cause):
        parse_filter(raw)
