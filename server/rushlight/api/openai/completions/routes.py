"""POST /v1/completions, also under a store's base URL. Each prompt of a list is a turn of its own."""

from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import AsyncExitStack, aclosing
from typing import Annotated, Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from pydantic import Field
from sse_starlette import ServerSentEvent

from rushlight.api.http.body import json_router
from rushlight.api.http.streams import DeferredResponse, event_stream, frame
from rushlight.api.openai.completions.reply import Chunk, CompletionReply
from rushlight.api.openai.options import (
    Positive,
    Refusals,
    TopLogprobs,
    TurnOptions,
    check_count,
    check_refusals,
    invalid,
    unsupported,
)
from rushlight.chat.backends.protocol import Backend
from rushlight.chat.turn import Turn
from rushlight.settings import Settings

_REFUSED: Refusals = {
    "suffix": ([""], "Write the model's own fill-in-the-middle tokens in the prompt."),
    "max_completion_tokens": ([], "Use max_tokens."),
    "top_logprobs": ([0], "Give the number in logprobs."),
    "messages": ([], "Use /v1/chat/completions."),
    "tools": ([[]], "Use /v1/chat/completions."),
    "response_format": ([{"type": "text"}], "Use /v1/chat/completions."),
}


class CompletionRequest(TurnOptions):
    prompt: str | list[str] | list[int] | list[list[int]]
    max_tokens: Annotated[int, Field(ge=0)] | None = Field(None, description="0 with `echo` scores a prompt.")
    n: Positive = 1
    best_of: Positive = 1
    echo: bool = False
    logprobs: TopLogprobs | None = None

    @property
    def ignored(self) -> list[str]:
        return [key for key in super().ignored if key not in _REFUSED]

    def to_turns(self, request: Request, settings: Settings) -> list[Turn]:
        check_refusals(self.model_extra or {}, _REFUSED)
        if self.best_of > self.n:
            raise unsupported("best_of", "Ask for n choices with logprobs, and pick one.")
        check_count("n", self.n, settings.limits.choices, "choices")
        fields = self.turn_fields(request, settings)
        fields |= {"echo": self.echo, "max_tokens": self.max_tokens, "top_logprobs": self.logprobs}
        return [Turn(prompt=prompt, choices=self.n, **fields) for prompt in self._prompts(settings)]

    def _prompts(self, settings: Settings) -> list[str | tuple[int, ...]]:
        given: Any = self.prompt
        prompts = [given] if not given or isinstance(given, str) or isinstance(given[0], int) else given
        check_count("prompt", len(prompts), settings.limits.prompts, "prompts")
        for at, prompt in enumerate(prompts):
            if not prompt:
                raise invalid(
                    f"prompt[{at}]" if len(prompts) > 1 else "prompt", "it is empty; give some text"
                )
        return [prompt if isinstance(prompt, str) else tuple(prompt) for prompt in prompts]


def completions_router(backend: Backend, settings: Settings) -> APIRouter:
    router = json_router()

    @router.post("/completions")
    async def create_completion(body: CompletionRequest, request: Request) -> Response:
        turns = body.to_turns(request, settings)
        reply = CompletionReply(turns, body.ignored)

        async def respond(stack: AsyncExitStack) -> Response:
            chunks = await stack.enter_async_context(aclosing(_chunks(backend, turns, reply)))
            await anext(chunks)  # The first turn is open, so its refusals have been raised.
            if not body.stream:
                return JSONResponse(reply.join([chunk async for chunk in chunks if chunk]))
            frames = _frames(reply, chunks, body.stream_options.include_usage)
            return event_stream(
                frames, settings.limits.slow_reader_seconds, lambda: frame(reply.keep_alive())
            )

        return DeferredResponse(respond)

    return router


async def _chunks(
    backend: Backend, turns: Sequence[Turn], reply: CompletionReply
) -> AsyncGenerator[Chunk | None, None]:
    """Yields None as each turn opens. The gate is given up between prompts, so a long list blocks nobody."""
    for turn in turns:
        async with backend.open(turn) as events:
            yield None
            async for event in events:
                yield reply.chunk(event)


async def _frames(
    reply: CompletionReply, chunks: AsyncIterator[Chunk | None], include_usage: bool
) -> AsyncIterator[ServerSentEvent]:
    async for chunk in chunks:
        if chunk:
            yield frame(chunk)
    if include_usage:
        yield frame(reply.usage_chunk())
    yield frame("[DONE]")
