"""A turn as an OpenAI request body. No I/O."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from rushlight.chat.backends.local.request import chosen_sampling
from rushlight.chat.markup.dialect import declaration, to_json
from rushlight.chat.markup.history import UNPARSED, past_arguments
from rushlight.chat.turn import Message, SamplingOptions, Tool, ToolCall, Turn
from rushlight.errors import RushlightError
from rushlight.settings import ChatSettings

Json = dict[str, Any]

_ANY_OBJECT = {"type": "object"}
_TURN_FIELDS = {
    "max_completion_tokens": "max_tokens",
    "continue_final_message": "continues",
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
        "cache_prompt": None if turn.use_cache else False,
        "prompt_cache_key": turn.cache_key,
        **chosen_sampling(turn, settings),
    }
    if turn.prompt is None:
        body |= _chat_fields(turn)
    else:
        body |= {"prompt": turn.prompt, "echo": turn.echo or None, "logprobs": turn.top_logprobs}
    return without_nulls(body)


def turn_field(param: object) -> str | None:
    """The field of the turn that an upstream's `param` blames."""
    if not isinstance(param, str):
        return None
    key, dot, rest = param.replace("].function.parameters", "].parameters").partition(".")
    return _TURN_FIELDS.get(key, key) + dot + rest


def amended(body: Json, refusal: RushlightError) -> Json | None:
    """The same request in other words, where servers disagree and this one has said what it dislikes."""
    if refusal.code not in ("invalid_request", "unsupported_option"):
        return None
    said = refusal.message
    # OpenAI's reasoning models refuse the old name, and some other servers ignore the new one.
    wants_new_name = "max_completion_tokens" in said or (refusal.param == "max_tokens" and "support" in said)
    if wants_new_name and body.keys() >= {"max_tokens", "messages"}:
        return without_nulls(body | {"max_tokens": None, "max_completion_tokens": body["max_tokens"]})
    blames_format = "response_format" in said or "json_schema" in said or refusal.param == "schema"
    if blames_format and body.get("response_format") == _format(_ANY_OBJECT, strict=False):
        return body | {"response_format": {"type": "json_object"}}
    return None


def without_nulls(body: Json) -> Json:
    return {key: value for key, value in body.items() if value is not None}


def _chat_fields(turn: Turn) -> Json:
    body: Json = {
        "messages": [_message(message) for message in turn.messages],
        "reasoning_effort": turn.reasoning_effort,
        "chat_template_kwargs": turn.template_arguments or None,
        "prediction": turn.prediction and {"type": "content", "content": turn.prediction},
    }
    if turn.continues:
        body |= {"continue_final_message": True, "add_generation_prompt": False}
    if turn.top_logprobs is not None:
        body |= {"logprobs": True, "top_logprobs": turn.top_logprobs}
    if turn.schema is not None:
        body["response_format"] = _format(turn.schema, strict=turn.strict_schema)
    # llama.cpp ignores a named choice, and few servers know `allowed_tools`. Offering fewer means the same.
    if tools := turn.allowed_tools:
        body |= {
            "tools": [_tool(tool) for tool in tools],
            "tool_choice": turn.tool_choice.mode,
            "parallel_tool_calls": None if turn.tool_choice.parallel else False,
        }
    return body


def _format(schema: Mapping[str, Any], *, strict: bool) -> Json:
    """Even for any object, since llama.cpp does not enforce `json_object`."""
    described = without_nulls({"name": "response", "schema": schema, "strict": strict or None})
    return {"type": "json_schema", "json_schema": described}


def _tool(tool: Tool) -> Json:
    declared = declaration(tool)
    declared["function"] |= {"strict": True} if tool.strict else {}
    return declared


def _message(message: Message) -> Json:
    return without_nulls(
        {
            "role": message.role,
            "content": message.content,
            "name": message.name,
            "reasoning_content": message.reasoning,  # llama.cpp's name
            "reasoning": message.reasoning,  # Ollama's
            "tool_calls": [_call(call) for call in message.tool_calls] or None,
            "tool_call_id": message.tool_call_id,
        }
    )


def _call(call: ToolCall) -> Json:
    """Neither llama.cpp nor Ollama takes arguments that do not parse."""
    arguments = past_arguments(call)
    is_sound = call.arguments.strip() and arguments != {UNPARSED: call.arguments}
    function = {"name": call.name, "arguments": call.arguments if is_sound else to_json(arguments)}
    return {"id": call.id, "type": "function", "function": function}
