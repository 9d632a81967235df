"""OpenAI's attribute filters, parsed into a tree that each store translates."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from operator import ge, gt, le, lt
from typing import Literal

from rushlight_rag.errors import InvalidFilterError

AttributeValue = str | float | bool
Attributes = Mapping[str, AttributeValue]

MAX_FILTER_DEPTH = 8
MAX_FILTER_CONDITIONS = 128
MAX_FILTER_VALUES = 1024

_COMPARE = {"gt": gt, "gte": ge, "lt": lt, "lte": le}
_EXAMPLE = '{"type": "eq", "key": "year", "value": 2024}'


@dataclass(frozen=True)
class OneOf:
    """`eq` and `in`, or when negated `ne` and `nin`, which a file without the key passes."""

    key: str
    values: tuple[AttributeValue, ...]
    negated: bool = False


@dataclass(frozen=True)
class Bound:
    """An ordering, which only a file with a number under the key can pass."""

    key: str
    operator: Literal["gt", "gte", "lt", "lte"]
    value: float


@dataclass(frozen=True)
class Compound:
    operator: Literal["and", "or"]
    filters: tuple["Filter", ...]


Filter = OneOf | Bound | Compound


def attribute_tag(key: str, value: AttributeValue) -> str:
    """One string for a key with its value, so that any store can test equality: 1 is 1.0, and not true."""
    return json.dumps([key, value if isinstance(value, str | bool) else value + 0.0])


def numeric_attributes(attributes: Attributes) -> dict[str, float]:
    return {key: float(value) for key, value in attributes.items() if not isinstance(value, str | bool)}


def admits(condition: Filter, attributes: Attributes) -> bool:
    if isinstance(condition, Compound):
        combine = all if condition.operator == "and" else any
        return combine(admits(each, attributes) for each in condition.filters)
    key = condition.key
    if isinstance(condition, Bound):
        number = numeric_attributes(attributes).get(key)
        return number is not None and _COMPARE[condition.operator](number, condition.value)
    wanted = {attribute_tag(key, value) for value in condition.values}
    return (key in attributes and attribute_tag(key, attributes[key]) in wanted) != condition.negated


def parse_filter(raw: object) -> Filter:
    """Read a filter in OpenAI's JSON form, or raise `InvalidFilterError`."""
    _check_size(raw)
    return _parse(raw)


def _check_size(raw: object) -> None:
    """A level at a time, so that any nesting is measured without recursion."""
    level, depth, conditions = [raw], 0, 0
    while level:
        groups = [parts for each in level if isinstance(each, Mapping) and (parts := each.get("filters"))]
        depth += 1
        conditions += len(level) - len(groups)
        level = [part for parts in groups if isinstance(parts, list | tuple) for part in parts]
    if depth > MAX_FILTER_DEPTH:
        raise InvalidFilterError(
            f"The filter nests {depth} deep, and the limit is {MAX_FILTER_DEPTH}. Flatten it."
        )
    if conditions > MAX_FILTER_CONDITIONS:
        raise InvalidFilterError(
            f"The filter has {conditions} conditions, and the limit is {MAX_FILTER_CONDITIONS}. "
            "Use 'in' for lists."
        )


def _parse(raw: object) -> Filter:
    if not isinstance(raw, Mapping):
        raise InvalidFilterError(f"A filter is an object such as {_EXAMPLE}.")
    if raw.get("type") not in ("and", "or"):
        comparison = _parse_comparison(raw)
        _refuse_other_keys(raw, "key", "value")
        return comparison
    _refuse_other_keys(raw, "filters")
    parts = raw.get("filters")
    if not isinstance(parts, list | tuple) or not parts:
        raise InvalidFilterError(f"An '{raw['type']}' filter needs a list of one or more 'filters'.")
    return Compound(raw["type"], tuple(map(_parse, parts)))


def _refuse_other_keys(raw: Mapping[str, object], *keys: str) -> None:
    for key, value in raw.items():
        if key not in ("type", *keys) and value is not None:
            raise InvalidFilterError(f"A filter of type '{raw['type']}' has no {key[:64]!r}. Leave it out.")


def _parse_comparison(raw: Mapping[str, object]) -> Filter:
    key, value = raw.get("key"), raw.get("value")
    if not isinstance(key, str) or not key:
        raise InvalidFilterError(f"A comparison needs an attribute's name as its 'key', as in {_EXAMPLE}.")
    match raw.get("type"):
        case "eq" | "ne" as operator:
            return OneOf(key, (_parse_value(value),), negated=operator == "ne")
        case "in" | "nin" as operator:
            if not isinstance(value, list | tuple):
                raise InvalidFilterError(f"'{operator}' needs a list as its 'value'.")
            if len(value) > MAX_FILTER_VALUES:
                raise InvalidFilterError(
                    f"'{operator}' has {len(value)} values, and the limit is {MAX_FILTER_VALUES}. Split it."
                )
            return OneOf(key, tuple(map(_parse_value, value)), negated=operator == "nin")
        case "gt" | "gte" | "lt" | "lte" as operator:
            number = _parse_value(value)
            if not isinstance(number, float):
                raise InvalidFilterError(f"'{operator}' compares numbers. Store a date as a Unix time.")
            return Bound(key, operator, number)
    raise InvalidFilterError("A filter's 'type' is one of eq, ne, gt, gte, lt, lte, in, nin, and, or.")


def _parse_value(value: object) -> AttributeValue:
    if isinstance(value, str | bool):
        return value
    # The comparison also refuses NaN, and integers too large for a float.
    if isinstance(value, int | float) and abs(value) < math.ldexp(1, 1023):
        return float(value)
    raise InvalidFilterError("A filter's 'value' is a string, a finite number or a boolean.")
