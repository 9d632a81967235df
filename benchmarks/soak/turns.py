"""The soak's turns. Each has one right answer, so any other text, another client's included, is caught."""

import json
import random
import secrets
import string
from dataclasses import dataclass
from typing import Any

import httpx

KINDS = ("chat", "choices", "completion", "response", "schema", "tool", "grounded", "too_long")
KINDS += ("follow_up", "keyed", "runaway")
TOPICS = 3  # for each client
# A random model's bytes would not be text, so it is held to letters. Greedy decoding is exact on
# fp32, and on our own kernels.
_LETTERS = {"temperature": 0, "logit_bias": {str(ord(letter)): 30 for letter in string.ascii_lowercase}}
_SHARED_OPENING = "Every client's prompt starts like this, so that the prefix cache is shared. "
_ENDED_EARLY = {"thermal", "sleeping", "memory_pressure"}


class FaultError(Exception):
    """The server broke a promise."""


@dataclass(frozen=True)
class Ask:
    path: str
    body: dict[str, Any]
    expected: str | None = None  # None: whatever the same request gives on a quiet server


@dataclass(frozen=True)
class Answer:
    text: str
    stop_reason: str | None = None
    error_code: str | None = None


def secret_of(client: int) -> str:
    return f"The gate code is {_gibberish(str(client), 24)}."


def make_ask(kind: str, model: str, client: int, topic: int) -> Ask:
    question = _SHARED_OPENING + _gibberish(f"{client} {topic}", 48)
    chat = {"model": model, "messages": [{"role": "user", "content": question}]}
    nonce = {"code": f"{client}-{secrets.token_hex(6)}"}
    schema = {"type": "object", "properties": {"code": {"const": nonce["code"]}}, "required": ["code"]}
    schema["additionalProperties"] = False
    match kind:
        case "chat" | "choices":
            return Ask("/chat/completions", chat | _LETTERS | {"max_tokens": 40, "n": 1 + (kind != "chat")})
        case "follow_up":  # A client's topics share a segment of the cache, and part of the next.
            past = [("user", _gibberish(f"first {client}", 200)), ("assistant", _gibberish(str(client), 80))]
            messages = [{"role": role, "content": text} for role, text in [*past, ("user", question[-48:])]]
            return Ask("/chat/completions", chat | _LETTERS | {"max_tokens": 24, "messages": messages})
        case "keyed":
            return Ask(
                "/chat/completions", chat | _LETTERS | {"max_tokens": 28, "prompt_cache_key": f"{client}"}
            )
        case "runaway":
            schema["properties"] = {
                "code": {"const": f"{model} {client} {topic}"},
                "count": {"type": "integer"},
            }
            schema["required"] = ["code", "count"]
            wanted = {"type": "json_schema", "json_schema": {"name": "code", "schema": schema}}
            return Ask("/chat/completions", chat | {"response_format": wanted, "logit_bias": {ord("7"): 100}})
        case "completion":
            return Ask("/completions", {"model": model, "prompt": question, "max_tokens": 24} | _LETTERS)
        case "response":
            return Ask("/responses", {"model": model, "input": question, "max_output_tokens": 24} | _LETTERS)
        case "schema":
            wanted = {"type": "json_schema", "json_schema": {"name": "code", "schema": schema}}
            return Ask("/chat/completions", chat | {"response_format": wanted}, json.dumps(nonce))
        case "tool":
            tool = {"type": "function", "function": {"name": "open", "parameters": schema}}
            call = {"tools": [tool], "tool_choice": "required", "parallel_tool_calls": False}
            return Ask("/chat/completions", chat | call, json.dumps(nonce))
        case "grounded":
            messages = [{"role": "user", "content": f"Is the gate code {_gibberish(str(client), 24)}?"}]
            body = {"model": model, "messages": messages, "max_tokens": 32} | _LETTERS
            return Ask(f"/rag/client-{client}/chat/completions", body)
        case _:
            return Ask(
                "/chat/completions", chat | {"messages": [{"role": "user", "content": "x" * 5000}]}, ""
            )


def read_answer(response: httpx.Response, client: int) -> Answer:
    """Joins a reply of any dialect, whole or streamed. Several choices are joined one after another."""
    if response.headers["content-type"].startswith("text/event-stream"):
        data = [
            line.removeprefix("data: ") for line in response.text.split("\n") if line.startswith("data: ")
        ]
        frames = [json.loads(text) for text in data if text != "[DONE]"]
    else:
        frames = [response.json()]
    text, stop_reason = "", None
    for frame in frames:
        text += _text_of(frame)
        reply = frame.get("response", frame)
        if error := reply.get("error"):
            return Answer(text, error_code=error["code"])
        report = reply.get("rushlight") or {}
        stop_reason = report.get("stop_reason", stop_reason)
        if any(secret_of(client) not in source["text"] for source in report.get("sources", ())):
            raise FaultError(f"client {client} was given the sources {report['sources']}")
    if stop_reason is None:
        raise FaultError(f"a reply just ended: {response.text[-300:]!r}")
    return Answer(text, stop_reason)


def check_text(answer: Answer, expected: str) -> None:
    if answer.error_code or answer.stop_reason in _ENDED_EARLY:
        # A tool call that is cut off comes back as text, with its markup around what there is of it.
        text = answer.text.partition('"arguments": ')[2] if "tool_call>" in answer.text else answer.text
        right = expected.startswith(text) or text.startswith(expected + "}")
    else:
        right = answer.text == expected
    if not right:
        raise FaultError(f"{answer} is not {expected!r}")


def _gibberish(seed: str, length: int) -> str:
    return "".join(random.Random(seed).choices(string.ascii_letters, k=length))


def _text_of(frame: dict[str, Any]) -> str:
    if frame.get("type") == "response.output_text.delta":
        return frame["delta"]
    pieces = [part["text"] for item in frame.get("output", ()) for part in item.get("content", ())]
    for choice in frame.get("choices", ()):
        message = choice.get("message") or choice.get("delta") or {}
        pieces += [choice.get("text") or "", message.get("content") or ""]
        pieces += [call["function"].get("arguments", "") for call in message.get("tool_calls") or ()]
    return "".join(pieces)
