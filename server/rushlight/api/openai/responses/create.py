"""Runs one response, whole or streamed. It is stored before its end is sent, so it can be chained at once."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, suppress
from itertools import count

from fastapi import Request, Response
from fastapi.responses import JSONResponse
from sse_starlette import ServerSentEvent

from rushlight.api.http.errors import error_body
from rushlight.api.http.streams import DeferredResponse, event_stream, frame
from rushlight.api.openai.responses.conversation import Conversation, gather
from rushlight.api.openai.responses.output import StreamEvent
from rushlight.api.openai.responses.reply import Reply
from rushlight.api.openai.responses.request import ResponsesRequest
from rushlight.chat.backends.protocol import Backend
from rushlight.chat.events import Event
from rushlight.chat.turn import Turn
from rushlight.errors import RushlightError
from rushlight.settings import Settings
from rushlight.state.responses import StoredResponses
from rushlight_rag.errors import RagError


async def create_response(
    body: ResponsesRequest, request: Request, backend: Backend, stored: StoredResponses, settings: Settings
) -> Response:
    def translate() -> tuple[Conversation, Turn]:
        body.refuse_unsupported()
        conversation = gather(body.previous_response_id, body.input, stored, settings.limits.json_bytes)
        return conversation, body.to_turn(conversation.messages(body.instructions), request, settings)

    conversation, turn = await asyncio.to_thread(translate)
    run = _Run(Reply(body, can_store=stored.enabled), conversation, stored)

    async def respond(stack: AsyncExitStack) -> Response:
        try:
            events = await stack.enter_async_context(backend.open(turn))
        except RushlightError as error:
            raise body.in_own_words(error) from error
        if not body.stream:
            return await run.whole(events)
        return event_stream(run.frames(events), settings.limits.slow_reader_seconds, run.keep_alive)

    return DeferredResponse(respond)


class _Run:
    def __init__(self, reply: Reply, conversation: Conversation, stored: StoredResponses) -> None:
        self._reply = reply
        self._conversation = conversation
        self._stored = stored
        self._sequence = count()

    async def whole(self, events: AsyncIterator[Event]) -> Response:
        async for _ in self._answer(events):
            pass
        return JSONResponse(self._reply.response)

    async def frames(self, events: AsyncIterator[Event]) -> AsyncIterator[ServerSentEvent]:
        yield self._frame(self._reply.progress("created"))
        yield self._frame(self._reply.progress())
        try:
            async for event in self._answer(events):
                yield self._frame(event)
        except Exception as failure:
            error = error_body(failure)["error"]
            self._reply.fail(error)
            with suppress(RagError):  # Storing may be the very thing that failed.
                await self._store()
            yield self._frame(self._reply.ending())
            # The flat keys are this API's error event; the nested one is what makes the SDKs raise.
            yield self._frame(error | {"type": "error", "error": error})
        else:
            yield self._frame(self._reply.ending())

    def keep_alive(self) -> ServerSentEvent:
        return self._frame(self._reply.progress())

    async def _answer(self, events: AsyncIterator[Event]) -> AsyncIterator[StreamEvent]:
        async for event in events:
            for translated in self._reply.read(event):
                yield translated
        await self._store()

    async def _store(self) -> None:
        if self._reply.response["store"]:
            history, given = self._conversation.history, self._conversation.given
            await asyncio.to_thread(self._stored.save, self._reply.for_storage(), history, given)

    def _frame(self, event: StreamEvent) -> ServerSentEvent:
        return frame(event | {"sequence_number": next(self._sequence)}, event["type"])
