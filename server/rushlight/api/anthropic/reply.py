"""Translates a turn's events into Anthropic's stream events, and joins those into a whole message."""

import json
import secrets
from collections.abc import Iterator, Sequence

from rushlight.api.anthropic.citations import cited_blocks
from rushlight.api.anthropic.content import Transcript
from rushlight.api.anthropic.request import MessagesRequest
from rushlight.api.common.fields import Json
from rushlight.api.common.report import rushlight_object
from rushlight.chat.events import Event, Finish, ReasoningDelta, Searched, TextDelta, ToolCalled, Usage

_EMPTY_BLOCKS: dict[str, Json] = {
    "text": {"type": "text", "text": ""},
    "thinking": {"type": "thinking", "thinking": "", "signature": ""},
}
_SIGNATURE = "unsigned"  # Clients drop a thinking block that has none. Nothing checks it on the way back.


class Reply:
    def __init__(self, request: MessagesRequest, transcript: Transcript) -> None:
        self._request = request
        self._transcript = transcript
        self._searched: Searched | None = None
        self._blocks = 0
        self._open: str | None = None
        # A closed block cannot gain citations, so a cited answer waits for them, and its calls too.
        self._held: list[TextDelta | ToolCalled] | None = None

    def start(self) -> Json:
        message: Json = {
            "id": f"msg_{secrets.token_hex(12)}",
            "type": "message",
            "role": "assistant",
            "model": self._request.model,
            "content": [],
            "stop_reason": None,
            "stop_sequence": None,
            "usage": _usage(Usage()),
        }
        return {"type": "message_start", "message": message}

    def events(self, event: Event) -> Iterator[Json]:
        match event:
            case Searched():
                self._searched = event
                self._held = [] if event.grounded and not self._request.format else None
            case TextDelta() | ToolCalled() if self._held is not None:
                self._held.append(event)
            case TextDelta() if event.text:
                yield from self._within("text")
                yield self._delta("text_delta", text=event.text)
            case ReasoningDelta():
                yield from self._within("thinking")
                if self._request.thinking.display != "omitted":
                    yield self._delta("thinking_delta", thinking=event.text)
            case ToolCalled(call):
                yield from self._begin({"type": "tool_use", "id": call.id, "name": call.name, "input": {}})
                yield self._delta("input_json_delta", partial_json=call.arguments)
            case Finish():
                yield from self._release(event)
                yield from self._close()
                yield self._ending(event)
                yield {"type": "message_stop"}

    def _release(self, finish: Finish) -> Iterator[Json]:
        held, self._held = self._held or [], None
        text = "".join(part.text for part in held if isinstance(part, TextDelta))
        transcript = self._transcript
        for piece, citations in cited_blocks(
            text, finish.citations, transcript.origins, transcript.search_results
        ):
            yield from self._begin(_EMPTY_BLOCKS["text"] | ({"citations": []} if citations else {}))
            yield from (self._delta("citations_delta", citation=citation) for citation in citations)
            yield self._delta("text_delta", text=piece)
        for part in held:
            if isinstance(part, ToolCalled):
                yield from self.events(part)

    def _within(self, kind: str) -> Iterator[Json]:
        if self._open != kind:
            yield from self._begin(_EMPTY_BLOCKS[kind])

    def _begin(self, block: Json) -> Iterator[Json]:
        yield from self._close()
        self._open = block["type"]
        yield {"type": "content_block_start", "index": self._blocks, "content_block": block}

    def _delta(self, kind: str, **fields: object) -> Json:
        return {"type": "content_block_delta", "index": self._blocks, "delta": {"type": kind, **fields}}

    def _close(self) -> Iterator[Json]:
        if self._open == "thinking":
            yield self._delta("signature_delta", signature=_SIGNATURE)
        if self._open:
            yield {"type": "content_block_stop", "index": self._blocks}
            self._blocks, self._open = self._blocks + 1, None

    def _ending(self, finish: Finish) -> Json:
        # The settings and the model have stop strings too, which are not the caller's to hear of.
        asked_to = finish.reason == "stop" and finish.stop_string in self._request.stop_sequences
        reason = "stop_sequence" if asked_to else _stop_reason(finish, self._request.max_tokens)
        return {
            "type": "message_delta",
            "delta": {"stop_reason": reason, "stop_sequence": finish.stop_string if asked_to else None},
            "usage": _usage(finish.usage),
            "rushlight": rushlight_object(finish, self._searched, self._request.ignored),
        }


def join(events: Sequence[Json]) -> Json:
    blocks: list[Json] = []
    pieces: list[str] = []
    for event in events[1:-2]:
        match event:
            case {"content_block": block}:
                blocks.append({key: [] if key == "citations" else value for key, value in block.items()})
            case {"delta": {"citation": citation}}:
                blocks[-1]["citations"].append(citation)
            case {"delta": {"signature": signature}}:
                blocks[-1]["signature"] = signature
            case {"delta": {"partial_json": arguments}}:
                blocks[-1]["input"] = json.loads(arguments)
            case {"delta": {"text": piece} | {"thinking": piece}}:
                pieces.append(piece)
            case _ if pieces:  # The block's end. Its text is under its type's name.
                blocks[-1][blocks[-1]["type"]], pieces = "".join(pieces), []
    message: Json = events[0]["message"]
    ending = events[-2]
    return message | {
        "content": blocks,
        **ending["delta"],
        "usage": ending["usage"],
        "rushlight": ending["rushlight"],
    }


def _stop_reason(finish: Finish, max_tokens: int) -> str:
    usage, report = finish.usage, finish.report
    if finish.reason != "length":
        return {"stop": "end_turn", "tool_calls": "tool_use", "content_filter": "refusal"}[finish.reason]
    is_full = report.context_tokens and usage.prompt_tokens + usage.completion_tokens >= report.context_tokens
    return (
        "model_context_window_exceeded" if is_full and usage.completion_tokens < max_tokens else "max_tokens"
    )


def _usage(usage: Usage) -> Json:
    """Here, cached tokens are not among the input tokens."""
    return {
        "input_tokens": usage.prompt_tokens - usage.cached_tokens,
        "cache_creation_input_tokens": 0,
        "cache_read_input_tokens": usage.cached_tokens,
        "output_tokens": usage.completion_tokens,
        "output_tokens_details": {"thinking_tokens": usage.reasoning_tokens},
    }
