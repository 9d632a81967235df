"""Attribute filters in Qdrant's terms, for our own collections and for other people's."""

from collections.abc import Callable
from typing import Any

from qdrant_client import models

from rushlight_rag.errors import InvalidFilterError
from rushlight_rag.index.filters import (
    Attributes,
    Bound,
    Compound,
    Filter,
    OneOf,
    attribute_tag,
    numeric_attributes,
)

Comparison = Callable[[OneOf | Bound], models.Condition]


def translate(condition: Filter, compare: Comparison) -> models.Condition:
    if isinstance(condition, Compound):
        parts = [translate(part, compare) for part in condition.filters]
        return models.Filter(must=parts) if condition.operator == "and" else models.Filter(should=parts)
    if isinstance(condition, OneOf) and condition.negated:
        return models.Filter(must_not=[compare(condition)])
    return compare(condition)


def attributes_payload(attributes: Attributes) -> dict[str, Any]:
    """Attributes as given, and again under fixed names, so that a fixed set of indexes serves every key."""
    return {
        "attributes": dict(attributes),
        "tags": [attribute_tag(key, value) for key, value in attributes.items()],
        "numbers": [{"key": key, "value": value} for key, value in numeric_attributes(attributes).items()],
    }


def compare_own(condition: OneOf | Bound) -> models.Condition:
    """Tests what `attributes_payload` wrote."""
    if isinstance(condition, OneOf):
        return any_of("tags", [attribute_tag(condition.key, value) for value in condition.values])
    entry = models.Filter(must=[equals("key", condition.key), _within("value", condition)])
    return models.NestedCondition(nested=models.Nested(key="numbers", filter=entry))


def compare_under(path: str, condition: OneOf | Bound) -> models.Condition:
    """Tests the fields of the object at `path`."""
    field = field_at(path, condition.key)
    if isinstance(condition, Bound):
        return _within(field, condition)
    if not condition.values:
        return any_of(field, [])
    return models.Filter(should=[equals(field, value) for value in condition.values])


def field_at(path: str, *keys: str) -> str:
    """A dotted path, and keys below it, in Qdrant's syntax. That has quotes but no escapes."""
    names = [*filter(None, path.split(".")), *keys]
    for name in names:
        if '"' in name or "\\" in name:
            raise InvalidFilterError(
                f"Qdrant cannot filter by {name[:64]!r}: its name has a double quote or a backslash."
            )
    return ".".join(f'"{name}"' for name in names)


def equals(field: str, value: str | float | bool) -> models.Condition:
    if isinstance(value, str | bool):
        return models.FieldCondition(key=field, match=models.MatchValue(value=value))
    return models.FieldCondition(key=field, range=models.Range(gte=value, lte=value))


def any_of(field: str, values: list[str]) -> models.Condition:
    return models.FieldCondition(key=field, match=models.MatchAny(any=values))


def _within(field: str, bound: Bound) -> models.Condition:
    return models.FieldCondition(key=field, range=models.Range(**{bound.operator: bound.value}))
