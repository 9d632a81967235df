"""Translates a turn's events into Ollama's lines, and joins those into a whole reply."""

import json
import time
from datetime import UTC, datetime

from rushlight.api.common.fields import Json
from rushlight.api.common.report import logprob_entry, rushlight_object
from rushlight.api.ollama.chat import ChatRequest
from rushlight.api.ollama.generate import GenerateRequest
from rushlight.chat.events import Event, Finish, ReasoningDelta, Searched, TextDelta, ToolCalled


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


class Reply:
    def __init__(self, request: ChatRequest | GenerateRequest) -> None:
        self._request = request
        self._searched: Searched | None = None
        self._text: list[str] = []
        self._thinking: list[str] = []
        self._calls: list[Json] = []
        self._logprobs: list[Json] = []
        self._arrived = self._opened = time.perf_counter_ns()
        self._first_output: int | None = None

    def open(self) -> None:
        """The model is loaded, and the turn is at the head of the queue."""
        self._opened = time.perf_counter_ns()

    def line(self, event: Event) -> Json | None:
        content = self._request.content
        if not isinstance(event, Searched):
            self._first_output = self._first_output or time.perf_counter_ns()
        match event:
            case Searched():
                self._searched = event
                return None
            case TextDelta():
                logprobs = [logprob_entry(token) for token in event.logprobs]
                self._text.append(event.text)
                self._logprobs += logprobs
                return self._line(content(event.text, "", ()) | ({"logprobs": logprobs} if logprobs else {}))
            case ReasoningDelta():
                self._thinking.append(event.text)
                return self._line(content("", event.text, ()))
            case ToolCalled(call):
                function = {
                    "index": len(self._calls),
                    "name": call.name,
                    "arguments": json.loads(call.arguments),
                }
                self._calls.append({"id": call.id, "function": function})
                return self._line(content("", "", self._calls[-1:]))
            case Finish():
                reason = "length" if event.reason == "length" else "stop"
                ending = self._request.ending("".join(self._text), event.report.messages_dropped)
                return self.last_line(reason) | ending | self._figures(event)

    def last_line(self, reason: str) -> Json:
        return self._line(self._request.content("", "", ())) | {"done": True, "done_reason": reason}

    def whole(self, last_line: Json) -> Json:
        content = self._request.content("".join(self._text), "".join(self._thinking), self._calls)
        return last_line | content | ({"logprobs": self._logprobs} if self._logprobs else {})

    def _line(self, content: Json) -> Json:
        return {"model": self._request.model, "created_at": timestamp(time.time()), **content, "done": False}

    def _figures(self, finish: Finish) -> Json:
        now = time.perf_counter_ns()
        first_output = self._first_output or now
        if speed := finish.report.tokens_per_second:
            # Apps work out the speed from this, and a call or a checked sentence is held until it is whole.
            first_output = max(now - round(1e9 * finish.usage.completion_tokens / speed), self._opened)
        return {
            "total_duration": now - self._arrived,
            "load_duration": self._opened - self._arrived,
            "prompt_eval_count": finish.usage.prompt_tokens,
            "prompt_eval_duration": first_output - self._opened,
            "eval_count": finish.usage.completion_tokens,
            "eval_duration": now - first_output,
            "rushlight": rushlight_object(finish, self._searched, self._request.ignored),
        }
