"""POST /v1/completions, also under a store's base URL."""

from collections.abc import AsyncIterator

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from sse_starlette import ServerSentEvent

from rushlight.api.http.body import json_router
from rushlight.api.http.dialect import Caller, answer
from rushlight.api.http.streams import event_stream, frame
from rushlight.api.openai.completions.reply import Chunk, CompletionReply
from rushlight.api.openai.completions.request import CompletionRequest
from rushlight.chat.backends.protocol import Backend
from rushlight.chat.events import Event
from rushlight.settings import LimitSettings, Settings


def completions_router(backend: Backend, settings: Settings) -> APIRouter:
    router = json_router()

    @router.post("/completions")
    async def create_completion(body: CompletionRequest, request: Request) -> Response:
        dialect = _CompletionDialect(body, await Caller.of(request, settings, body.model), settings.limits)
        return answer(dialect, backend, settings.limits)

    return router


class _CompletionDialect:
    def __init__(self, body: CompletionRequest, caller: Caller, limits: LimitSettings) -> None:
        self.turns = body.to_turns(caller, limits)
        self.field_name = body.field_name
        self._body = body
        self._limits = limits
        self._reply = CompletionReply(body.model, self.turns, body.ignored)

    async def respond(self, events: AsyncIterator[Event]) -> Response:
        chunks = (chunk async for event in events if (chunk := self._reply.chunk(event)))
        if not self._body.stream:
            return JSONResponse(self._reply.join([chunk async for chunk in chunks]))
        patience = self._limits.slow_reader_seconds
        return event_stream(self._frames(chunks), patience, lambda: frame(self._reply.keep_alive()))

    async def _frames(self, chunks: AsyncIterator[Chunk]) -> AsyncIterator[ServerSentEvent]:
        async for chunk in chunks:
            yield frame(chunk)
        if self._body.stream_options.include_usage:
            yield frame(self._reply.usage_chunk())
        yield frame("[DONE]")
