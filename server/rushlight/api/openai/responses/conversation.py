"""Gathers a request's items, stored and given, and reads them as a turn's messages."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from rushlight.api.common.fields import invalid
from rushlight.api.openai.responses.items import (
    CALLS,
    RESULTS,
    AdditionalTools,
    InputItem,
    ItemReference,
    MessageItem,
    ResultItem,
    new_item_id,
)
from rushlight.api.openai.responses.tools.toolset import flat_name
from rushlight.chat.freeform import as_arguments
from rushlight.chat.turn import Message, ToolCall
from rushlight.errors import RushlightError
from rushlight.state.responses import Item, StoredResponses


@dataclass(frozen=True)
class Conversation:
    history: Sequence[Item]  # by way of `previous_response_id`
    given: Sequence[Item]

    def messages(self, instructions: str | None) -> tuple[Message, ...]:
        # A past search is not shown to the model: each turn is given its own sources.
        items = (item for item in (*self.history, *self.given) if item["type"] != "file_search_call")
        messages: list[Message] = []
        for by_the_model, run in groupby(items, key=_is_by_the_model):
            if by_the_model:
                messages += map(_reply, _replies(run))
            else:
                messages += map(_message, run)
        if not messages:
            raise invalid("input", "give text, or at least one message")
        return (Message("system", instructions), *messages) if instructions else tuple(messages)


def gather(
    previous_id: str | None, given: str | list[InputItem], stored: StoredResponses, max_characters: int
) -> Conversation:
    """Blocks. Ids are made unique, since they are the cursors of the list of input items."""
    history = [] if previous_id is None else stored.conversation(previous_id)
    taken = {item["id"] for item in history}
    open_calls: dict[str, str] = {}  # The name of each call that has no result yet.
    for item in history:
        _track(open_calls, item)
    wires = [MessageItem(role="user", content=given)] if isinstance(given, str) else given
    given_ids = {wire.call_id for wire in wires if isinstance(wire, ResultItem)}
    items, referenced_characters = [], 0
    for at, wire in enumerate(wires):
        if isinstance(wire, AdditionalTools):
            continue
        if isinstance(wire, ItemReference):
            item = stored.item(wire.id, f"input[{at}].id")
            referenced_characters += len(str(item))
            if referenced_characters > max_characters:
                raise _too_much_referenced(max_characters)
        else:
            item = wire.in_full(f"input[{at}]")
        if isinstance(wire, ResultItem) and wire.call_id is None:
            item["call_id"] = _first_open_call(open_calls, wire.name, given_ids, f"input[{at}].call_id")
        _track(open_calls, item)
        if item["id"] in taken:
            item["id"] = new_item_id(item["type"])
        taken.add(item["id"])
        items.append(item)
    return Conversation(history, items)


def _track(open_calls: dict[str, str], item: Item) -> None:
    if item["type"] in CALLS:
        open_calls[item["call_id"]] = item["name"]
    elif item["type"] in RESULTS:
        open_calls.pop(item["call_id"], None)
    elif item.get("role") == "user":
        open_calls.clear()


def _first_open_call(
    open_calls: dict[str, str], name: str | None, given_ids: set[str | None], param: str
) -> str:
    """Results that name no call answer, in order, the calls that no other result names."""
    for call_id, called in open_calls.items():
        if name in (None, called) and call_id not in given_ids:
            return call_id
    raise invalid(param, "give it, since no earlier call of that function is waiting for a result")


def _too_much_referenced(limit: int) -> RushlightError:
    message = f"The items that input refers to are over {limit} bytes. Send less, or raise limits.json_bytes."
    return RushlightError("request_too_large", message, param="input", details={"limit_bytes": limit})


def _is_by_the_model(item: Item) -> bool:
    return item["type"] in ("reasoning", *CALLS) or item.get("role") == "assistant"


def _replies(items: Iterable[Item]) -> Iterator[list[Item]]:
    """Reasoning, a message and calls are one reply, as in chat. A second message begins another."""
    reply: list[Item] = []
    has_text = has_calls = False
    for item in items:
        if item["type"] == "message" and has_text and not has_calls:
            yield reply
            reply = []
        reply.append(item)
        has_text |= item["type"] == "message"
        has_calls |= item["type"] in CALLS
    yield reply


def _reply(items: Sequence[Item]) -> Message:
    said = [part for item in items if item["type"] == "message" for part in item["content"]]
    thought = [p for item in items if item["type"] == "reasoning" for p in item["content"] or item["summary"]]
    calls = (_call(item) for item in items if item["type"] in CALLS)
    return Message("assistant", _text(said), reasoning=_text(thought) or None, tool_calls=tuple(calls))


def _call(item: Item) -> ToolCall:
    arguments = item["arguments"] if item["type"] == "function_call" else as_arguments(item["input"])
    return ToolCall(item["call_id"], flat_name(item), arguments)


def _message(item: Item) -> Message:
    if item["type"] in RESULTS:
        return Message("tool", _text(item["output"]), tool_call_id=item["call_id"])
    return Message("user" if item["role"] == "user" else "system", _text(item["content"]))


def _text(content: str | Sequence[dict[str, Any]]) -> str:
    return content if isinstance(content, str) else "\n".join(part["text"] for part in content)
