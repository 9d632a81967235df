"""Qwen3 and Qwen2.5: one JSON object in each `<tool_call>`."""

from collections.abc import Mapping, Sequence

from rushlight.chat.markup.dialect import Block, Dialect, json_call, read_json_call, skip
from rushlight.chat.markup.lark import Rules, literal
from rushlight.chat.turn import Tool

_CLOSING = "\n</tool_call>"


class Qwen3(Dialect):
    name = "qwen3"

    def recognises(self, template_source: str) -> bool:
        markers = ("<tool_call>", "tool_calls", "<tool_response>", '"arguments"')
        return all(marker in template_source for marker in markers) and "<function=" not in template_source

    def grammar(self, rules: Rules, tools: Sequence[Tool], *, parallel: bool) -> str:
        head = literal("\n{")
        call = rules.add(f"{head} {json_call(rules, tools, 'arguments')} {literal(_CLOSING)}")
        return rf'{call} ("\n<tool_call>" {call})*' if parallel else call

    def read(self, text: str, start: int, tools: Mapping[str, Tool]) -> Block:
        calls, position = read_json_call(text, skip(text, start, "<tool_call>\n"), "arguments")
        return Block(calls, skip(text, position, _CLOSING))


DIALECT = Qwen3()
