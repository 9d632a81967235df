"""A call as an answer to a schema, for servers that enforce those but not `tool_choice`."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from rushlight.chat.markup.dialect import to_json
from rushlight.chat.markup.schemas import DEFINITIONS
from rushlight.chat.turn import Tool, ToolCall


def call_schema(tools: Sequence[Tool]) -> dict[str, Any]:
    calls = [
        {
            "type": "object",
            "properties": {"name": {"enum": [tool.name]}, "arguments": {"type": "object", **tool.parameters}},
            "required": ["name", "arguments"],
        }
        for tool in tools
    ]
    # A reference starts from the root.
    return {"anyOf": calls} | {
        keyword: {name: value for tool in tools for name, value in tool.parameters.get(keyword, {}).items()}
        for keyword in DEFINITIONS
    }


def read_call(text: str, tools: Sequence[Tool]) -> ToolCall | None:
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        written = json.loads(text)
        if any(tool.name == written["name"] for tool in tools):
            return ToolCall("", written["name"], to_json(written["arguments"]))
    return None
