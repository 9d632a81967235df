"""The backend that puts the grounding middleware in front of another, local or upstream."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from functools import cache
from typing import Any

from rushlight.chat.backends.grounded.turn import Documents, fixed_reply, make_grounder, question_as_message
from rushlight.chat.backends.protocol import Backend
from rushlight.chat.events import Citation, Event, Finish, Searched, Source, TextDelta
from rushlight.chat.turn import Grounding, Turn
from rushlight.errors import RushlightError
from rushlight.settings import RagSettings
from rushlight_rag import Grounder, InputTooLongError, Prepared, StoreError
from rushlight_rag.ground.grounder import estimate_tokens

_COUNTS = ("asks", "grounded", "failures", "extractive_answers", "citations_attached", "citations_unresolved")
_LAST = ("last_count", "last_time_ms", "last_context_tokens", "last_grounded")
_REPLY_ROOM_TOKENS = 256


class GroundedBackend:
    """A turn that asks for no grounding passes straight through."""

    def __init__(self, inner: Backend, documents: Documents, settings: RagSettings) -> None:
        self._inner = inner
        self._documents = documents
        self._settings = settings
        self._counts: Counter[str] = Counter(dict.fromkeys(_COUNTS, 0))
        self._last: dict[str, Any] = dict.fromkeys(_LAST)

    def diagnostics(self) -> dict[str, Any]:
        return {
            "store_kind": self._documents.backend,
            "top_k": self._settings.top_k,
            "max_context_tokens": self._settings.max_context_tokens,
            **self._counts,
            **self._last,
        }

    async def token_counter(self, model: str) -> Callable[[str], int]:
        return await self._inner.token_counter(model)

    @asynccontextmanager
    async def open(self, turn: Turn) -> AsyncIterator[AsyncIterator[Event]]:
        async with AsyncExitStack() as stack:
            if turn.grounding is None:
                yield await stack.enter_async_context(self._inner.open(turn))
            else:
                yield await self._open_grounded(question_as_message(turn), turn.grounding, stack)

    async def _open_grounded(
        self, turn: Turn, asked: Grounding, stack: AsyncExitStack
    ) -> AsyncIterator[Event]:
        arrived = time.monotonic()
        # The extractive mode must work with no language model on the machine.
        count = estimate_tokens if asked.mode == "extractive" else await self._inner.token_counter(turn.model)
        pending = await asyncio.to_thread(self._documents.files_pending, asked.stores)
        grounder = make_grounder(turn, asked, self._documents, self._settings, count, pending)
        grounder = replace(grounder, retrieve=cache(grounder.retrieve))
        self._counts["asks"] += 1
        prepared = await self._prepare(grounder, turn)
        search_ms = round((time.monotonic() - arrived) * 1000, 1)
        if prepared.fixed_answer is not None:
            stop_reason = "extractive" if prepared.sources else "no_match"
            self._counts["extractive_answers"] += bool(prepared.sources)
            events = fixed_reply(turn, prepared.fixed_answer, count, stop_reason)
        else:
            try:
                events = await stack.enter_async_context(self._inner.open(_rewritten(turn, prepared)))
            except RushlightError as error:
                # The sources are ours, so they give way before the user is told that a prompt is too long.
                if (room := _room_for_sources(error, prepared)) is None:
                    raise
                grounder = replace(grounder, max_context_tokens=room)
                prepared = await self._prepare(grounder, turn)
                events = await stack.enter_async_context(self._inner.open(_rewritten(turn, prepared)))
        searched = Searched(
            prepared.query, _sources(prepared), bool(prepared.sources), pending, prepared.failure
        )
        self._counts.update(grounded=searched.grounded, failures=searched.failure is not None)
        last = (len(searched.sources), search_ms, prepared.context_tokens, searched.grounded)
        self._last = dict(zip(_LAST, last, strict=True))
        return self._cited(events, searched, grounder, prepared, turn, search_ms)

    async def _prepare(self, grounder: Grounder, turn: Turn) -> Prepared:
        messages = [{"role": message.role, "content": message.content} for message in turn.messages]
        constrained = turn.schema is not None or (bool(turn.tools) and turn.tool_choice.mode != "none")
        try:
            return await asyncio.to_thread(grounder.prepare, messages, must_call_model=constrained)
        except StoreError as error:
            self._counts["failures"] += 1
            raise RushlightError("retrieval_failed", str(error)) from error
        except InputTooLongError as error:
            message = f"No source fits in {error.limit} tokens. Raise rag.max_context_tokens."
            raise RushlightError("invalid_request", message, param="grounding.max_context_tokens") from error

    async def _cited(
        self,
        events: AsyncIterator[Event],
        searched: Searched,
        grounder: Grounder,
        prepared: Prepared,
        turn: Turn,
        search_ms: float,
    ) -> AsyncIterator[Event]:
        yield searched
        pieces: list[str] = []
        async for event in events:
            if isinstance(event, TextDelta):
                pieces.append(event.text)
            elif isinstance(event, Finish):
                answer, pieces = "".join(pieces), []
                found = await asyncio.to_thread(grounder.cite, prepared, answer, markers=turn.schema is None)
                self._counts.update(
                    citations_attached=len(found.attached), citations_unresolved=found.unresolved
                )
                citations = tuple(
                    Citation(
                        c.start_index, c.end_index, searched.sources[c.source.number - 1], c.quote, c.method
                    )
                    for c in found.attached
                )
                # The caller waited for the search too.
                ttft_ms = None if event.report.ttft_ms is None else round(event.report.ttft_ms + search_ms, 1)
                event = replace(event, citations=citations, report=replace(event.report, ttft_ms=ttft_ms))
            yield event


def _rewritten(turn: Turn, prepared: Prepared) -> Turn:
    pairs = zip(turn.messages, prepared.messages, strict=True)
    messages = tuple(replace(message, content=grounded["content"]) for message, grounded in pairs)
    source_text = " ".join(source.text for source in prepared.sources)
    return replace(turn, messages=messages, grounding=None, source_text=source_text)


def _room_for_sources(error: RushlightError, prepared: Prepared) -> int | None:
    """A smaller budget that would end an overflow and still hold something, if there is one."""
    prompt_tokens, context_tokens = error.details.get("prompt_tokens"), error.details.get("context_tokens")
    if not isinstance(prompt_tokens, int) or not isinstance(context_tokens, int):
        return None
    free = context_tokens - (prompt_tokens - prepared.context_tokens)
    room = min(free - _REPLY_ROOM_TOKENS, prepared.context_tokens)
    return room if error.code == "context_length_exceeded" and room >= _REPLY_ROOM_TOKENS // 4 else None


def _sources(prepared: Prepared) -> tuple[Source, ...]:
    return tuple(
        Source(
            source.number,
            source.passage.file_id,
            source.title,
            source.url,
            source.passage.page,
            source.passage.score,
            source.text,
            filename=source.passage.title,
            attributes=source.passage.attributes,
        )
        for source in prepared.sources
    )
