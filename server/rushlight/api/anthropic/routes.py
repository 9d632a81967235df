"""POST /v1/messages and /v1/messages/count_tokens, also under a store's base URL."""

import asyncio
from collections.abc import AsyncIterator

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from sse_starlette import ServerSentEvent

from rushlight.api.anthropic.content import Transcript
from rushlight.api.anthropic.errors import error_event
from rushlight.api.anthropic.reply import Reply, join
from rushlight.api.anthropic.request import MessagesRequest, Prompting
from rushlight.api.common.fields import Json, unsupported
from rushlight.api.http.body import json_router
from rushlight.api.http.dialect import Caller, answer
from rushlight.api.http.streams import event_stream, frame
from rushlight.chat.backends.protocol import Backend
from rushlight.chat.events import Event
from rushlight.chat.models import ChatModels
from rushlight.chat.prompt import whole_prompt
from rushlight.chat.refusals import in_own_words
from rushlight.settings import LimitSettings, Settings


def messages_router(backend: Backend, models: ChatModels, settings: Settings) -> APIRouter:
    router = json_router()

    @router.post("/messages")
    async def create_message(body: MessagesRequest, request: Request) -> Response:
        caller = await Caller.of(request, settings, body.model)
        dialect = await asyncio.to_thread(_MessagesDialect, body, caller, settings.limits)
        return answer(dialect, backend, settings.limits)

    @router.post("/messages/count_tokens")
    async def count_message_tokens(body: Prompting, request: Request) -> Json:
        caller = await Caller.of(request, settings, body.model)
        model = await models.open(caller.model)

        def count() -> Json:
            turn = body.to_turn(Transcript(body.system, body.messages), caller)
            with in_own_words(body.field_name):
                return {"input_tokens": len(whole_prompt(turn, model, settings))}

        return await asyncio.to_thread(count)

    @router.api_route(
        "/messages/batches{rest:path}", methods=["GET", "POST", "DELETE"], include_in_schema=False
    )
    async def refuse_batches() -> None:
        raise unsupported("batches", "Send each message by itself: they wait their turn.")

    return router


class _MessagesDialect:
    def __init__(self, body: MessagesRequest, caller: Caller, limits: LimitSettings) -> None:
        transcript = Transcript(body.system, body.messages)
        self.turns = [body.answering_turn(transcript, caller)]
        self.field_name = body.field_name
        self._streams = body.stream
        self._limits = limits
        self._reply = Reply(body, transcript)

    async def respond(self, events: AsyncIterator[Event]) -> Response:
        if not self._streams:
            return JSONResponse(join([each async for each in self._translated(events)]))
        return event_stream(
            (_named(each) async for each in self._translated(events)),
            self._limits.slow_reader_seconds,
            keep_alive=lambda: _named({"type": "ping"}),
            failure=lambda error: _named(error_event(error)),
        )

    async def _translated(self, events: AsyncIterator[Event]) -> AsyncIterator[Json]:
        yield self._reply.start()
        async for event in events:
            for each in self._reply.events(event):
                yield each


def _named(event: Json) -> ServerSentEvent:
    return frame(event, event["type"])
