"""The body of /api/chat, and its translation into a turn."""

import json
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from rushlight.api.common.fields import Json, invalid, not_text
from rushlight.api.common.tools import ChatTool
from rushlight.api.http.body import Wire
from rushlight.api.http.dialect import Caller
from rushlight.api.ollama.options import Generating
from rushlight.chat.turn import Message, ToolCall, Turn


class FunctionCall(Wire):
    name: str
    arguments: Json = {}


class Call(Wire):
    id: str = ""
    function: FunctionCall


class ChatMessage(Wire):
    role: Annotated[
        Literal["system", "user", "assistant", "tool"],
        BeforeValidator(lambda role: role.lower() if isinstance(role, str) else role),
    ]
    content: str = ""
    thinking: str | None = None
    images: list[Any] = []
    tool_calls: list[Call] = []
    tool_name: str | None = None
    tool_call_id: str | None = None


class ChatRequest(Generating):
    messages: list[ChatMessage] = []
    tools: list[ChatTool] = []

    @property
    def only_loads(self) -> bool:
        return not self.messages

    def to_turn(self, caller: Caller) -> Turn:
        messages = _messages(self.messages)
        last = messages[-1]
        return Turn(
            messages=messages,
            continues=last.role == "assistant" and not last.tool_calls,
            tools=tuple(tool.to_tool(f"tools[{at}]") for at, tool in enumerate(self.tools)),
            **self.turn_fields(caller),
        )

    def content(self, text: str, thinking: str, calls: Sequence[Json]) -> Json:
        extras = {"thinking": thinking, "tool_calls": list(calls)}
        return {"message": {"role": "assistant", "content": text} | {k: v for k, v in extras.items() if v}}

    def ending(self, text: str) -> Json:
        return {}


def _messages(given: Sequence[ChatMessage]) -> tuple[Message, ...]:
    """Ollama's calls need no ids, so a result may find its call by name, or only by order."""
    messages: list[Message] = []
    unanswered: list[ToolCall] = []
    for at, message in enumerate(given):
        if message.images:
            raise not_text(f"messages[{at}].images", "images")
        if message.tool_calls and message.role != "assistant":
            raise invalid(f"messages[{at}].tool_calls", "only an assistant message can hold tool calls")
        calls = tuple(
            ToolCall(call.id or f"call_{at}_{n}", call.function.name, json.dumps(call.function.arguments))
            for n, call in enumerate(message.tool_calls)
        )
        unanswered = list(calls) or unanswered
        answers = _take_call(message, unanswered, f"messages[{at}]") if message.role == "tool" else None
        messages.append(Message(message.role, message.content, None, message.thinking, calls, answers))
    return tuple(messages)


def _take_call(result: ChatMessage, unanswered: list[ToolCall], param: str) -> str:
    if not unanswered:
        raise invalid(param, "this tool result answers no earlier tool call")
    call = max(unanswered, key=lambda call: (call.id == result.tool_call_id, call.name == result.tool_name))
    unanswered.remove(call)
    return call.id
