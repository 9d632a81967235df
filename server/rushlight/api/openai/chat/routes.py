"""POST /v1/chat/completions, also under a store's base URL."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from sse_starlette import ServerSentEvent

from rushlight.api.http.body import json_router
from rushlight.api.http.streams import DeferredResponse, event_stream, frame
from rushlight.api.openai.chat.reply import ChatReply
from rushlight.api.openai.chat.request import ChatRequest
from rushlight.chat.backends.protocol import Backend
from rushlight.chat.events import Event
from rushlight.settings import Settings


def chat_router(backend: Backend, settings: Settings) -> APIRouter:
    router = json_router()

    @router.post("/chat/completions")
    async def create_chat_completion(body: ChatRequest, request: Request) -> Response:
        turn = body.to_turn(request, settings)
        reply = ChatReply(body.model, body.ignored, logprobs=body.logprobs)

        async def respond(stack: AsyncExitStack) -> Response:
            events = await stack.enter_async_context(backend.open(turn))
            if not body.stream:
                return JSONResponse(reply.join([c async for event in events for c in reply.chunks(event)]))
            frames = _frames(reply, events, body.stream_options.include_usage)
            return event_stream(
                frames, settings.limits.slow_reader_seconds, lambda: frame(reply.keep_alive())
            )

        return DeferredResponse(respond)

    return router


async def _frames(
    reply: ChatReply, events: AsyncIterator[Event], include_usage: bool
) -> AsyncIterator[ServerSentEvent]:
    for chunk in reply.open_choice():
        yield frame(chunk)
    async for event in events:
        for chunk in reply.chunks(event):
            yield frame(chunk)
    if include_usage:
        yield frame(reply.usage_chunk())
    yield frame("[DONE]")
