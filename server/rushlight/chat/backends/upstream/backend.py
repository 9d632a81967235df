"""The backend that answers through another OpenAI-compatible server."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from typing import Literal

import httpx

from rushlight.chat.backends.upstream import ollama
from rushlight.chat.backends.upstream.errors import as_upstream_failure, blames_reasoning, refusal
from rushlight.chat.backends.upstream.forcing import call_schema
from rushlight.chat.backends.upstream.request import Json, amended, request_body
from rushlight.chat.backends.upstream.shortener import Shortener
from rushlight.chat.backends.upstream.stream import StreamReader
from rushlight.chat.events import Event, Relaxation
from rushlight.chat.markup.reasoning import WITHOUT_REASONING
from rushlight.chat.turn import Turn
from rushlight.errors import RushlightError
from rushlight.settings import Settings
from rushlight_rag.ground.grounder import estimate_tokens

logger = logging.getLogger(__name__)

Program = Literal["ollama", "ollama through /v1", "llama.cpp", "other"]

_NO_SUCH_ROUTE = (401, 403, 404, 405)


class UpstreamBackend:
    def __init__(self, settings: Settings) -> None:
        upstream = settings.upstream
        key = upstream.api_key.get_secret_value() if upstream.api_key else None
        self._settings = settings
        self._url = httpx.URL(str(upstream.url))
        self._client = httpx.AsyncClient(
            headers={"Authorization": f"Bearer {key}"} if key else {}, timeout=upstream.timeout_seconds
        )
        self._program: Program | None = None  # Its first answer tells.

    async def token_counter(self, model: str) -> Callable[[str], int]:
        """An estimate: the OpenAI API has no route for counting tokens."""
        return estimate_tokens

    async def spare_tokens(self, turn: Turn) -> None:
        """Nor does it tell a model's context."""

    async def list_models(self) -> list[Json]:
        with as_upstream_failure():
            response = await self._client.get(self._route("models"))
            if not response.is_success:
                raise refusal(response)
            defaults = {"object": "model", "created": 0, "owned_by": "upstream"}
            # With no model, Ollama's list is null.
            by_id = {entry["id"]: defaults | entry for entry in response.json()["data"] or ()}
        aliases = self._settings.aliases.items()
        return [*by_id.values(), *(by_id[to] | {"id": alias} for alias, to in aliases if to in by_id)]

    @asynccontextmanager
    async def open(self, turn: Turn) -> AsyncIterator[AsyncIterator[Event]]:
        model = self._settings.aliases.get(turn.model, turn.model)
        shortener = await asyncio.to_thread(Shortener, turn, self._settings.chat)
        relaxed: list[Relaxation] = []
        async with AsyncExitStack() as stack:
            while True:
                turn = replace(turn, model=model, messages=tuple(shortener.kept.messages))
                try:
                    with as_upstream_failure():
                        chunks = await self._ask(turn, stack)
                    break
                except RushlightError as error:
                    if turn.may_reason and turn.asks_for_effort and blames_reasoning(error):
                        turn = replace(turn, reasoning_effort=None)
                        relaxed.append(WITHOUT_REASONING)
                    elif not await asyncio.to_thread(shortener.shorten, error):
                        raise
            if self._program == "ollama through /v1":  # Nothing in its answer tells whether it cut.
                relaxed.append(Relaxation(None, "", "truncation"))
            yield _events(chunks, StreamReader(turn, shortener.kept, relaxed))

    async def close(self) -> None:
        """Running streams end with an error frame."""
        await self._client.aclose()

    async def _ask(self, turn: Turn, stack: AsyncExitStack) -> AsyncIterator[Json]:
        if self._program == "ollama":
            return await self._ask_ollama(turn, stack)
        # Told to call, llama.cpp lets any text come first, and with some templates no call at all.
        needs_forcing = turn.tool_choice.mode == "required" and not turn.tool_choice.parallel
        if needs_forcing and self._program == "llama.cpp":
            turn = replace(turn, schema=call_schema(turn.allowed_tools))
        response = await self._ask_openai(turn, stack)
        chunks = (json.loads(data) async for data in _sse_data(response))
        if self._program or (first := await anext(chunks, None)) is None:
            return chunks
        self._program = _program_of(response, first)
        if self._program == "ollama" or (needs_forcing and self._program == "llama.cpp"):
            await response.aclose()
            return await self._ask(turn, stack)
        return _after(first, chunks)

    async def _ask_openai(self, turn: Turn, stack: AsyncExitStack) -> httpx.Response:
        url = self._route("chat/completions" if turn.prompt is None else "completions")
        body = request_body(turn, self._settings.chat)
        while not (response := await self._post(url, body, stack)).is_success:
            if (other := amended(body, error := refusal(response))) is None:
                raise error
            body = other
        return response

    async def _ask_ollama(self, turn: Turn, stack: AsyncExitStack) -> AsyncIterator[Json]:
        url = self._route("api/chat" if turn.prompt is None else "api/generate", without="/v1")
        response = await self._post(url, ollama.native_body(turn, self._settings.chat), stack)
        if response.is_success:
            return ollama.as_chunks(json.loads(line) async for line in _lines(response) if line)
        error = refusal(response)
        if response.status_code not in _NO_SUCH_ROUTE or error.code == "model_not_found":
            raise error
        logger.warning("The upstream is Ollama, with no way to its /api. It may cut long prompts unseen.")
        self._program = "ollama through /v1"
        return await self._ask(turn, stack)

    async def _post(self, url: httpx.URL, body: Json, stack: AsyncExitStack) -> httpx.Response:
        """A success is left to be streamed, and anything else is read."""
        response = await stack.enter_async_context(self._client.stream("POST", url, json=body))
        if not response.is_success:
            await response.aread()
        return response

    def _route(self, route: str, without: str = "") -> httpx.URL:
        """Keeps the URL's query, such as Azure's `api-version`."""
        return self._url.copy_with(path=f"{self._url.path.rstrip('/').removesuffix(without)}/{route}")


def _program_of(response: httpx.Response, first_chunk: Json) -> Program:
    if first_chunk.get("system_fingerprint") == "fp_ollama":
        return "ollama"
    return "llama.cpp" if response.headers.get("server") == "llama.cpp" else "other"


async def _events(chunks: AsyncIterator[Json], reader: StreamReader) -> AsyncIterator[Event]:
    with as_upstream_failure():
        async for chunk in chunks:
            for event in reader.feed(chunk):
                yield event
        for event in reader.finish():
            yield event


async def _after(first: Json, rest: AsyncIterator[Json]) -> AsyncIterator[Json]:
    yield first
    async for chunk in rest:
        yield chunk


async def _sse_data(response: httpx.Response) -> AsyncIterator[bytes]:
    async for line in _lines(response):
        if line.startswith(b"data:") and (data := line[5:].strip()) not in (b"", b"[DONE]"):
            yield data


async def _lines(response: httpx.Response) -> AsyncIterator[bytes]:
    # Split as bytes: `aiter_lines` also breaks at U+2028, which JSON may hold unescaped.
    rest = b""
    async for piece in response.aiter_bytes():
        *lines, rest = (rest + piece).split(b"\n")
        for line in lines:
            yield line
