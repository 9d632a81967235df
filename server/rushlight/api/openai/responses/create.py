"""Runs one response, whole or streamed. It is stored before its end is sent, so it can be chained at once."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from itertools import count

from fastapi import Response
from fastapi.responses import JSONResponse
from sse_starlette import ServerSentEvent

from rushlight.api.http.dialect import Caller
from rushlight.api.http.errors import error_body
from rushlight.api.http.streams import event_stream, frame
from rushlight.api.openai.responses.conversation import gather
from rushlight.api.openai.responses.items import ItemReference
from rushlight.api.openai.responses.output import StreamEvent
from rushlight.api.openai.responses.reply import Reply
from rushlight.api.openai.responses.request import ResponsesRequest
from rushlight.chat.events import Event
from rushlight.errors import RushlightError
from rushlight.settings import LimitSettings
from rushlight.state.responses import StoredResponses
from rushlight_rag.errors import RagError


class ResponsesDialect:
    def __init__(
        self, body: ResponsesRequest, caller: Caller, stored: StoredResponses, limits: LimitSettings
    ) -> None:
        """Blocks, to read the stored items that the body refers to."""
        body.refuse_unsupported(caller)
        if body.search_tool:
            caller.check_may_use("tools")
        if body.previous_response_id is not None:
            caller.check_may_use("previous_response_id")
        if isinstance(body.input, list) and any(isinstance(item, ItemReference) for item in body.input):
            caller.check_may_use("input")
        self._conversation = gather(body.previous_response_id, body.input, stored, limits.json_bytes)
        self.turns = [body.to_turn(self._conversation.messages(body.instructions), caller)]
        self.field_name = body.field_name
        self._streams = body.stream
        self._reply = Reply(body, can_store=stored.enabled)
        self._stored = stored
        self._limits = limits
        self._sequence = count()

    async def respond(self, events: AsyncIterator[Event]) -> Response:
        if self._streams:
            return event_stream(self._frames(events), self._limits.slow_reader_seconds, self._keep_alive)
        async for _ in self._answer(events):
            pass
        return JSONResponse(self._reply.response)

    async def _frames(self, events: AsyncIterator[Event]) -> AsyncIterator[ServerSentEvent]:
        yield self._frame(self._reply.progress("created"))
        yield self._frame(self._reply.progress())
        try:
            async for event in self._answer(events):
                yield self._frame(event)
        except Exception as failure:
            error = error_body(failure)["error"]
            self._reply.fail(error)
            with suppress(RagError, RushlightError):  # Storing may be the very thing that failed.
                await self._store()
            yield self._frame(self._reply.ending())
            # The flat keys are this API's error event; the nested one is what makes the SDKs raise.
            yield self._frame(error | {"type": "error", "error": error})
        else:
            yield self._frame(self._reply.ending())

    def _keep_alive(self) -> ServerSentEvent:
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
