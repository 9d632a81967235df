"""Messages in the shape that chat templates take, with all that a user supplied kept as text."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from rushlight.chat.markup.dialect import Entry
from rushlight.chat.template import ChatTemplate
from rushlight.chat.turn import Message, ToolCall
from rushlight.chat.vocabulary import Vocabulary
from rushlight.errors import RushlightError

UNPARSED = "unparsed_arguments"

_PROBE = "a probe of the system role"


class History:
    def __init__(self, template: ChatTemplate, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._system_first = _shows_system(template, ("system", "user"))
        self._system_later = _shows_system(template, ("user", "assistant", "system", "user"))
        self._system_alone = _shows_system(template, ("system",))

    def entries(self, messages: Sequence[Message]) -> list[Entry]:
        """The opening system messages become one, with the later ones too if the template needs that."""
        opening = next((n for n, message in enumerate(messages) if message.role != "system"), len(messages))
        system, rest = list(messages[:opening]), list(messages[opening:])
        if not self._system_later:
            system += (message for message in rest if message.role == "system")
            rest = [message for message in rest if message.role != "system"]
        if system:
            rest.insert(0, Message("system", "\n\n".join(message.content for message in system)))
        return [self._vocabulary.as_text(_entry(message)) for message in rest]

    def in_accepted_roles(self, entries: list[Entry]) -> list[Entry]:
        """A template that insists on a question gets an empty one."""
        entries = self._without_refused_system(entries)
        if any(entry["role"] == "user" for entry in entries) or (entries and self._system_alone):
            return entries
        at = int(bool(entries) and entries[0]["role"] == "system")
        return [*entries[:at], {"role": "user", "content": ""}, *entries[at:]]

    def _without_refused_system(self, entries: list[Entry]) -> list[Entry]:
        """A template with no system role gets those words at the head of the user's first message."""
        if self._system_first or not entries or entries[0]["role"] != "system":
            return entries
        system, *rest = entries
        if rest and rest[0]["role"] == "user":
            return [rest[0] | {"content": f"{system['content']}\n\n{rest[0]['content']}"}, *rest[1:]]
        return [system | {"role": "user"}, *rest]


def _shows_system(template: ChatTemplate, roles: Sequence[str]) -> bool:
    entries = [{"role": role, "content": _PROBE if role == "system" else "Hello"} for role in roles]
    try:
        return _PROBE in template.render(entries, {})
    except RushlightError:
        return False


def _entry(message: Message) -> Entry:
    entry: Entry = {"role": message.role, "content": message.content}
    if message.name:
        entry["name"] = message.name
    if message.reasoning:
        entry["reasoning_content"] = message.reasoning
    if message.role == "tool":
        entry["tool_call_id"] = message.tool_call_id
    if message.tool_calls:
        entry["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": past_arguments(call)},
            }
            for call in message.tool_calls
        ]
    return entry


def past_arguments(call: ToolCall) -> dict[str, Any]:
    """Templates take only a mapping, so what a model once left unfinished is shown as one string."""
    with suppress(ValueError):
        # Unlike `json`, this refuses lone surrogates and deep nesting, which a prompt cannot hold.
        arguments = from_json(call.arguments.strip() or "{}")
        if isinstance(arguments, dict):
            json.dumps(arguments, allow_nan=False)
            return arguments
    return {UNPARSED: call.arguments}
