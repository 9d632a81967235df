"""The backend that answers through another OpenAI-compatible server."""

import json
import re
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from dataclasses import replace
from typing import Any

import httpx

from rushlight.chat.backends.upstream.wire import StreamReader, request_body, turn_field
from rushlight.chat.events import Event
from rushlight.chat.turn import Turn
from rushlight.errors import RushlightError
from rushlight.settings import Settings
from rushlight_rag.ground.grounder import estimate_tokens

# Refusals that are about the request, and so mean the same to our own client.
_PASSED_ON = (
    "context_length_exceeded",
    "invalid_schema",
    "model_not_found",
    "template_unsupported",
    "unsupported_content",
    "unsupported_option",
)
_CODE_OF_STATUS = {400: "invalid_request", 422: "invalid_request", 429: "busy"}
# vLLM's `code` only repeats the status, so its refusals are told by their words.
_WORDED_REFUSALS = {
    400: ("context_length_exceeded", re.compile("maximum context length")),
    404: ("model_not_found", re.compile("^The model .* does not exist")),
}


class UpstreamBackend:
    def __init__(self, settings: Settings) -> None:
        upstream = settings.upstream
        key = upstream.api_key.get_secret_value() if upstream.api_key else None
        self._settings = settings
        self._client = httpx.AsyncClient(
            base_url=str(upstream.url),
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=upstream.timeout_seconds,
        )

    async def token_counter(self, model: str) -> Callable[[str], int]:
        """An estimate: the OpenAI API has no route for counting tokens."""
        return estimate_tokens

    async def spare_tokens(self, turn: Turn) -> None:
        """Nor does it tell a model's context."""

    async def list_models(self) -> list[dict[str, Any]]:
        with _as_upstream_failure():
            response = await self._client.get("models")
            await _check(response)
            defaults = {"object": "model", "created": 0, "owned_by": "upstream"}
            by_id = {entry["id"]: defaults | entry for entry in response.json()["data"]}
        aliases = self._settings.aliases.items()
        return [*by_id.values(), *(by_id[to] | {"id": alias} for alias, to in aliases if to in by_id)]

    @asynccontextmanager
    async def open(self, turn: Turn) -> AsyncIterator[AsyncIterator[Event]]:
        turn = replace(turn, model=self._settings.aliases.get(turn.model, turn.model))
        route = "chat/completions" if turn.prompt is None else "completions"
        request = self._client.build_request("POST", route, json=request_body(turn, self._settings.chat))
        with _as_upstream_failure():
            response = await self._client.send(request, stream=True)
        try:
            with _as_upstream_failure():
                await _check(response)
            yield _events(response)
        finally:
            await response.aclose()

    async def close(self) -> None:
        """Running streams end with an error frame."""
        await self._client.aclose()


async def _events(response: httpx.Response) -> AsyncIterator[Event]:
    reader = StreamReader()
    with _as_upstream_failure():
        async for data in sse_data(response):
            chunk = json.loads(data)
            if chunk.get("error"):
                raise _failure(f"failed while answering: {_error_of(chunk).get('message')}")
            for event in reader.feed(chunk):
                yield event
    if not reader.is_complete:
        raise _failure("ended its stream before the answer was complete")
    for event in reader.finish():
        yield event


async def sse_data(response: httpx.Response) -> AsyncIterator[bytes]:
    # Split as bytes: `aiter_lines` also breaks at U+2028, which JSON may hold unescaped.
    rest = b""
    async for piece in response.aiter_bytes():
        *lines, rest = (rest + piece).split(b"\n")
        for line in lines:
            if line.startswith(b"data:") and (data := line[5:].strip()) not in (b"", b"[DONE]"):
                yield data


async def _check(response: httpx.Response) -> None:
    if response.is_success:
        return
    await response.aread()
    try:
        error = _error_of(response.json())
    except ValueError:
        error = {}
    said = error.get("message") or response.reason_phrase
    if (code := _refusal_code(response.status_code, error)) is None:
        raise _failure(f"answered {response.status_code}: {said}")
    details = error["details"] if isinstance(error.get("details"), dict) else None
    # Clients that shorten a conversation and retry look for these words.
    lead = (
        "The prompt is too long for the upstream"
        if code == "context_length_exceeded"
        else "The upstream refused"
    )
    raise RushlightError(code, f"{lead}: {said}", param=turn_field(error.get("param")), details=details)


def _refusal_code(status: int, error: Mapping[str, Any]) -> str | None:
    if error.get("code") in _PASSED_ON:
        return str(error["code"])
    if status in _WORDED_REFUSALS:
        code, words = _WORDED_REFUSALS[status]
        if words.search(str(error.get("message"))):
            return code
    return _CODE_OF_STATUS.get(status)


def _error_of(body: Any) -> Mapping[str, Any]:
    error = body.get("error", body) if isinstance(body, dict) else body
    return error if isinstance(error, dict) else {"message": error}


@contextmanager
def _as_upstream_failure() -> Iterator[None]:
    try:
        yield
    except httpx.HTTPError as error:
        raise _failure(f"could not be reached, or dropped the connection ({type(error).__name__})") from error
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise _failure("sent something that is not OpenAI's format") from error


def _failure(problem: str) -> RushlightError:
    advice = "Check that server, and the settings upstream.url and upstream.api_key."
    return RushlightError("upstream_failed", f"The upstream {problem.rstrip('.')}. {advice}")
