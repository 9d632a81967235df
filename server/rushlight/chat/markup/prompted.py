"""The dialect for a template that knows nothing of tools: they are explained in the system message."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from rushlight.chat.markup.dialect import (
    Block,
    Dialect,
    Entry,
    declaration,
    json_call,
    read_json_call,
    skip,
    to_json,
    with_instructions,
)
from rushlight.chat.markup.lark import Rules
from rushlight.chat.turn import Tool

_INSTRUCTIONS = """\
You can call functions. When one of them does what the user asks, reply with a list of calls in this form:
<tool_call>[{"name": "function_name", "arguments": {"argument_name": "value"}}]</tool_call>
Their results come back in <tool_response> tags. When no function is needed, answer in plain words.

You have access to the following tools:
"""


class Prompted(Dialect):
    """Writes `<tool_call>[{"name": NAME, "arguments": ARGUMENTS}, ...]</tool_call>`."""

    name = "prompted"
    after_newest_results = ""

    def recognises(self, template_source: str) -> bool:
        return True

    def present(self, entries: list[Entry], tools: Sequence[Tool]) -> tuple[list[Entry], dict[str, Any]]:
        plain: list[Entry] = []
        names: dict[str, str] = {}  # Some clients use a call's id again in a later turn.
        for role, run in groupby(entries, key=lambda entry: entry["role"]):
            if role == "tool":
                results = [(names.get(entry["tool_call_id"], "A call"), entry["content"]) for entry in run]
                plain.append({"role": "user", "content": self.report(results)})
                continue
            for entry in run:
                names |= {call["id"]: call["function"]["name"] for call in entry.get("tool_calls", ())}
                plain.append(_with_calls_as_text(entry))
        if entries and entries[-1]["role"] == "tool":
            plain[-1]["content"] += self.after_newest_results
        return with_instructions(plain, self.explain(tools)) if tools else plain, {}

    def explain(self, tools: Sequence[Tool]) -> str:
        return f"{_INSTRUCTIONS}<tools>{to_json([declaration(tool) for tool in tools])}</tools>"

    def report(self, results: Sequence[tuple[str, str]]) -> str:
        """The user's message that carries results, each a function's name and what it returned."""
        return "\n".join(f"<tool_response>{text}</tool_response>" for _, text in results)

    def grammar(self, rules: Rules, tools: Sequence[Tool], *, parallel: bool) -> str:
        call = rules.add('"{" ' + json_call(rules, tools, "arguments"))
        more = f'(", " {call})*' if parallel else ""
        return f'"[" {call} {more} "]</tool_call>"'

    def read(self, text: str, start: int, tools: Mapping[str, Tool]) -> Block:
        each = list(listed_calls(text, start))
        return Block([call for (call,), _ in each], skip(text, each[-1].end, "]</tool_call>"))


def listed_calls(text: str, start: int) -> Iterator[Block]:
    """One call at a time. Raises ValueError on reaching one that is not whole."""
    yield (call := read_json_call(text, skip(text, start, "<tool_call>["), "arguments"))
    while text.startswith(", ", call.end):
        yield (call := read_json_call(text, call.end + 2, "arguments"))


def _with_calls_as_text(entry: Entry) -> Entry:
    if "tool_calls" not in entry:
        return entry
    calls = to_json([call["function"] for call in entry["tool_calls"]])
    return {"role": "assistant", "content": f"{entry['content']}<tool_call>{calls}</tool_call>"}
