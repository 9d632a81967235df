"""Translates a turn's events into chat completion chunks, and joins those chunks into a whole reply."""

import secrets
import time
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from rushlight.api.common.report import logprob_entry, rushlight_object
from rushlight.api.openai.reports import completion_usage, joined_report, turn_usage, url_citations
from rushlight.chat.events import Event, Finish, ReasoningDelta, Searched, TextDelta, ToolCalled

Chunk = dict[str, Any]


class ChatReply:
    def __init__(self, model: str, ignored: Sequence[str], *, logprobs: bool) -> None:
        self._head = {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time()), "model": model}
        self._ignored = ignored
        self._logprobs = logprobs
        self._searched: Searched | None = None
        self._finishes: list[Finish] = []
        self._choice_is_open = False
        self._calls = 0

    def open_choice(self) -> list[Chunk]:
        """The role goes out once a choice: Python's SDK would join a repeated one to itself."""
        if self._choice_is_open:
            return []
        self._choice_is_open, self._calls = True, 0
        return [self._chunk({"role": "assistant", "content": ""})]

    def chunks(self, event: Event) -> list[Chunk]:
        chunks = self.open_choice()
        match event:
            case Searched():
                self._searched = event
            case TextDelta():
                entries = [logprob_entry(token) for token in event.logprobs]
                logprobs = {"content": entries, "refusal": None} if self._logprobs else None
                chunks.append(self._chunk({"content": event.text}, logprobs=logprobs))
            case ReasoningDelta():
                chunks.append(self._chunk({"reasoning_content": event.text}))
            case ToolCalled(call):
                function = {"name": call.name, "arguments": call.arguments}
                delta = {"index": self._calls, "id": call.id, "type": "function", "function": function}
                chunks.append(self._chunk({"tool_calls": [delta]}))
                self._calls += 1
            case Finish():
                delta = {"annotations": url_citations(event)} if event.citations else {}
                report = rushlight_object(event, self._searched, self._ignored)
                chunks.append(self._chunk(delta, finish_reason=event.reason) | {"rushlight": report})
                self._finishes.append(event)
                self._choice_is_open = False
        return chunks

    def keep_alive(self) -> Chunk:
        return self._chunk({}) if self._choice_is_open else self._envelope([])

    def usage_chunk(self) -> Chunk:
        return self._envelope([]) | {"usage": completion_usage(turn_usage(self._finishes))}

    def join(self, chunks: Sequence[Chunk]) -> dict[str, Any]:
        by_choice = groupby((chunk["choices"][0] for chunk in chunks), key=lambda piece: piece["index"])
        return self.usage_chunk() | {
            "object": "chat.completion",
            "choices": [self._join_choice(list(pieces)) for _, pieces in by_choice],
            "rushlight": joined_report(chunks),
        }

    def _join_choice(self, pieces: Sequence[dict[str, Any]]) -> dict[str, Any]:
        deltas = [piece["delta"] for piece in pieces]
        message = {
            "role": "assistant",
            "content": "".join(delta.get("content", "") for delta in deltas),
            "refusal": None,
            "annotations": deltas[-1].get("annotations", []),
        }
        if reasoning := "".join(delta.get("reasoning_content", "") for delta in deltas):
            message["reasoning_content"] = reasoning
        if calls := [call for delta in deltas for call in delta.get("tool_calls", ())]:
            message["tool_calls"] = [{k: v for k, v in call.items() if k != "index"} for call in calls]
            message["content"] = message["content"] or None
        entries = [entry for piece in pieces if piece["logprobs"] for entry in piece["logprobs"]["content"]]
        return {
            "index": pieces[-1]["index"],
            "message": message,
            "logprobs": {"content": entries, "refusal": None} if self._logprobs else None,
            "finish_reason": pieces[-1]["finish_reason"],
        }

    def _chunk(self, delta: dict[str, Any], logprobs: Any = None, finish_reason: str | None = None) -> Chunk:
        index = len(self._finishes)
        return self._envelope(
            [{"index": index, "delta": delta, "logprobs": logprobs, "finish_reason": finish_reason}]
        )

    def _envelope(self, choices: list[dict[str, Any]]) -> Chunk:
        return self._head | {"object": "chat.completion.chunk", "choices": choices}
