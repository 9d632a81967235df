"""Follows a schema's references, and finds those that no finite value satisfies. Pure."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import partial, reduce
from typing import Any
from urllib.parse import unquote


def target_of(reference: Any, root: Mapping[str, Any]) -> Any:
    """What a pointer into this same document leads to, or None."""

    def step(node: Any, key: str) -> Any:
        return node[int(key) if isinstance(node, list) else key.replace("~1", "/").replace("~0", "~")]

    try:
        document, *keys = unquote(reference).split("/")
        return reduce(step, keys, root) if document == "#" else None
    except (LookupError, TypeError, ValueError, AttributeError):
        return None


def endless_references(references: Iterable[str], root: Mapping[str, Any]) -> set[str]:
    """The compiler takes a circle with no way out, and a reply that enters it can then never end."""
    targets = {reference: target_of(reference, root) for reference in references}
    endless = {name for name, target in targets.items() if can_end(target, lambda _: True)}
    waiting: defaultdict[str, set[str]] = defaultdict(set)  # by the reference that they wait for

    def is_settled(asker: str, reference: str) -> bool:
        waiting[reference].add(asker)
        return reference not in endless

    due = set(endless)
    while due:
        reference = due.pop()
        if can_end(targets[reference], partial(is_settled, reference)):
            endless.remove(reference)
            due |= waiting.pop(reference, set()) & endless
    return endless


def can_end(node: Any, ends: Callable[[str], bool]) -> bool:
    """Whether a finite value may fit, given which references end. In doubt, it may."""
    if not isinstance(node, Mapping):
        return node is not False
    if isinstance(reference := node.get("$ref"), str) and not ends(reference):
        return False
    choices = [branches for keyword in ("anyOf", "oneOf") if (branches := _listed(node.get(keyword)))]
    kinds = _listed(node.get("type")) or [node.get("type")]
    return (
        all(can_end(part, ends) for part in _listed(node.get("allOf")))
        and all(any(can_end(branch, ends) for branch in branches) for branches in choices)
        and any(all(can_end(part, ends) for part in _needed_within(node, kind)) for kind in kinds)
    )


def _needed_within(node: Mapping[str, Any], kind: Any) -> list[Any]:
    properties, fewest = node.get("properties"), node.get("minItems")
    if kind == "object" and isinstance(properties, Mapping):
        return [properties.get(str(name)) for name in _listed(node.get("required"))]
    if kind == "array" and isinstance(fewest, int) and fewest > 0:
        return [*_listed(node.get("prefixItems")), node.get("items")][:fewest]
    return []


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
