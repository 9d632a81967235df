"""Translates a turn's events into a response, and into the stream events that build it. No I/O."""

import secrets
import time
from collections.abc import Iterator
from typing import Any

from rushlight.api.common.report import rushlight_object
from rushlight.api.openai.responses.output import (
    MessageOutput,
    ReasoningOutput,
    StreamEvent,
    file_search_call,
    search_results,
    tool_call,
)
from rushlight.api.openai.responses.request import SEARCH_RESULTS, ResponsesRequest
from rushlight.chat.events import Event, Finish, ReasoningDelta, Searched, TextDelta, ToolCalled, Usage
from rushlight.chat.turn import ToolCall
from rushlight.state.responses import Item

_INCOMPLETE_BECAUSE = {"length": "max_output_tokens", "content_filter": "content_filter"}


class Reply:
    """The output is a search, reasoning, one message and then the calls: a chat reply, as items."""

    def __init__(self, request: ResponsesRequest, *, can_store: bool) -> None:
        self._request = request
        self._output: list[Item] = []
        self._searched: Searched | None = None
        self._reasoning: ReasoningOutput | None = None
        self._message: MessageOutput | None = None
        self._calls: list[ToolCall] = []
        asked_in_vain = request.store and "store" in request.model_fields_set and not can_store
        self._ignored = request.ignored + (["store"] if asked_in_vain else [])
        self._opening = {
            "id": f"resp_{secrets.token_hex(16)}",
            "object": "response",
            "created_at": int(time.time()),
            "status": "in_progress",
            "completed_at": None,
            "error": None,
            "incomplete_details": None,
            "output": self._output,
            "usage": None,
            "store": request.store and can_store,
            **request.described(),
        }
        self.response = dict(self._opening)

    def progress(self, kind: str = "in_progress") -> StreamEvent:
        return {"type": f"response.{kind}", "response": self._opening}

    def ending(self) -> StreamEvent:
        return {"type": f"response.{self.response['status']}", "response": self.response}

    def read(self, event: Event) -> Iterator[StreamEvent]:
        match event:
            case Searched():
                self._searched = event
                # Clients reject the call of a tool that they did not offer, so a base URL alone makes none.
                if self._request.search_tool:
                    with_results = SEARCH_RESULTS in self._request.include
                    yield from file_search_call(self._output, event, with_results=with_results)
            case ReasoningDelta():
                if not self._reasoning:
                    as_summary = self._request.reasoning.summary is not None
                    self._reasoning = ReasoningOutput(self._output, as_summary=as_summary)
                    yield from self._reasoning.open()
                yield self._reasoning.write(event.text)
            case TextDelta():
                yield from self._write(event)
            case ToolCalled(call):
                self._calls.append(call)  # They follow the message, which stays open for its citations.
            case Finish():
                yield from self._finish(event)

    def fail(self, error: dict[str, Any]) -> None:
        for item in self._output:
            if item["status"] == "in_progress":
                item["status"] = "incomplete"
        # A response's error codes are a closed set. Ours is in the `error` event that follows.
        failure = {"code": "server_error", "message": error["message"]}
        self.response |= {
            "status": "failed",
            "error": failure,
            "completed_at": None,
            "incomplete_details": None,
        }

    def for_storage(self) -> Item:
        """With the search's results, which a later retrieval may ask for."""
        results = {"results": search_results(self._searched)} if self._searched else {}
        output = [item | results if item["type"] == "file_search_call" else item for item in self._output]
        return self.response | {"output": output}

    def _write(self, delta: TextDelta) -> Iterator[StreamEvent]:
        yield from self._close_reasoning("completed")
        if not self._message:
            self._message = MessageOutput(self._output)
            yield from self._message.open()
        yield self._message.write(delta.text, delta.logprobs)

    def _close_reasoning(self, status: str) -> Iterator[StreamEvent]:
        if self._reasoning:
            yield from self._reasoning.close(status)
            self._reasoning = None

    def _finish(self, finish: Finish) -> Iterator[StreamEvent]:
        cut_short = _INCOMPLETE_BECAUSE.get(finish.reason)
        status = "incomplete" if cut_short else "completed"
        if not (self._message or self._calls or cut_short):
            yield from self._write(TextDelta(""))  # An agent loop asks again until it gets a message.
        yield from self._close_reasoning("completed" if self._calls else status)
        if self._message:
            yield from self._message.close(status, finish.citations)
        for call in self._calls:
            yield from tool_call(self._output, call, self._request.toolset.offered)
        self.response |= {
            "status": status,
            "completed_at": None if cut_short else int(time.time()),
            "incomplete_details": {"reason": cut_short} if cut_short else None,
            "usage": _usage(finish.usage),
            "rushlight": rushlight_object(finish, self._searched, self._ignored),
        }


def _usage(usage: Usage) -> dict[str, Any]:
    return {
        "input_tokens": usage.prompt_tokens,
        "input_tokens_details": {"cached_tokens": usage.cached_tokens, "cache_write_tokens": 0},
        "output_tokens": usage.completion_tokens,
        "output_tokens_details": {"reasoning_tokens": usage.reasoning_tokens},
        "total_tokens": usage.prompt_tokens + usage.completion_tokens,
    }
