"""Sends a turn to its client, whole or streamed. Headers wait for the turn, and a disconnect cancels it."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, suppress
from typing import Any, TypeVar

from fastapi.responses import Response, StreamingResponse
from sse_starlette import EventSourceResponse, ServerSentEvent
from sse_starlette.sse import SendTimeoutError
from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive, Scope, Send

from rushlight.api.http.errors import error_body

logger = logging.getLogger(__name__)

Json = Mapping[str, Any]
T = TypeVar("T")

_KEEP_ALIVE_SECONDS = 10
_SHUTDOWN_GRACE_SECONDS = 2  # for a turn that the shutdown has ended to send its last frames


class DeferredResponse(Response):
    """Builds the real response while watching for a disconnect.

    What `build` enters on the stack is left when the response has been sent, or the client has gone.
    """

    def __init__(self, build: Callable[[AsyncExitStack], Awaitable[Response]]) -> None:
        super().__init__()
        self._build = build

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            async with AsyncExitStack() as stack:
                response = await _unless_disconnected(receive, self._build(stack))
                if isinstance(response, EventSourceResponse | StreamingResponse):
                    await response(scope, receive, send)
                    return
        except SendTimeoutError:
            logger.info("Dropped a client that stopped reading its stream.")
            return
        await response(scope, receive, send)  # The gate is free by now, however slowly this is read.


def frame(data: Json | str, event: str | None = None) -> ServerSentEvent:
    return ServerSentEvent(data if isinstance(data, str) else _one_line(data), event=event, sep="\n")


def event_stream(
    frames: AsyncIterator[ServerSentEvent],
    slow_reader_seconds: float,
    keep_alive: Callable[[], ServerSentEvent] | None = None,
    failure: Callable[[Exception], ServerSentEvent] = lambda error: frame(error_body(error)),
) -> EventSourceResponse:
    """A failure in `frames` becomes an error frame: a stream that just ends would look like success."""

    async def guarded() -> AsyncIterator[ServerSentEvent]:
        try:
            async for item in frames:
                yield item
                await _let_a_disconnect_show()
        except Exception as error:
            yield failure(error)

    return EventSourceResponse(
        guarded(),
        sep="\n",
        ping=_KEEP_ALIVE_SECONDS if keep_alive else 0,
        ping_message_factory=keep_alive,
        send_timeout=slow_reader_seconds,
        shutdown_grace_period=_SHUTDOWN_GRACE_SECONDS,
    )


class LineStream(StreamingResponse):
    """One JSON object a line. A failure in `lines` becomes the last of them."""

    def __init__(
        self, lines: AsyncIterator[Json], slow_reader_seconds: float, failure: Callable[[Exception], Json]
    ) -> None:
        async def guarded() -> AsyncIterator[str]:
            try:
                async for line in lines:
                    yield _one_line(line) + "\n"
                    await _let_a_disconnect_show()
            except Exception as error:
                yield _one_line(failure(error)) + "\n"

        super().__init__(guarded(), media_type="application/x-ndjson")
        self._patience = slow_reader_seconds

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_in_time(message: Message) -> None:
            try:
                await asyncio.wait_for(send(message), self._patience)
            except TimeoutError:
                raise SendTimeoutError from None

        with suppress(ClientDisconnect):
            await _unless_disconnected(receive, self.stream_response(send_in_time))


def _one_line(data: Json) -> str:
    """In ASCII, because some clients split lines on U+2028 and its like."""
    return json.dumps(data, separators=(",", ":"))


async def _let_a_disconnect_show() -> None:
    """A draft's tokens come with no wait between them, and asyncio logs each write to a closed socket."""
    await asyncio.sleep(0)


async def _unless_disconnected(receive: Receive, work: Awaitable[T]) -> T:
    async def cancel_on_disconnect() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        deadline.reschedule(0)

    try:
        async with asyncio.timeout(None) as deadline:
            watcher = asyncio.create_task(cancel_on_disconnect())
            try:
                return await work
            finally:
                watcher.cancel()
    except TimeoutError:
        if deadline.expired():
            raise ClientDisconnect from None
        raise
