"""Prepares a JSON schema for the grammar compiler, or refuses it. A rewrite never admits more than before."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from rushlight.chat.markup.lark import compile_error, json_value
from rushlight.chat.markup.numbers import inexact_keyword, tighten_bounds
from rushlight.chat.markup.references import can_end, endless_references
from rushlight.chat.refusals import TurnError
from rushlight.chat.turn import Turn

Schema = dict[str, Any]

MAX_SCHEMA_BYTES = 512 * 1024
# The compiler follows references by recursion, and a chain of 3,000 overflows its stack.
MAX_REFERENCE_STEPS = 1000
MAX_PROPERTIES = 1000  # of one object: the time to compile grows with the square of its optional ones
ANNOTATIONS = {"title", "description", "default", "examples", "deprecated", "$comment", "$schema", "$id"}
DEFINITIONS = ("$defs", "definitions")
HOLD_SCHEMAS = {"items", "prefixItems", "additionalItems", "additionalProperties", "anyOf", "oneOf", "allOf"}
HOLD_NAMED_SCHEMAS = {"properties", "patternProperties", *DEFINITIONS}

_OPEN_AN_OBJECT = {"additionalProperties", "patternProperties", "minProperties"}
_COMBINE = {"anyOf", "$ref"}

_URI_VARIABLE = r"\w+(\.\w+)*(:[1-9][0-9]{0,3}|\*)?".replace(r"\w", "[A-Za-z0-9_]")
_BASE64 = r"^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$"
# Formats that the compiler lacks: OpenAPI's and pydantic's, and RFC 6570.
_FORMAT_PATTERNS = {
    "byte": _BASE64,
    "base64": _BASE64,
    "uuid4": "^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$",
    "uri-template": rf"^([!#$&(-;=?-\[\]_a-z~]|\{{[+#./;?&]?{_URI_VARIABLE}(,{_URI_VARIABLE})*\}})*$",
}
# Formats from OpenAPI and pydantic that every string satisfies.
_HINT_FORMATS = ("password", "binary", "path", "file-path", "directory-path")

# The compiler names most keywords itself. These are its words for the rest.
_KEYWORD_BY_COMPLAINT = {
    "float range": "minimum' or 'maximum",
    "regex": "pattern",
    "Resource '": "$ref",
    "Pointer '": "$ref",
    "circular references": "$ref",
    "Unknown format": "format",
    "Invalid type": "type",
}


class UnenforceableError(Exception):
    """Says which keyword is in the way."""


def check_size(turn: Turn) -> None:
    for field, schemas in (("schema", turn.schema), ("tools", [t.parameters for t in turn.tools])):
        try:
            size = len(json.dumps(schemas, allow_nan=False))
        except ValueError:
            raise refusal("", field, "holds a number too large for a double. Use a smaller one.") from None
        if size > MAX_SCHEMA_BYTES:
            problem = f"holds {size} bytes of schema, and the limit is {MAX_SCHEMA_BYTES}. Send less."
            raise refusal("", field, problem)


def enforceable(schema: Mapping[str, Any], *, field: str) -> Schema:
    """Returns a schema that compiles, and whose instances all satisfy `schema`."""
    try:
        return prepare(schema)
    except UnenforceableError as problem:
        advice = f"cannot be enforced: {problem}. Remove or replace that keyword."
        raise refusal("The schema in ", field, advice) from None


def is_enforceable(schema: Mapping[str, Any]) -> bool:
    try:
        prepare(schema)
    except UnenforceableError:
        return False
    return True


def refusal(lead: str, field: str, problem: str) -> TurnError:
    return TurnError("invalid_schema", field, lambda name: f"{lead}{name(field)} {problem}")


def prepare(schema: Mapping[str, Any]) -> Schema:
    if _reference_steps(schema) > MAX_REFERENCE_STEPS:
        raise UnenforceableError(f"more than {MAX_REFERENCE_STEPS} of its objects hold a '$ref'")
    prepared: Schema = rewrite(_without_circles(schema), lambda node, _: _checked(_translate(node)))
    if not _shares_objects(prepared):
        prepared = rewrite(prepared, lambda node, _: _close(node))
    if error := compile_error(f"start: {json_value(prepared)}"):
        raise UnenforceableError(_explain(error))
    return prepared


def _without_circles(schema: Mapping[str, Any]) -> Mapping[str, Any]:
    """Bars each way into a circle of references that has no way out."""
    references: set[str] = set()

    def note(node: Schema, _: str) -> Schema:
        if isinstance(reference := node.get("$ref"), str):
            references.add(reference)
        return node

    rewrite(schema, note)
    endless = endless_references(references, schema)
    if not endless or not can_end(schema, lambda _: True):
        return schema
    if not can_end(schema, lambda reference: reference not in endless):
        raise UnenforceableError("nothing satisfies it, since a '$ref' that it needs never comes to an end")
    barred: Schema = rewrite(schema, lambda node, _: False if str(node.get("$ref")) in endless else node)
    return barred


def _reference_steps(value: object) -> int:
    """Counts the objects that have a reference within them: a bound on how deep references can lead."""
    if isinstance(value, Mapping):
        below = sum(map(_reference_steps, value.values()))
        return below + 1 if below or "$ref" in value else 0
    return sum(map(_reference_steps, value)) if isinstance(value, list) else 0


def rewrite(node: Any, change: Callable[[Schema, str], Schema | bool], path: str = "") -> Any:
    """Applies `change` to a copy of each subschema and its path, and to nothing that only looks like one."""
    if isinstance(node, list):
        return [rewrite(item, change, pointer(path, str(at))) for at, item in enumerate(node)]
    if not isinstance(node, Mapping):
        return node
    copy = dict(node)
    for keyword, value in node.items():
        if keyword in HOLD_SCHEMAS:
            copy[keyword] = rewrite(value, change, pointer(path, keyword))
        elif keyword in HOLD_NAMED_SCHEMAS and isinstance(value, Mapping):
            holder = pointer(path, keyword)
            copy[keyword] = {key: rewrite(item, change, pointer(holder, key)) for key, item in value.items()}
    return change(copy, path)


def pointer(path: str, key: str) -> str:
    return f"{path}/{key.replace('~', '~0').replace('/', '~1')}"


def _translate(node: Schema) -> Schema:
    node.pop("x-guidance", None)  # The compiler's own options, one of which ignores what it cannot enforce.
    if node.get("uniqueItems") is False:
        del node["uniqueItems"]
    if node.get("propertyNames") == {"type": "string"}:  # Zod says so of every record.
        del node["propertyNames"]
    tighten_bounds(node)
    name = node.get("format")
    if name in _HINT_FORMATS:
        del node["format"]
    elif isinstance(name, str) and name in _FORMAT_PATTERNS and "pattern" not in node:
        node["pattern"] = _FORMAT_PATTERNS[node.pop("format")]
    return node


def _checked(node: Schema) -> Schema:
    """Refuses what the compiler would accept, and then enforce wrongly or slowly."""
    if keyword := inexact_keyword(node):
        raise UnenforceableError(f"'{keyword}' holds an integer beyond 2^53, which would be rounded")
    properties, required, fewest = map(node.get, ("properties", "required", "minProperties"))
    if isinstance(properties, Mapping) and len(properties) > MAX_PROPERTIES:
        raise UnenforceableError(f"'properties' has {len(properties)} keys; the limit is {MAX_PROPERTIES}")
    # A grammar would count a key that the model wrote twice as two.
    if isinstance(fewest, int) and fewest > 1 + (len(required) if isinstance(required, list) else 0):
        raise UnenforceableError("'minProperties' asks for two or more keys beyond the required ones")
    return node


def _shares_objects(value: object) -> bool:
    """Whether several subschemas may describe one object, so that none of them knows all of its keys."""
    if isinstance(value, list):
        return any(map(_shares_objects, value))
    if not isinstance(value, Mapping):
        return False
    keys = value.keys()
    return bool(
        keys & {"allOf", "oneOf", "patternProperties"}
        or (keys & _COMBINE and keys & {"properties", "required", "items"})
        or any(map(_shares_objects, value.values()))
    )


def _close(node: Schema) -> Schema:
    """Keeps an object to its declared keys unless it asks for more: a small model invents them endlessly."""
    properties, required = node.get("properties"), node.get("required", [])
    if not properties or not isinstance(properties, Mapping) or not isinstance(required, list):
        return node
    if node.keys() & _OPEN_AN_OBJECT or not all(str(name) in properties for name in required):
        return node
    return node | {"additionalProperties": False}


def _explain(error: str) -> str:
    complaint = re.split(r"\n +1 \| start:", error.partition("JSON schema: ")[2] or error)[0]
    if complaint.startswith("NoExtension"):
        return "nothing satisfies it, as when a '$ref' leads only to itself"
    if "grammar.symbols.len()" in complaint:
        return "its objects have too many 'properties' between them"
    if complaint.startswith("oneOf"):
        return "the branches of 'oneOf' may overlap ('anyOf' allows that)"
    keyword = next((name for words, name in _KEYWORD_BY_COMPLAINT.items() if words in complaint), None)
    complaint = " ".join(complaint.split())[:300]
    return f"'{keyword}' ({complaint})" if keyword else complaint
