"""Calls as a Python list, `[f(city='Oslo', days=2), g()]`. A value is JSON, or Python's own for a plain one.

Arguments that cannot stand alone go in as one object, `f(**{...})`, so every call still fits its schema.
"""

import ast
import json
import re
from collections.abc import Mapping, Sequence

from rushlight.chat.markup.arguments import Schema, bare_values, is_flat, possible_arguments, standalone
from rushlight.chat.markup.dialect import Block, read_json, skip, to_json
from rushlight.chat.markup.lark import Rules, literal
from rushlight.chat.turn import Tool

_QUOTED = r"'([^'\\\x00-\x1f]|\\['\\nrt])*'"
_PYTHON_VALUE = re.compile(f"{_QUOTED}|True|False|None")
_KEYWORD = re.compile(r"([^=(), ]+)=")


def opening(name: str) -> str:
    return f"[{name}("


def grammar(rules: Rules, tools: Sequence[Tool], *, parallel: bool) -> str:
    arguments = {tool.name: _arguments_rule(rules, tool.parameters) for tool in tools}
    # The bracket and the name are one lexeme, so that prose may still begin with a bracket.
    first, further = (
        rules.add(*(f'{literal(f"{before}{name}(")} {rule} ")"' for name, rule in arguments.items()))
        for before in ("[", ", ")
    )
    return f'{first} {further}* "]"' if parallel else f'{first} "]"'


def read(text: str, start: int, tools: Mapping[str, Tool]) -> Block:
    calls: list[tuple[str, str]] = []
    position = start
    while not calls or not text.startswith("]", position):
        position = skip(text, position, ", " if calls else "[")
        name = next((name for name in tools if text.startswith(f"{name}(", position)), None)
        if name is None:
            raise ValueError("expected a declared function")
        arguments, position = _read_arguments(text, position + len(name) + 1)
        calls.append((name, arguments))
        position = skip(text, position, ")")
    return Block(calls, position + 1)


def _arguments_rule(rules: Rules, schema: Schema) -> str:
    properties = schema.get("properties", {})
    if not is_flat(schema) or not all(name.isidentifier() for name in properties):
        return f'"**" {rules.json(schema)}'
    # From the last argument back: those from here on, as the first in the call and as later ones.
    as_first = as_later = '""'
    for name in reversed(possible_arguments(schema)):
        given = rules.add(f"{literal(f'{name}=')} {_value_rule(rules, properties[name], schema)} {as_later}")
        if name in schema.get("required", ()):
            as_first, as_later = given, rules.add(f'", " {given}')
        else:
            as_first, as_later = rules.add(given, as_first), rules.add(f'", " {given}', as_later)
    return as_first


def _value_rule(rules: Rules, schema: Schema, root: Schema) -> str:
    words, any_text = bare_values(schema, root)
    spellings = (repr(json.loads(value)) for value in dict.fromkeys(words.values()))
    return rules.add(
        rules.json(standalone(schema, root)),
        *(literal(spelling) for spelling in spellings if _PYTHON_VALUE.fullmatch(spelling)),
        *([f"/{_QUOTED}/"] if any_text else []),
    )


def _read_arguments(text: str, position: int) -> tuple[str, int]:
    if text.startswith("**{", position):
        return read_json(text, position + 2)
    members: list[str] = []
    while not text.startswith(")", position):
        keyword = _KEYWORD.match(text, skip(text, position, ", " if members else ""))
        if not keyword:
            raise ValueError("expected an argument's name")
        if spelled := _PYTHON_VALUE.match(text, keyword.end()):
            value, position = to_json(ast.literal_eval(spelled[0])), spelled.end()
        else:
            value, position = read_json(text, keyword.end())
        members.append(f"{to_json(keyword[1])}: {value}")
    return "{" + ", ".join(members) + "}", position
