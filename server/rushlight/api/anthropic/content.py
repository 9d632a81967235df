"""A request's content blocks, and their translation into messages and the documents that may be cited."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AliasPath, BeforeValidator, Field

from rushlight.api.anthropic.citations import Origin, OriginKind
from rushlight.api.common.fields import Json, invalid, not_text, unsupported
from rushlight.api.http.body import Wire
from rushlight.chat.backends.enclosed import enclose
from rushlight.chat.turn import Message, ToolCall

_ALLOWED_IN = {
    "system": ("text",),
    "user": ("text", "document", "search_result", "tool_result"),
    "assistant": ("text", "thinking", "redacted_thinking", "tool_use"),
    "tool result": ("text", "document", "search_result"),
    "document": ("text",),
}
# Claude Code opens its system prompt with this. It changes with each request, so nothing would be cached.
_BILLING_LINE = re.compile(r"\Ax-anthropic-billing-header:.*\n*")


def _as_blocks(content: Any) -> Any:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


class Text(Wire):
    """Any type is let in at each level, so that a wrong one can be refused by its name."""

    type: str
    text: str | None = None


Texts = Annotated[list[Text], BeforeValidator(_as_blocks)]
Placed = TypeVar("Placed", bound=Text)


class DocumentSource(Wire):
    type: str
    data: str = ""
    content: Texts = []


class CitationSwitch(Wire):
    enabled: bool = False


class Part(Text):
    """Text, a document or a search result."""

    source: str | DocumentSource | None = None
    content: Texts = []
    title: str | None = None
    context: str = ""
    citations: CitationSwitch | list[Any] = []  # A replayed answer has a list.


Parts = Annotated[list[Part], BeforeValidator(_as_blocks)]


class Block(Part):
    """Those, or thinking, a tool's call or its result."""

    thinking: str = ""
    id: str | None = None
    name: str | None = None
    input: Json = {}
    tool_use_id: str | None = None
    result: Parts = Field([], validation_alias=AliasPath("content"))
    is_error: bool = False
    status: str = "completed"


class InputMessage(Wire):
    role: Literal["user", "assistant", "system"]
    content: Annotated[list[Block], BeforeValidator(_as_blocks)]


class Transcript:
    def __init__(self, system: Sequence[Part], given: Sequence[InputMessage]) -> None:
        self.origins: list[Origin] = []  # of each text that may be cited
        self.search_results = 0
        self._documents = 0
        instructions = _BILLING_LINE.sub("", self._text(system, "system", "system"))
        messages = [Message("system", instructions)] if instructions else []
        for at, message in enumerate(given):
            param = f"messages[{at}].content"
            if message.role == "assistant":
                messages.append(_answer(message.content, param))
            else:
                messages += self._results_then_text(message, param)
        self.messages = tuple(_combined(messages))

    def _results_then_text(self, message: InputMessage, param: str) -> Iterator[Message]:
        texts = []
        for block, place in _placed(message.content, param, message.role):
            if block.type != "tool_result":
                texts.append(self._shown(block, place))
                continue
            result = self._text(block.result, f"{place}.content", "tool result")
            call_id = _needed(block.tool_use_id, f"{place}.tool_use_id")
            if block.status not in ("completed", "failed"):
                raise unsupported(f"{place}.status", "Send a call's result once, when it has ended.")
            has_failed = block.is_error or block.status == "failed"
            yield Message("tool", f"Error: {result}" if has_failed else result, tool_call_id=call_id)
        if texts or not message.content:
            yield Message(message.role, "\n\n".join(texts))

    def _text(self, blocks: Sequence[Part], param: str, within: str) -> str:
        return "\n\n".join(self._shown(block, place) for block, place in _placed(blocks, param, within))

    def _shown(self, block: Part, param: str) -> str:
        if block.type == "text":
            return _needed(block.text, f"{param}.text")
        kind, parts = _parts(block, param)
        if kind == "search_result_location":
            index, self.search_results = self.search_results, self.search_results + 1
        else:
            index, self._documents = self._documents, self._documents + 1
        if isinstance(block.citations, CitationSwitch) and block.citations.enabled:
            url = block.source if isinstance(block.source, str) else ""
            self.origins += [Origin(kind, index, at, text, block.title, url) for at, text in enumerate(parts)]
        return enclose(block.title or "", block.context, parts)


def _combined(messages: Sequence[Message]) -> Iterator[Message]:
    """In this API, messages of one role in a row are one turn."""
    for role, group in groupby(messages, lambda message: message.role):
        run = list(group)
        if role == "tool":
            yield from run
            continue
        yield Message(
            role,
            "\n\n".join(message.content for message in run if message.content),
            reasoning="".join(message.reasoning or "" for message in run) or None,
            tool_calls=tuple(call for message in run for call in message.tool_calls),
        )


def _answer(blocks: Sequence[Block], param: str) -> Message:
    placed = list(_placed(blocks, param, "assistant"))
    calls = tuple(
        ToolCall(_needed(b.id, f"{place}.id"), _needed(b.name, f"{place}.name"), json.dumps(b.input))
        for b, place in placed
        if b.type == "tool_use"
    )
    # With no gap, since a cited answer is cut into blocks between its sentences.
    text = "".join(_needed(b.text, f"{place}.text") for b, place in placed if b.type == "text")
    return Message("assistant", text, reasoning="".join(b.thinking for b in blocks) or None, tool_calls=calls)


def _parts(block: Part, param: str) -> tuple[OriginKind, list[str]]:
    source = block.source
    if block.type == "search_result":
        if not isinstance(source, str):
            raise invalid(f"{param}.source", "a search result needs one, as a string")
        return "search_result_location", _texts(block.content, f"{param}.content")
    if not isinstance(source, DocumentSource):
        raise invalid(f"{param}.source", "a document needs one, as an object")
    if source.type == "content":
        return "content_block_location", _texts(source.content, f"{param}.source.content")
    if source.type != "text":
        advice = f"Send a document as text, not as {source.type!r}, or add the file to a store and ask that."
        raise unsupported(f"{param}.source.type", advice)
    return "char_location", [source.data]


def _texts(blocks: Sequence[Text], param: str) -> list[str]:
    return [_needed(block.text, f"{place}.text") for block, place in _placed(blocks, param, "document")]


def _placed(blocks: Sequence[Placed], param: str, within: str) -> Iterator[tuple[Placed, str]]:
    for at, block in enumerate(blocks):
        place = f"{param}[{at}]"
        if block.type == "image":
            raise not_text(place, block.type)
        if block.type not in (allowed := _ALLOWED_IN[within]):
            advice = f"It is {block.type!r}, and {within} content may be {', '.join(allowed)}."
            raise unsupported(f"{place}.type", advice)
        yield block, place


def _needed(value: str | None, param: str) -> str:
    if value is None:
        raise invalid(param, "it is missing")
    return value
