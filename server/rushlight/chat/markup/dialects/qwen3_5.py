"""Qwen3.5: `<function=NAME>` holds a `<parameter=KEY>` an argument. Text is bare; other values are JSON."""

import re
from collections.abc import Mapping, Sequence

from rushlight.chat.markup.arguments import Schema, bare_values, is_flat, possible_arguments, standalone
from rushlight.chat.markup.dialect import Block, Dialect, read_json, skip, to_json
from rushlight.chat.markup.lark import Rules, literal
from rushlight.chat.turn import Tool

_END_OF_VALUE = "\n</parameter>"
_CLOSING = "</function>\n</tool_call>"
_FUNCTION = re.compile(r"<tool_call>\n<function=([^\n]*)>\n")
_PARAMETER = re.compile(r"<parameter=([^\n]*)>\n")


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
        if is_flat(schema):
            arguments, position = _read_parameters(text, function.end(), schema)
        else:
            skip(text, function.end(), "{")
            arguments, position = read_json(text, function.end())
            position = skip(text, position, "\n")
        return Block([(function[1], arguments)], skip(text, position, _CLOSING))


def _function_rule(rules: Rules, tool: Tool, free_text: str) -> str:
    schema = tool.parameters
    parts = [literal(f"{tool.name}>\n")]
    if not is_flat(schema):
        return rf'{parts[0]} {rules.json(schema)} "\n"'
    for name, value_schema in possible_arguments(schema).items():
        words, any_text = bare_values(value_schema, schema)
        if any_text:
            value = free_text
        elif words:
            value = rules.add(*(literal(word + _END_OF_VALUE) for word in words))
        else:
            value = f"{rules.json(standalone(value_schema, schema))} {literal(_END_OF_VALUE)}"
        head = literal(f"<parameter={name}>\n")
        parts.append(rf'({head} {value} "\n"){"" if name in schema.get("required", ()) else "?"}')
    return " ".join(parts)


def _read_parameters(text: str, position: int, schema: Schema) -> tuple[str, int]:
    members = []
    while parameter := _PARAMETER.match(text, position):
        if parameter[1] not in schema.get("properties", {}):
            raise ValueError("expected a declared parameter")
        words, any_text = bare_values(schema["properties"][parameter[1]], schema)
        if words or any_text:
            position = text.index(_END_OF_VALUE, parameter.end())
            written = text[parameter.end() : position]
            value = words.get(written) or to_json(written)
        else:
            value, position = read_json(text, parameter.end())
        members.append(f"{to_json(parameter[1])}: {value}")
        position = skip(text, position, f"{_END_OF_VALUE}\n")
    return "{" + ", ".join(members) + "}", position


DIALECT = Qwen35()
