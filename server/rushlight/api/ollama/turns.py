"""POST /api/chat and /api/generate"""

import asyncio
from collections.abc import AsyncIterator

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from rushlight.api.http.body import json_router
from rushlight.api.http.dialect import Caller, answer
from rushlight.api.http.streams import LineStream
from rushlight.api.ollama.chat import ChatRequest
from rushlight.api.ollama.errors import error_line
from rushlight.api.ollama.generate import GenerateRequest
from rushlight.api.ollama.reply import Reply
from rushlight.chat.backends.local.backend import LocalBackend
from rushlight.chat.backends.protocol import Backend
from rushlight.chat.events import Event
from rushlight.settings import LimitSettings, Settings


def turns_router(backend: Backend, local: LocalBackend | None, settings: Settings) -> APIRouter:
    """With no `local`, an upstream answers, and keeps its own models loaded."""
    router = json_router()

    async def run(body: ChatRequest | GenerateRequest, request: Request) -> Response:
        caller = await Caller.of(request, settings, body.untagged)
        if not body.only_loads:
            dialect = await asyncio.to_thread(_OllamaDialect, body, caller, settings.limits)
            return answer(dialect, backend, settings.limits)
        unloads = body.keep_alive_seconds == 0
        if local:
            await (
                local.unload(caller.model) if unloads else local.load(caller.model, body.keep_alive_seconds)
            )
        return JSONResponse(Reply(body).last_line("unload" if unloads else "load"))

    @router.post("/chat")
    async def ollama_chat(body: ChatRequest, request: Request) -> Response:
        return await run(body, request)

    @router.post("/generate")
    async def ollama_generate(body: GenerateRequest, request: Request) -> Response:
        return await run(body, request)

    return router


class _OllamaDialect:
    def __init__(self, body: ChatRequest | GenerateRequest, caller: Caller, limits: LimitSettings) -> None:
        self.turns = [body.to_turn(caller)]
        self.field_name = body.field_name
        self._streams = body.stream
        self._limits = limits
        self._reply = Reply(body)

    async def respond(self, events: AsyncIterator[Event]) -> Response:
        self._reply.open()
        lines = (line async for event in events if (line := self._reply.line(event)))
        if self._streams:
            return LineStream(lines, self._limits.slow_reader_seconds, error_line)
        return JSONResponse(self._reply.whole([line async for line in lines][-1]))
