"""The backend that answers with a model on this machine."""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import replace

from rushlight.chat.backends.local.choice import Choice
from rushlight.chat.backends.local.request import build_request, stop_strings
from rushlight.chat.backends.local.trial import generate
from rushlight.chat.events import Event
from rushlight.chat.models import ChatModel, ChatModels
from rushlight.chat.prompt import Prompt, build_prompt, opening_tokens, spare_tokens
from rushlight.chat.turn import Turn
from rushlight.engine.engine import Engine, Lease
from rushlight.engine.messages import Generate
from rushlight.errors import RushlightError
from rushlight.settings import Settings


class LocalBackend:
    def __init__(self, settings: Settings, models: ChatModels, engine: Engine, thermal: Callable[[], str]):
        self._settings = settings
        self._models = models
        self._engine = engine
        self._thermal = thermal

    async def token_counter(self, model: str) -> Callable[[str], int]:
        return (await self._models.open(model)).vocabulary.count

    async def spare_tokens(self, turn: Turn) -> int:
        model = await self._models.open(turn.model)
        return await asyncio.to_thread(
            spare_tokens, turn, model, self._settings.chat, self._context_for(model)
        )

    async def load(self, name: str, keep_alive_seconds: float | None = None) -> int:
        """Loads the model and prefills its system prompt. Returns the context it was given."""
        installed = self._models.find_chat_model(name)
        was_resident = self._engine.resident
        opening = asyncio.create_task(self._opening_tokens(name))  # while the worker starts
        try:
            async with self._engine.lease(installed, keep_alive_seconds) as lease:
                tokens = (await opening)[: lease.context_tokens - 1]
                if tokens and self._engine.resident is not was_resident:
                    async with aclosing(lease.generate(Generate(tokens, max_tokens=0))) as updates:
                        async for _ in updates:
                            pass
                return lease.context_tokens
        finally:
            opening.cancel()

    async def unload(self, name: str) -> None:
        await self._engine.release(self._models.find_chat_model(name).facts.id)

    @asynccontextmanager
    async def open(self, turn: Turn) -> AsyncIterator[AsyncIterator[Event]]:
        arrived = time.monotonic()
        model = await self._models.open(turn.model)
        # Built before the gate, so that a bad request neither waits nor displaces the resident model.
        prompt, request = await self._prepare(turn, model, self._context_for(model))
        async with self._engine.lease(model.installed, turn.keep_alive_seconds) as lease:
            if lease.context_tokens != prompt.context_tokens:
                prompt, request = await self._prepare(turn, model, lease.context_tokens)
            async with aclosing(self._events(turn, model, prompt, request, lease, arrived)) as events:
                await anext(events)  # The worker has accepted the request, so no refusal can follow.
                yield (event async for event in events if event)

    def _context_for(self, model: ChatModel) -> int:
        self._engine.check_accepting()
        return self._engine.budget_for(model.installed.facts).require()

    async def _events(
        self, turn: Turn, model: ChatModel, prompt: Prompt, request: Generate, lease: Lease, arrived: float
    ) -> AsyncGenerator[Event | None, None]:
        """Yields None for each update from the worker, and then the events that it makes."""
        for _ in range(turn.choices):
            stops = stop_strings(turn, model, self._settings)
            choice = Choice(turn, model.vocabulary, prompt, stops, request.asked)
            async with aclosing(generate(lease, request, prompt, model.vocabulary)) as updates:
                async for update in updates:
                    yield None
                    for event in choice.read(update, time.monotonic() - arrived):
                        yield event
                    if choice.is_over:
                        break
            yield choice.finish(lease.queue_seconds, request.sampling.seed, self._thermal())
            sampling = replace(request.sampling, seed=request.sampling.seed + 1)
            request = replace(request, sampling=sampling, use_cache=True)

    async def _prepare(self, turn: Turn, model: ChatModel, context_tokens: int) -> tuple[Prompt, Generate]:
        def prepare() -> tuple[Prompt, Generate]:
            prompt = build_prompt(turn, model, self._settings.chat, context_tokens)
            return prompt, build_request(turn, model, prompt, self._settings)

        return await asyncio.to_thread(prepare)

    async def _opening_tokens(self, name: str) -> tuple[int, ...]:
        model = await self._models.open(name)
        with suppress(RushlightError):  # A model with no usable template is refused when asked to chat.
            return await asyncio.to_thread(opening_tokens, model, self._settings.chat)
        return ()
