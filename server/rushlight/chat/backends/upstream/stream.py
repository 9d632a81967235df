"""An OpenAI stream's chunks as events. No I/O."""

import json
import secrets
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace

from rushlight.chat.backends.upstream.errors import error_of, failure
from rushlight.chat.backends.upstream.forcing import read_call
from rushlight.chat.backends.upstream.request import Json
from rushlight.chat.events import (
    Event,
    Finish,
    FinishReason,
    ReasoningDelta,
    Relaxation,
    Report,
    TextDelta,
    TokenLogprob,
    ToolCalled,
    Usage,
)
from rushlight.chat.history import Kept
from rushlight.chat.turn import ToolCall, Turn

# Any other, such as vLLM's `abort`, means that the reply was cut short.
_NATURAL_ENDS = ("stop", "tool_calls", "function_call", "eos", "eos_token", "end_turn", "stop_sequence")


@dataclass
class _Choice:
    waiting: list[Event] = field(default_factory=list)
    text: list[str] = field(default_factory=list)
    calls: list[ToolCall] = field(default_factory=list)
    call_at: dict[int | None, int] = field(default_factory=dict)  # by the upstream's index
    finish_reason: str = ""
    report: Json = field(default_factory=dict)


class StreamReader:
    """Passes the first choice on as it comes. The others wait, because an upstream may interleave them."""

    def __init__(self, turn: Turn, kept: Kept, relaxed: Sequence[Relaxation]) -> None:
        self._turn = turn
        self._kept = kept
        self._relaxed = relaxed
        self._must_call = turn.tool_choice.mode == "required"
        self._choices: defaultdict[int, _Choice] = defaultdict(_Choice)
        self._usage = Usage()

    def feed(self, chunk: Json) -> list[Event]:
        if chunk.get("error"):
            raise failure(f"failed while answering: {error_of(chunk).get('message')}")
        if usage := chunk.get("usage"):
            self._usage = Usage(
                prompt_tokens=usage["prompt_tokens"],
                cached_tokens=(usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0,
                completion_tokens=usage["completion_tokens"],
                reasoning_tokens=(usage.get("completion_tokens_details") or {}).get("reasoning_tokens") or 0,
            )
        for piece in chunk.get("choices") or ():
            choice = self._choices[piece.get("index", 0)]
            _read_piece(piece, choice)
            choice.report = chunk.get("rushlight") or choice.report
        if self._must_call and self._choices[0].text:
            return []  # The text may turn out to be the call.
        events, self._choices[0].waiting = self._choices[0].waiting, []
        return events

    def finish(self) -> list[Event]:
        if not self._choices or any(c.finish_reason in ("", "error") for c in self._choices.values()):
            raise failure("ended its stream before the answer was complete")
        events: list[Event] = []
        for index, choice in sorted(self._choices.items()):
            if self._must_call and (call := read_call("".join(choice.text), self._turn.allowed_tools)):
                choice.waiting = [event for event in choice.waiting if not isinstance(event, TextDelta)]
                choice.calls.append(call)
            reason = _reason(choice)
            events += [*choice.waiting, *(_ended(call, reason) for call in choice.calls)]
            events.append(Finish(reason, Usage() if index else self._usage, self._report(choice, reason)))
        return events

    def _report(self, choice: _Choice, reason: FinishReason) -> Report:
        """Another Rushlight's own, if it gave one, with what was done here."""
        known = {f.name: choice.report[f.name] for f in fields(Report) if f.name in choice.report}
        theirs = Report(**{"stop_reason": choice.finish_reason, **known})
        relaxed = [*self._relaxed, *(Relaxation(**entry) for entry in known.get("relaxed", ()))]
        relaxed += (Relaxation(t.name, "", "format") for t in self._turn.allowed_tools if t.input_grammar)
        if reason == "stop" and (unmet := self._unmet("".join(choice.text))):
            relaxed.append(Relaxation(None, "", unmet))
        return replace(
            theirs,
            messages_dropped=theirs.messages_dropped + self._kept.messages_dropped,
            characters_cut=theirs.characters_cut + self._kept.characters_cut,
            relaxed=tuple(relaxed),
        )

    def _unmet(self, answer: str) -> str | None:
        if self._must_call:
            return "tool_choice"
        return "schema" if self._turn.schema is not None and not _is_json(answer) else None


def _reason(choice: _Choice) -> FinishReason:
    if choice.finish_reason in _NATURAL_ENDS:
        return "tool_calls" if choice.calls else "stop"
    return "content_filter" if choice.finish_reason == "content_filter" else "length"


def _ended(call: ToolCall, reason: FinishReason) -> Event:
    """A call that was cut off comes back as text, as a local model's does."""
    if reason != "tool_calls" and not _is_json(call.arguments):
        return TextDelta(f"{call.name}({call.arguments}")
    return ToolCalled(replace(call, id=call.id or f"call_{secrets.token_hex(12)}"))


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _read_piece(piece: Json, choice: _Choice) -> None:
    delta = piece.get("delta") or {}
    if reasoning := delta.get("reasoning_content") or delta.get("reasoning"):
        choice.waiting.append(ReasoningDelta(reasoning))
    if text := delta.get("content") or piece.get("text"):
        choice.waiting.append(TextDelta(text, _logprobs(piece.get("logprobs") or {})))
        choice.text.append(text)
    for part in delta.get("tool_calls") or ():
        _read_call(part, choice)
    choice.finish_reason = piece.get("finish_reason") or choice.finish_reason


def _read_call(part: Json, choice: _Choice) -> None:
    """Some servers give no index, and some give every call the same one."""
    function, calls = part.get("function") or {}, choice.calls
    index, call_id, name = part.get("index"), part.get("id") or "", function.get("name") or ""
    at = choice.call_at.get(index)
    if index is None:
        at = next((n for n, call in enumerate(calls) if call_id and call.id == call_id), at)
    is_another = (
        at is not None and name and calls[at].name and (call_id != calls[at].id if call_id else index is None)
    )
    if at is None or is_another:
        at = len(calls)
        calls.append(ToolCall("", "", ""))
    choice.call_at[index], call = at, calls[at]
    calls[at] = ToolCall(
        call.id or call_id, name or call.name, call.arguments + (function.get("arguments") or "")
    )


def _logprobs(wire: Json) -> tuple[TokenLogprob, ...]:
    def from_chat(entry: Json) -> TokenLogprob:
        top = tuple(map(from_chat, entry.get("top_logprobs") or ()))
        return TokenLogprob(bytes(entry.get("bytes") or entry["token"].encode()), entry["logprob"], top)

    if "tokens" not in wire:
        return tuple(map(from_chat, wire.get("content") or ()))
    tops = wire.get("top_logprobs") or [None] * len(wire["tokens"])
    return tuple(
        TokenLogprob(
            token.encode(), logprob, tuple(TokenLogprob(t.encode(), p) for t, p in (top or {}).items())
        )
        for token, logprob, top in zip(wire["tokens"], wire["token_logprobs"], tops, strict=True)
    )
