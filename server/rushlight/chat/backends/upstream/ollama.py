"""A turn in Ollama's own API, and its reply as OpenAI's chunks. No I/O.

Through `/v1`, Ollama cuts a long prompt and drops old messages without a word, and cannot be told not to.
"""

import math
from collections.abc import AsyncIterator
from typing import Any

from rushlight.chat.backends.upstream.forcing import call_schema
from rushlight.chat.backends.upstream.request import Json, request_body, without_nulls
from rushlight.chat.markup.dialect import declaration, to_json
from rushlight.chat.markup.history import past_arguments
from rushlight.chat.refusals import TurnError
from rushlight.chat.turn import Message, Turn
from rushlight.settings import ChatSettings

_SAME_OPTIONS = (
    "temperature",
    "top_p",
    "top_k",
    "min_p",
    "presence_penalty",
    "frequency_penalty",
    "seed",
    "stop",
)
_OPTIONS = {"max_tokens": "num_predict", "repetition_penalty": "repeat_penalty"} | {
    n: n for n in _SAME_OPTIONS
}


def native_body(turn: Turn, settings: ChatSettings) -> Json:
    _refuse_what_it_lacks(turn)
    common = request_body(turn, settings)
    body = {
        "model": turn.model,
        "truncate": False,
        "shift": False,  # A reply that fills the context would otherwise push the sources out.
        "options": {theirs: common[ours] for ours, theirs in _OPTIONS.items() if ours in common},
        "keep_alive": -1 if turn.keep_alive_seconds == math.inf else turn.keep_alive_seconds,
        "logprobs": turn.top_logprobs is not None,
        "top_logprobs": turn.top_logprobs,
    }
    if turn.prompt is not None:
        return without_nulls(body | {"prompt": turn.prompt, "raw": True})
    names = {call.id: call.name for message in turn.messages for call in message.tool_calls}
    form = call_schema(turn.allowed_tools) if turn.tool_choice.mode == "required" else turn.schema
    body |= {
        "messages": [_message(message, names) for message in turn.messages],
        "tools": [declaration(tool) for tool in turn.allowed_tools] if turn.may_call_tools else None,
        "format": form,
        "think": _thinking(turn, has_format=form is not None),
    }
    return without_nulls(body)


async def as_chunks(lines: AsyncIterator[Json]) -> AsyncIterator[Json]:
    async for line in lines:
        message = line.get("message") or {"content": line.get("response")}
        calls = [_call(call["function"]) for call in message.get("tool_calls") or ()]
        delta = {"content": message.get("content"), "reasoning": message.get("thinking"), "tool_calls": calls}
        piece = {
            "delta": delta,
            "logprobs": {"content": line.get("logprobs")},
            "finish_reason": line.get("done_reason"),
        }
        usage = {
            "prompt_tokens": line.get("prompt_eval_count", 0),
            "completion_tokens": line.get("eval_count", 0),
        }
        yield {"choices": [piece], "usage": usage, "error": line.get("error")}


def _refuse_what_it_lacks(turn: Turn) -> None:
    asked = {
        "choices": turn.choices > 1,
        "sampling.logit_bias": turn.sampling.logit_bias,
        "ignore_eos": turn.ignore_eos,
        "echo": turn.echo,
        "prompt": isinstance(turn.prompt, tuple),
        "max_tokens": turn.max_tokens == 0,
    }
    if field := next((field for field, is_asked in asked.items() if is_asked), None):
        advice = "The upstream is Ollama, which cannot honour it."
        raise TurnError(
            "unsupported_option", field, lambda name: f"This {name(field)} is not supported. {advice}"
        )


def _thinking(turn: Turn, *, has_format: bool) -> Any:
    """A model that may think is held to a format only after it has thought, which it need not do."""
    effort, switch = turn.reasoning_effort, turn.template_arguments.get("enable_thinking")
    if switch is not None:
        return switch
    if effort is None:
        return False if has_format else None
    return effort if effort in ("low", "medium", "high") else effort != "none"


def _message(message: Message, names: dict[str, str]) -> Json:
    calls = [
        {"id": c.id, "function": {"name": c.name, "arguments": past_arguments(c)}} for c in message.tool_calls
    ]
    return without_nulls(
        {
            "role": message.role,
            "content": message.content,
            "thinking": message.reasoning,
            "tool_calls": calls or None,
            "tool_call_id": message.tool_call_id,
            "tool_name": names.get(message.tool_call_id or ""),
        }
    )


def _call(function: Json) -> Json:
    return {"function": {"name": function["name"], "arguments": to_json(function.get("arguments") or {})}}
