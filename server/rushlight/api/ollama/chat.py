"""The body of /api/chat, and its translation into a turn."""

import json
from collections import defaultdict, deque
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from rushlight.api.common.fields import Json, invalid, not_text
from rushlight.api.common.tools import ChatTool
from rushlight.api.http.body import Wire
from rushlight.api.http.dialect import Caller
from rushlight.api.ollama.options import Generating
from rushlight.chat.checks import ends_with_a_begun_reply
from rushlight.chat.turn import Message, ToolCall, Turn


class FunctionCall(Wire):
    name: str
    arguments: Json = {}


class Call(Wire):
    id: str = ""
    function: FunctionCall


class ChatMessage(Wire):
    role: Annotated[
        Literal["system", "user", "assistant", "tool", "thinking"],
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
        return all(message.role == "thinking" for message in self.messages)

    def to_turn(self, caller: Caller) -> Turn:
        messages = _messages(self.messages)
        return Turn(
            messages=messages,
            continues=ends_with_a_begun_reply(messages),
            tools=tuple(tool.to_tool(f"tools[{at}]") for at, tool in enumerate(self.tools)),
            **self.turn_fields(caller),
        )

    def content(self, text: str, thinking: str, calls: Sequence[Json]) -> Json:
        extras = {"thinking": thinking, "tool_calls": list(calls)}
        return {"message": {"role": "assistant", "content": text} | {k: v for k, v in extras.items() if v}}

    def ending(self, text: str, messages_dropped: int) -> Json:
        return {}


def _messages(given: Sequence[ChatMessage]) -> tuple[Message, ...]:
    messages: list[Message] = []
    unanswered, thought = _Unanswered(()), None
    for at, message in enumerate(given):
        if message.images:
            raise not_text(f"messages[{at}].images", "images")
        if message.role == "thinking":  # Continue replays a reply's thinking as a message before it.
            thought = message.content
            continue
        calls = tuple(
            ToolCall(call.id or f"call_{at}_{n}", call.function.name, json.dumps(call.function.arguments))
            for n, call in enumerate(message.tool_calls)
        )
        unanswered = _Unanswered(calls) if calls else unanswered
        answers = unanswered.take(message, f"messages[{at}]") if message.role == "tool" else None
        thinking = (message.thinking or thought) if message.role == "assistant" else None
        messages.append(Message(message.role, message.content, None, thinking, calls, answers))
        thought = None
    return tuple(messages)


class _Unanswered:
    """Ollama's calls need no ids, so a result may find its call by name, or only by order."""

    def __init__(self, calls: Sequence[ToolCall]) -> None:
        self._left = dict(enumerate(calls))
        self._places: dict[tuple[str, str | None], deque[int]] = defaultdict(deque)
        for at, call in enumerate(calls):
            for key in (("id", call.id), ("name", call.name), ("any", None)):
                self._places[key].append(at)

    def take(self, result: ChatMessage, param: str) -> str:
        for key in (("id", result.tool_call_id), ("name", result.tool_name), ("any", None)):
            while self._places[key]:
                if call := self._left.pop(self._places[key].popleft(), None):
                    return call.id
        raise invalid(param, "this tool result answers no earlier tool call")
