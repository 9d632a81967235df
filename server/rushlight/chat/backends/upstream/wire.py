"""A turn as an OpenAI request body, and an OpenAI stream as events. No I/O."""

import secrets
from collections import defaultdict
from dataclasses import dataclass, field, fields, replace
from typing import Any, get_args

from rushlight.chat.backends.local.request import chosen_sampling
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
from rushlight.chat.markup.dialect import declaration
from rushlight.chat.prompt import with_system_prompt
from rushlight.chat.turn import Message, SamplingOptions, ToolCall, Turn
from rushlight.settings import ChatSettings

Json = dict[str, Any]

_TURN_FIELDS = {
    "n": "choices",
    "response_format": "schema",
    "logprobs": "top_logprobs",
    "chat_template_kwargs": "template_arguments",
    **{option.name: f"sampling.{option.name}" for option in fields(SamplingOptions)},
}


def request_body(turn: Turn, settings: ChatSettings) -> Json:
    """Holds only what was asked for, since a strict server refuses keys that it does not know."""
    body = {
        "model": turn.model,
        "stream": True,
        "stream_options": {"include_usage": True},
        "max_tokens": settings.max_tokens if turn.max_tokens is None else turn.max_tokens,
        "n": turn.choices if turn.choices > 1 else None,
        "stop": list(dict.fromkeys([*turn.stop, *settings.stop])) or None,
        "ignore_eos": turn.ignore_eos or None,
        "truncation": "auto" if turn.truncate else None,
        "cache_prompt": None if turn.use_cache else False,
        "prompt_cache_key": turn.cache_key,
        **chosen_sampling(turn, settings),
    }
    if turn.prompt is None:
        body |= _chat_fields(turn, settings)
    else:
        body |= {"prompt": turn.prompt, "echo": turn.echo or None, "logprobs": turn.top_logprobs}
    return _without_nulls(body)


def turn_field(param: object) -> str | None:
    """The field of the turn that an upstream's `param` blames."""
    if not isinstance(param, str):
        return None
    key, dot, rest = param.replace("].function.parameters", "].parameters").partition(".")
    return _TURN_FIELDS.get(key, key) + dot + rest


def _chat_fields(turn: Turn, settings: ChatSettings) -> Json:
    body: Json = {
        "messages": [_message(message) for message in with_system_prompt(turn.messages, settings)],
        "reasoning_effort": turn.reasoning_effort,
        "chat_template_kwargs": turn.template_arguments or None,
        "prediction": turn.prediction and {"type": "content", "content": turn.prediction},
    }
    if turn.top_logprobs is not None:
        body |= {"logprobs": True, "top_logprobs": turn.top_logprobs}
    if turn.schema == {"type": "object"}:
        body["response_format"] = {"type": "json_object"}
    elif turn.schema is not None:
        schema = {"name": "response", "schema": turn.schema}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    choice = turn.tool_choice
    # Few servers know `allowed_tools`, and offering only those tools means the same.
    if tools := turn.allowed_tools:
        is_named = choice.mode == "required" and len(tools) == 1 and not choice.parallel
        body |= {
            "tools": [declaration(tool) for tool in tools],
            "tool_choice": {"type": "function", "function": {"name": tools[0].name}}
            if is_named
            else choice.mode,
            "parallel_tool_calls": None if choice.parallel else False,
        }
    return body


def _message(message: Message) -> Json:
    calls = [
        {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
        for call in message.tool_calls
    ]
    return _without_nulls(
        {
            "role": message.role,
            "content": message.content,
            "name": message.name,
            "reasoning_content": message.reasoning,
            "tool_calls": calls or None,
            "tool_call_id": message.tool_call_id,
        }
    )


def _without_nulls(body: Json) -> Json:
    return {key: value for key, value in body.items() if value is not None}


@dataclass
class _Choice:
    waiting: list[Event] = field(default_factory=list)
    calls: dict[int, ToolCall] = field(default_factory=dict)
    finish_reason: str | None = None
    report: Json = field(default_factory=dict)


class StreamReader:
    """Passes the first choice on as it comes. The others wait, because an upstream may interleave them."""

    def __init__(self) -> None:
        self._choices: defaultdict[int, _Choice] = defaultdict(_Choice)
        self._usage = Usage()

    @property
    def is_complete(self) -> bool:
        return bool(self._choices) and all(choice.finish_reason for choice in self._choices.values())

    def feed(self, chunk: Json) -> list[Event]:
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
        events, self._choices[0].waiting = self._choices[0].waiting, []
        return events

    def finish(self) -> list[Event]:
        events: list[Event] = []
        for index, choice in sorted(self._choices.items()):
            reason: Any = choice.finish_reason if choice.finish_reason in get_args(FinishReason) else "stop"
            known = {f.name: choice.report[f.name] for f in fields(Report) if f.name in choice.report}
            known["relaxed"] = tuple(Relaxation(**entry) for entry in known.get("relaxed", ()))
            report = Report(**{"stop_reason": choice.finish_reason, **known})
            events += [*choice.waiting, *map(ToolCalled, choice.calls.values())]
            events.append(Finish(reason, Usage() if index else self._usage, report))
        return events


def _read_piece(piece: Json, choice: _Choice) -> None:
    delta = piece.get("delta") or {}
    if reasoning := delta.get("reasoning_content") or delta.get("reasoning"):
        choice.waiting.append(ReasoningDelta(reasoning))
    if text := delta.get("content") or piece.get("text"):
        choice.waiting.append(TextDelta(text, _logprobs(piece.get("logprobs") or {})))
    for part in delta.get("tool_calls") or ():
        function = part.get("function") or {}
        call = choice.calls.get(part.get("index", 0)) or ToolCall(f"call_{secrets.token_hex(12)}", "", "")
        choice.calls[part.get("index", 0)] = replace(
            call,
            id=part.get("id") or call.id,
            name=function.get("name") or call.name,
            arguments=call.arguments + (function.get("arguments") or ""),
        )
    choice.finish_reason = piece.get("finish_reason") or choice.finish_reason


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
