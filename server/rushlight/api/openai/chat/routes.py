"""POST /v1/chat/completions, also under a store's base URL."""

from collections.abc import AsyncIterator

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from sse_starlette import ServerSentEvent

from rushlight.api.http.body import json_router
from rushlight.api.http.dialect import Caller, answer
from rushlight.api.http.streams import event_stream, frame
from rushlight.api.openai.chat.reply import ChatReply
from rushlight.api.openai.chat.request import ChatRequest
from rushlight.chat.backends.protocol import Backend
from rushlight.chat.events import Event
from rushlight.settings import LimitSettings, Settings


def chat_router(backend: Backend, settings: Settings) -> APIRouter:
    router = json_router()

    @router.post("/chat/completions")
    async def create_chat_completion(body: ChatRequest, request: Request) -> Response:
        dialect = _ChatDialect(body, await Caller.of(request, settings, body.model), settings.limits)
        return answer(dialect, backend, settings.limits)

    return router


class _ChatDialect:
    def __init__(self, body: ChatRequest, caller: Caller, limits: LimitSettings) -> None:
        self.turns = [body.to_turn(caller)]
        self.field_name = body.field_name
        self._body = body
        self._limits = limits
        self._reply = ChatReply(body.model, body.ignored, logprobs=body.logprobs)

    async def respond(self, events: AsyncIterator[Event]) -> Response:
        reply = self._reply
        if not self._body.stream:
            return JSONResponse(reply.join([c async for event in events for c in reply.chunks(event)]))
        patience = self._limits.slow_reader_seconds
        return event_stream(self._frames(events), patience, lambda: frame(reply.keep_alive()))

    async def _frames(self, events: AsyncIterator[Event]) -> AsyncIterator[ServerSentEvent]:
        for chunk in self._reply.open_choice():
            yield frame(chunk)
        async for event in events:
            for chunk in self._reply.chunks(event):
                yield frame(chunk)
        if self._body.stream_options.include_usage:
            yield frame(self._reply.usage_chunk())
        yield frame("[DONE]")
