"""Keeps a schema's numbers to those that the grammar compiler gets right. It holds them all as doubles."""

import math
from collections.abc import Mapping
from typing import Any

LARGEST_EXACT = 2**53
_STEP = 1e-9
# The keywords of a bound, and the direction in which the allowed values lie.
_BOUNDS = (("minimum", "exclusiveMinimum", 1), ("maximum", "exclusiveMaximum", -1))


def tighten_bounds(node: dict[str, Any]) -> None:
    for inclusive, exclusive, inwards in _BOUNDS:
        if node.get(exclusive) is True and inclusive in node:  # as draft 4 writes it
            node[exclusive] = node.pop(inclusive)
        for keyword in (inclusive, exclusive):
            # The limits of an int64 or a double, which generated schemas often state, do not compile.
            if _is_number(node.get(keyword)) and node[keyword] * inwards < -LARGEST_EXACT:
                node[keyword] = -inwards * LARGEST_EXACT
        bound: Any = node.get(exclusive)
        # In a range narrower than 1, the compiler admits a whole number that the bound excludes.
        if (
            _is_number(bound)
            and abs(bound) < LARGEST_EXACT
            and not bound % 1
            and node.get("type") != "integer"
        ):
            node[exclusive] = bound + inwards * max(_STEP, math.ulp(bound))


def inexact_keyword(node: Mapping[str, Any]) -> str | None:
    """A keyword whose integer the compiler would round, and so admit a neighbour of."""
    keywords = ("const", "enum", "multipleOf", *(keyword for bound in _BOUNDS for keyword in bound[:2]))
    return next((keyword for keyword in keywords if _is_inexact(node.get(keyword))), None)


def _is_inexact(value: object) -> bool:
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list):
        return any(map(_is_inexact, value))
    return isinstance(value, int) and abs(value) > LARGEST_EXACT


def _is_number(value: object) -> bool:
    return type(value) in (int, float)
