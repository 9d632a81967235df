"""Llama 3.2: a reply that is one bare JSON object with `parameters`, or a Python list of calls."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rushlight.chat.markup import python_calls
from rushlight.chat.markup.dialect import Block, Dialect, Entry, json_call, read_json_call
from rushlight.chat.markup.lark import Rules, literal
from rushlight.chat.turn import Tool

# The template asks for the first, but the models were trained on the others too.
_TYPED = ('"type"', ": ", '"function"', ", ")
_NAMINGS = (('"name"',), (*_TYPED, '"name"'), (*_TYPED, '"function"'))


class Llama3(Dialect):
    name = "llama3"
    opening = "{"
    bare = True

    def recognises(self, template_source: str) -> bool:
        return "<|start_header_id|>" in template_source and "ipython" in template_source

    def present(self, entries: list[Entry], tools: Sequence[Tool]) -> tuple[list[Entry], dict[str, Any]]:
        """The template takes one call a message, and drops any text beside it."""
        singly: list[Entry] = []
        unanswered: dict[str, Entry] = {}
        for entry in entries:
            if entry["role"] == "tool" and entry["tool_call_id"] in unanswered:
                singly += [unanswered.pop(entry["tool_call_id"]), entry]
                continue
            singly += unanswered.values()
            unanswered = {
                call["id"]: {"role": "assistant", "content": "", "tool_calls": [call]}
                for call in entry.get("tool_calls", ())
            }
            if entry["content"] or not unanswered:
                singly.append({key: value for key, value in entry.items() if key != "tool_calls"})
        singly += unanswered.values()
        messages, variables = super().present(singly, tools)
        # The template turns the first message after the system's into the user's, whoever wrote it.
        first_role = next((entry["role"] for entry in messages if entry["role"] != "system"), None)
        return messages, variables if first_role == "user" else variables | {"tools_in_user_message": False}

    def openings(self, tools: Iterable[str]) -> list[str]:
        return [self.opening, *map(python_calls.opening, tools)]

    def only_calls(self, rules: Rules, tools: Sequence[Tool], *, parallel: bool, beside_json: bool) -> str:
        forms = [super().only_calls(rules, tools, parallel=parallel, beside_json=beside_json)]
        if not beside_json:  # An answer may be a list, and the lexer could not keep both open.
            forms.append(python_calls.grammar(rules, tools, parallel=parallel))
        return f"{rules.optional_token('<|python_tag|>')} {rules.add(*forms)}"

    def grammar(self, rules: Rules, tools: Sequence[Tool], *, parallel: bool) -> str:
        naming = rules.add(*(" ".join(map(literal, parts)) for parts in _NAMINGS))
        return json_call(rules, tools, "parameters", naming)

    def read(self, text: str, start: int, tools: Mapping[str, Tool]) -> Block:
        for head in (f"{{{''.join(parts)}: " for parts in _NAMINGS):
            if text.startswith(head, start):
                return read_json_call(text, start, "parameters", head)
        return python_calls.read(text, start, tools)


DIALECT = Llama3()
