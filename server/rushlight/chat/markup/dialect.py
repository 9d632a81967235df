"""What a model family must define: how it sees tools, how it writes calls, and how those are read."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from rushlight.chat.markup.lark import Rules, literal
from rushlight.chat.turn import Tool

# A message in the shape that Hugging Face templates take, with each call's arguments as a mapping.
Entry = dict[str, Any]


class Block(NamedTuple):
    """Whole calls, as names with their arguments in JSON, and where their markup ends."""

    calls: list[tuple[str, str]]
    end: int


class Dialect(ABC):
    name: str
    opening = "<tool_call>"
    bare = False  # Calls have no tags, so only the start of a reply can be one.
    trial_lead = ""  # `Intent.lead`, in a family whose models need help to decide whether to call
    call_bias: Mapping[str, float] = {}  # added to these tokens' logits in a reply that must be calls
    after_reasoning = "\n\n"
    template_switches: tuple[str, ...] = ()  # words in a system message that the template would act on

    @abstractmethod
    def recognises(self, template_source: str) -> bool: ...

    def present(self, entries: list[Entry], tools: Sequence[Tool]) -> tuple[list[Entry], dict[str, Any]]:
        """The template's messages and variables. By default it knows tools, calls and results itself."""
        return entries, {"tools": [declaration(tool) for tool in tools]} if tools else {}

    @abstractmethod
    def grammar(self, rules: Rules, tools: Sequence[Tool], *, parallel: bool) -> str:
        """A Lark expression for the rest of a reply, once `opening` has been written."""

    def openings(self, tools: Iterable[str]) -> list[str]:
        """Every way in which a call of one of these can begin."""
        return [self.opening]

    def only_calls(self, rules: Rules, tools: Sequence[Tool], *, parallel: bool, beside_json: bool) -> str:
        """A Lark expression for a reply that is calls. With `beside_json`, a JSON answer is allowed too."""
        return f"{literal(self.opening)} {self.grammar(rules, tools, parallel=parallel)}"

    @abstractmethod
    def read(self, text: str, start: int, tools: Mapping[str, Tool]) -> Block:
        """Reads the block whose opening is at `start`. Raises ValueError unless it is whole."""

    def calls_before_stutter(self, markup: Iterable[str]) -> list[tuple[str, str]]:
        """In a family that loops: the calls of an unfinished block, once it has run away."""
        return []


def declaration(tool: Tool) -> dict[str, Any]:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}


def with_instructions(entries: list[Entry], instructions: str) -> list[Entry]:
    """Adds to the opening system message, or makes one."""
    if entries and entries[0]["role"] == "system":
        return [entries[0] | {"content": f"{entries[0]['content']}\n\n{instructions}"}, *entries[1:]]
    return [{"role": "system", "content": instructions}, *entries]


def to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def json_call(rules: Rules, tools: Sequence[Tool], key: str, naming: str = "") -> str:
    """A rule for `{"name": NAME, KEY: ARGUMENTS}`, after its brace. The rule `naming` replaces its key."""
    naming = naming or literal('"name"')

    def head(tool: Tool) -> str:
        # The lexer never backs up, so longer literals would shut out a JSON answer that starts alike.
        return " ".join([naming, *map(literal, (": ", to_json(tool.name), ", ", to_json(key), ": "))])

    return rules.add(*(f'{head(tool)} {rules.json(tool.parameters)} "}}"' for tool in tools))


def skip(text: str, start: int, markup: str) -> int:
    if not text.startswith(markup, start):
        raise ValueError(f"expected {markup!r}")
    return start + len(markup)


def read_json(text: str, start: int) -> tuple[str, int]:
    """The JSON value at `start` as it was written, since a round trip could change a number, and its end."""
    end = json.JSONDecoder(parse_int=str).raw_decode(text, start)[1]
    return text[start:end], end


def read_json_call(text: str, start: int, key: str, head: str = '{"name": ') -> Block:
    """Reads `{"name": NAME, KEY: ARGUMENTS}`."""
    position = skip(text, start, head)
    skip(text, position, '"')
    name, position = read_json(text, position)
    position = skip(text, position, f", {to_json(key)}: ")
    skip(text, position, "{")
    arguments, position = read_json(text, position)
    return Block([(json.loads(name), arguments)], skip(text, position, "}"))
