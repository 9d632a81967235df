"""A tool's arguments one at a time, for dialects that do not write them as one JSON object."""

import json
import re
from collections.abc import Mapping
from typing import Any

from rushlight.chat.markup.dialect import to_json
from rushlight.chat.markup.schemas import ANNOTATIONS, DEFINITIONS, is_enforceable

Schema = Mapping[str, Any]

_MAX_FLAT_ARGUMENTS = 64  # Each gets its own copy of the schema's definitions.
_FLAT = {"type", "properties", "required", "additionalProperties", *DEFINITIONS}
_NEEDS_THE_WHOLE = re.compile(r'"\$ref": "(?!#/(\$defs|definitions)/)')
# Models also write these as Python does.
_KEYWORDS = {
    "null": {"null": "null", "None": "null"},
    "boolean": {"true": "true", "True": "true", "false": "false", "False": "false"},
}


def is_flat(schema: Schema) -> bool:
    """Whether each argument stands alone. If not, only one JSON object can hold them to their schema."""
    properties = schema.get("properties", {})
    return (
        schema.keys() <= _FLAT | ANNOTATIONS
        and schema.get("additionalProperties", False) is False
        and not _NEEDS_THE_WHOLE.search(json.dumps(schema))
        and len(properties) <= _MAX_FLAT_ARGUMENTS
        and all(name in properties for name in schema.get("required", ()))
        and all("\n" not in name and isinstance(value, Mapping) for name, value in properties.items())
    )


def possible_arguments(schema: Schema) -> dict[str, Schema]:
    """Those of a flat schema, less any that no value fits: alone, such a one would not compile."""
    return {
        name: value
        for name, value in schema.get("properties", {}).items()
        if value.keys() <= {"type", *ANNOTATIONS} or is_enforceable(standalone(value, schema))
    }


def bare_values(schema: Schema, root: Schema) -> tuple[dict[str, str], bool]:
    """The words that may stand unquoted, with the JSON for each, and whether any other text may.

    Neither, unless that covers the whole schema: a string with a pattern, say, is written as JSON.
    """
    words: dict[str, str] = {}
    any_text = False
    branches = schema["anyOf"] if schema.keys() - ANNOTATIONS == {"anyOf"} else [schema]
    for branch in (_resolve(branch, root) for branch in branches):
        keywords = branch.keys() - ANNOTATIONS
        kinds = branch.get("type", ["string"] if "enum" in branch else [])
        kinds = [kinds] if isinstance(kinds, str) else kinds
        if keywords - {"type"} == {"enum"} and "string" in kinds and all(map(_is_word, branch["enum"])):
            words |= {word: to_json(word) for word in branch["enum"]}
        elif keywords == {"type"} and set(kinds) <= {"string", *_KEYWORDS}:
            any_text |= "string" in kinds
            for kind in kinds:
                words = _KEYWORDS.get(kind, {}) | words
        else:
            return {}, False
    return words, any_text


def _is_word(value: object) -> bool:
    return isinstance(value, str) and "\n" not in value


def _resolve(schema: object, root: Schema) -> Schema:
    """Follows a plain reference to a definition, which is how pydantic writes an enumeration."""
    if isinstance(schema, Mapping) and schema.keys() - ANNOTATIONS == {"$ref"}:
        schema = root.get("$defs", {}).get(schema["$ref"].removeprefix("#/$defs/"))
    return schema if isinstance(schema, Mapping) else {}


def standalone(schema: Schema, root: Schema) -> Schema:
    """One argument's schema, with the definitions that it may refer to."""
    return {**schema, **{keyword: root[keyword] for keyword in DEFINITIONS if keyword in root}}
