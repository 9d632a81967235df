"""Gives up as little of a tool's schema as it takes for the rest to be enforced."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import Any

from rushlight.chat.markup.references import target_of
from rushlight.chat.markup.schemas import (
    ANNOTATIONS,
    DEFINITIONS,
    HOLD_NAMED_SCHEMAS,
    HOLD_SCHEMAS,
    Schema,
    UnenforceableError,
    is_enforceable,
    pointer,
    prepare,
    rewrite,
)

Place = tuple[str, str]  # a JSON pointer to a subschema, and one of its keywords

_KEPT_FIRST = ("type", "properties", "required", "items", "enum", "const")
_PROSE = {"title", "description", "default", "examples"}
_MOST_TRIALS = 64  # of one node's keywords, or of a tool's arguments: each compiles all that went before
_MOST_COMPILES = 1000  # About a second. What is left then goes with its whole argument.


def relax(schema: Schema) -> tuple[Schema, list[Place]]:
    """A prepared schema for an object, and what it leaves out. Each step gives up more than the last."""
    lost: list[Place] = []
    for step in (_without_bad_keywords, _with_any_of, _argument_by_argument):
        with suppress(UnenforceableError):
            return prepare(schema), lost
        schema = step(schema, lost)
    with suppress(UnenforceableError):
        return prepare(schema), lost
    return {"type": "object"}, lost + _keywords(schema, "", but={"type"})


def _without_bad_keywords(root: Schema, lost: list[Place]) -> Schema:
    compiles = cache(lambda text: is_enforceable(json.loads(text)))

    def mend(node: Schema, path: str) -> Schema | bool:
        if path and node.get("not") in ({}, True):  # Zod's `undefined`, which is best left unwritten
            lost.append((path, "not"))
            return False
        for keyword in HOLD_NAMED_SCHEMAS:
            if isinstance(named := node.get(keyword), Mapping):
                lost.extend((pointer(path, keyword), name) for name in named if not _is_schema(named[name]))
                node[keyword] = {name: item if _is_schema(item) else True for name, item in named.items()}
        if compiles.cache_info().currsize > _MOST_COMPILES:
            return node
        bad = _bad_keywords(_outline(node), lambda part: compiles(json.dumps(part)))
        bad += ["$ref"] if "$ref" in node and not _is_schema(target_of(node["$ref"], root)) else []
        lost.extend((path, keyword) for keyword in bad)
        return {keyword: value for keyword, value in node.items() if keyword not in bad}

    mended: Schema = rewrite(root, mend)
    return mended


def _outline(node: Schema) -> Schema:
    """The node with its subschemas left blank, so that it can be judged alone."""

    def blank(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(blank, value))
        return True if _is_schema(value) else value

    outline = {keyword: value for keyword, value in node.items() if keyword not in {*_PROSE, "$ref"}}
    for keyword, value in outline.items():
        if keyword in HOLD_NAMED_SCHEMAS and isinstance(value, Mapping):
            outline[keyword] = dict.fromkeys(value, True)
        elif keyword in HOLD_SCHEMAS and value is not False:
            # Blank branches of a `oneOf` would all overlap.
            outline[keyword] = blank(value[:1] if keyword == "oneOf" and isinstance(value, list) else value)
    return outline


def _bad_keywords(outline: Schema, compiles: Callable[[Schema], bool]) -> list[str]:
    if compiles(outline):
        return []
    kept: Schema = {}
    for keyword in sorted(outline, key=lambda keyword: keyword not in _KEPT_FIRST)[:_MOST_TRIALS]:
        if compiles(kept | {keyword: outline[keyword]}):
            kept[keyword] = outline[keyword]
    return [keyword for keyword in outline if keyword not in kept]


def _with_any_of(root: Schema, lost: list[Place]) -> Schema:
    def mend(node: Schema, path: str) -> Schema:
        if "oneOf" in node:
            lost.append((path, "oneOf"))
            node.setdefault("anyOf", node.pop("oneOf"))
        return node

    mended: Schema = rewrite(root, mend)
    return mended


def _argument_by_argument(root: Schema, lost: list[Place]) -> Schema:
    """For trouble that no node shows alone, such as a circle of references or an `allOf` that conflicts."""
    properties = root.get("properties", {})

    def holding(names: set[str]) -> Schema:
        named = {name: schema if name in names else True for name, schema in properties.items()}
        wanted = {"required", *(DEFINITIONS if '"$ref"' in json.dumps(named) else ())}
        return {"type": "object", "properties": named} | {key: root[key] for key in wanted if key in root}

    kept = {name for name in islice(properties, _MOST_TRIALS) if is_enforceable(holding({name}))}
    lost += _keywords(root, "", but={"type", "properties", "required"})
    for name in (name for name in properties if name not in kept):
        lost += _keywords(properties[name], pointer("/properties", name), but=set()) or [
            ("/properties", name)
        ]
    return holding(kept)


def _keywords(node: Schema | bool, path: str, but: set[str]) -> list[Place]:
    idle = {*ANNOTATIONS, *DEFINITIONS, *but}
    return [(path, keyword) for keyword in node if keyword not in idle] if isinstance(node, Mapping) else []


def _is_schema(value: object) -> bool:
    return isinstance(value, Mapping | bool)
