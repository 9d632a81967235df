"""Qwen3.5: `<function=NAME>` holds a `<parameter=KEY>` an argument. Text is bare; other values are JSON."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from rushlight.chat.markup.dialect import Block, Dialect, read_json, skip, to_json
from rushlight.chat.markup.lark import Rules, literal
from rushlight.chat.markup.schemas import ANNOTATIONS
from rushlight.chat.turn import Tool

Schema = Mapping[str, Any]

_END_OF_VALUE = "\n</parameter>"
_CLOSING = "</function>\n</tool_call>"
_FUNCTION = re.compile(r"<tool_call>\n<function=([^\n]*)>\n")
_PARAMETER = re.compile(r"<parameter=([^\n]*)>\n")
_MAX_FLAT_ARGUMENTS = 64  # Each gets its own copy of the schema's definitions.
_DEFINITIONS = ("$defs", "definitions")
_FLAT = {"type", "properties", "required", "additionalProperties", *_DEFINITIONS}
_NEEDS_THE_WHOLE = re.compile(r'"\$ref": "(?!#/(\$defs|definitions)/)')
# The template writes earlier values as Python does, and the model follows suit.
_KEYWORDS = {
    "null": {"null": "null", "None": "null"},
    "boolean": {"true": "true", "True": "true", "false": "false", "False": "false"},
}


class Qwen35(Dialect):
    name = "qwen3.5"

    def recognises(self, template_source: str) -> bool:
        return all(marker in template_source for marker in ("<tool_call>", "<function=", "<parameter="))

    def grammar(self, rules: Rules, tools: Sequence[Tool], *, parallel: bool) -> str:
        free_text = rules.text_through(_END_OF_VALUE)
        function = rules.add(*(_function_rule(rules, tool, free_text) for tool in tools))
        call = rules.add(rf'"\n<function=" {function} {literal(_CLOSING)}')
        return rf'{call} ("\n<tool_call>" {call})*' if parallel else call

    def read(self, text: str, start: int, tools: Mapping[str, Tool]) -> Block:
        function = _FUNCTION.match(text, start)
        if not function or function[1] not in tools:
            raise ValueError("expected a declared function")
        schema = tools[function[1]].parameters
        if _is_flat(schema):
            arguments, position = _read_parameters(text, function.end(), schema)
        else:
            skip(text, function.end(), "{")
            arguments, position = read_json(text, function.end())
            position = skip(text, position, "\n")
        return Block([(function[1], arguments)], skip(text, position, _CLOSING))


def _is_flat(schema: Schema) -> bool:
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


def _function_rule(rules: Rules, tool: Tool, free_text: str) -> str:
    schema = tool.parameters
    parts = [literal(f"{tool.name}>\n")]
    if not _is_flat(schema):
        return rf'{parts[0]} {rules.json(schema)} "\n"'
    for name, value_schema in schema.get("properties", {}).items():
        words, any_text = _bare_values(value_schema, schema)
        if any_text:
            value = free_text
        elif words:
            value = rules.add(*(literal(word + _END_OF_VALUE) for word in words))
        else:
            value = f"{rules.json(_standalone(value_schema, schema))} {literal(_END_OF_VALUE)}"
        head = literal(f"<parameter={name}>\n")
        parts.append(rf'({head} {value} "\n"){"" if name in schema.get("required", ()) else "?"}')
    return " ".join(parts)


def _read_parameters(text: str, position: int, schema: Schema) -> tuple[str, int]:
    members = []
    while parameter := _PARAMETER.match(text, position):
        if parameter[1] not in schema.get("properties", {}):
            raise ValueError("expected a declared parameter")
        words, any_text = _bare_values(schema["properties"][parameter[1]], schema)
        if words or any_text:
            position = text.index(_END_OF_VALUE, parameter.end())
            written = text[parameter.end() : position]
            value = words.get(written) or to_json(written)
        else:
            value, position = read_json(text, parameter.end())
        members.append(f"{to_json(parameter[1])}: {value}")
        position = skip(text, position, f"{_END_OF_VALUE}\n")
    return "{" + ", ".join(members) + "}", position


def _bare_values(schema: Schema, root: Schema) -> tuple[dict[str, str], bool]:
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


def _standalone(schema: Schema, root: Schema) -> Schema:
    """One argument's schema, with the definitions that it may refer to."""
    return {**schema, **{keyword: root[keyword] for keyword in _DEFINITIONS if keyword in root}}


DIALECT = Qwen35()
