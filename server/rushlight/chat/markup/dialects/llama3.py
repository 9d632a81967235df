"""Llama 3.2: a reply that is one bare JSON object, with `parameters` for the arguments."""

from collections.abc import Mapping, Sequence
from typing import Any

from rushlight.chat.markup.dialect import Block, Dialect, Entry, json_call, read_json_call
from rushlight.chat.markup.lark import Rules
from rushlight.chat.turn import Tool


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

    def grammar(self, rules: Rules, tools: Sequence[Tool], *, parallel: bool) -> str:
        return json_call(rules, tools, "parameters")

    def read(self, text: str, start: int, tools: Mapping[str, Tool]) -> Block:
        return read_json_call(text, start, "parameters")


DIALECT = Llama3()
