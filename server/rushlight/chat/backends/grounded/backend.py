"""The backend that puts the grounding middleware in front of another, local or upstream."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from rushlight.chat.backends.grounded.budget import budget_after_refusal, source_budget
from rushlight.chat.backends.grounded.checking import checked
from rushlight.chat.backends.grounded.styles import in_the_style_of
from rushlight.chat.backends.grounded.turn import (
    Documents,
    conversation_of,
    fixed_reply,
    make_grounder,
    must_call_model,
    question_as_message,
    with_sources,
    without_appendices,
)
from rushlight.chat.backends.protocol import Answerer
from rushlight.chat.events import Event, Finish, Searched
from rushlight.chat.refusals import TurnError
from rushlight.chat.turn import Grounding, Turn
from rushlight.errors import RushlightError
from rushlight.settings import RagSettings
from rushlight_rag import Citations, Grounder, InputTooLongError, StoreError
from rushlight_rag.ground.gather import Evidence
from rushlight_rag.ground.grounder import estimate_tokens
from rushlight_rag.ground.reach import Extract, Rerank
from rushlight_rag.ground.select import Selection

_COUNTS = ("asks", "grounded", "failures", "extractive_answers", "citations_attached", "citations_unresolved")
_LAST = ("last_count", "last_time_ms", "last_context_tokens", "last_grounded")


class GroundedBackend:
    """A turn that asks for no grounding passes straight through."""

    def __init__(
        self,
        inner: Answerer,
        documents: Documents,
        settings: RagSettings,
        find_judge: Callable[[], Rerank | None],
        extract: Extract,
        canonical_name: Callable[[str], str],
    ) -> None:
        self._inner = inner
        self._documents = documents
        self._settings = settings
        self._find_judge = find_judge
        self._extract = extract
        self._canonical_name = canonical_name
        self._counts: Counter[str] = Counter(dict.fromkeys(_COUNTS, 0))
        self._last: dict[str, Any] = dict.fromkeys(_LAST)

    def diagnostics(self) -> dict[str, Any]:
        return {
            "store_kind": self._documents.index_kind,
            "top_k": self._settings.top_k,
            "max_context_tokens": self._settings.max_context_tokens,
            **self._counts,
            **self._last,
        }

    @asynccontextmanager
    async def open(self, turn: Turn) -> AsyncIterator[AsyncIterator[Event]]:
        async with AsyncExitStack() as stack:
            if turn.grounding is None:
                yield await stack.enter_async_context(self._inner.open(turn))
            else:
                yield await self._open_grounded(
                    without_appendices(question_as_message(turn)), turn.grounding, stack
                )

    async def _open_grounded(
        self, turn: Turn, asked: Grounding, stack: AsyncExitStack
    ) -> AsyncIterator[Event]:
        arrived = time.monotonic()
        # The extractive mode must work with no language model on the machine.
        count = estimate_tokens if asked.mode == "extractive" else await self._inner.token_counter(turn.model)
        pending = await asyncio.to_thread(self._documents.files_pending, asked.stores)
        grounder = make_grounder(turn, asked, self._documents, self._settings, count, pending)
        grounder = replace(grounder, rerank=await asyncio.to_thread(self._find_judge), extract=self._extract)
        if not must_call_model(turn):  # A sentence is not what tools or a schema want.
            grounder = in_the_style_of(await asyncio.to_thread(self._canonical_name, turn.model), grounder)
        self._counts["asks"] += 1
        evidence = await self._gather(grounder, turn)
        spare_tokens = await self._spare_tokens(grounder, evidence, turn)
        budget = grounder.max_context_tokens
        if spare_tokens is not None:
            budget = source_budget(budget, spare_tokens)
        selection = await _select(grounder, evidence, turn, budget)
        search_ms = round((time.monotonic() - arrived) * 1000, 1)
        if selection.fixed_answer is not None:
            by_code = "extractive" if selection.citations is None else "computed"
            stop_reason = by_code if selection.sources else "no_match"
            self._counts["extractive_answers"] += stop_reason == "extractive"
            events = fixed_reply(turn, selection.fixed_answer, count, stop_reason)
        else:
            while True:
                try:
                    events = await stack.enter_async_context(self._inner.open(with_sources(turn, selection)))
                    break
                except RushlightError as error:
                    smaller = budget_after_refusal(error, min(budget, selection.context_tokens))
                    if smaller is None or spare_tokens is not None:
                        raise
                    selection = await _select(grounder, evidence, turn, budget := smaller)
        searched = Searched(selection.query, tuple(selection.sources), pending, selection.failure)
        self._counts.update(grounded=searched.grounded, failures=searched.failure is not None)
        last = (len(searched.sources), search_ms, selection.context_tokens, searched.grounded)
        self._last = dict(zip(_LAST, last, strict=True))
        results = "\n".join(message.content for message in turn.messages if message.role == "tool")
        deliver = partial(grounder.deliver, selection, is_json=turn.schema is not None, known=results)
        return _after_the_search(checked(events, deliver, self._count), searched, search_ms)

    async def _gather(self, grounder: Grounder, turn: Turn) -> Evidence:
        try:
            return await asyncio.to_thread(grounder.gather, conversation_of(turn))
        except StoreError:
            self._counts["failures"] += 1
            raise

    async def _spare_tokens(self, grounder: Grounder, evidence: Evidence, turn: Turn) -> int | None:
        if not (evidence.passages or evidence.show) or grounder.mode == "extractive":
            return None
        no_sources = Selection(prompt=grounder.layout(grounder.instructions, [], evidence.question.text))
        return await self._inner.spare_tokens(with_sources(turn, no_sources))

    def _count(self, found: Citations) -> None:
        self._counts.update(citations_attached=len(found.attached), citations_unresolved=found.unresolved)


async def _after_the_search(
    events: AsyncIterator[Event], searched: Searched, search_ms: float
) -> AsyncIterator[Event]:
    yield searched
    async for event in events:
        if isinstance(event, Finish) and event.report.ttft_ms is not None:
            # The caller waited for the search too.
            event = replace(
                event, report=replace(event.report, ttft_ms=round(event.report.ttft_ms + search_ms, 1))
            )
        yield event


async def _select(grounder: Grounder, evidence: Evidence, turn: Turn, budget: int) -> Selection:
    select = replace(grounder, max_context_tokens=budget).select
    try:
        return await asyncio.to_thread(select, evidence, must_call_model=must_call_model(turn))
    except InputTooLongError as error:
        if budget < grounder.max_context_tokens:
            message = "The prompt is too long: it leaves the context no room for a source. Shorten it."
            raise RushlightError("context_length_exceeded", message, param="messages") from error
        field, problem = "grounding.max_context_tokens", f"No source fits in {budget} tokens."
        raise TurnError("invalid_request", field, lambda name: f"{problem} Raise {name(field)}.") from error
