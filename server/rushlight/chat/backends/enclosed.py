"""Cites the documents that a request encloses in its own messages. The model reads them whole."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace

from rushlight.chat.backends.protocol import Backend
from rushlight.chat.events import Event, Finish, Searched, TextDelta
from rushlight.chat.refusals import TurnError
from rushlight.chat.turn import Turn
from rushlight_rag import Citations, Passage, Source
from rushlight_rag.ground.cite import Citer
from rushlight_rag.ground.question import Question
from rushlight_rag.ground.reach import Extract, Rerank
from rushlight_rag.ground.units import split_units
from rushlight_rag.ground.whole.summary import asks_only_for_a_summary
from rushlight_rag.index.terms import terms

_OPENING, _CLOSING = "<document>", "</document>"


def enclose(title: str, context: str, parts: Sequence[str]) -> str:
    """A document as it stands in a message."""
    return "\n".join(filter(None, [_OPENING, title, context, *parts, _CLOSING]))


class EnclosingBackend:
    """A turn with nothing `enclosed` passes straight through."""

    def __init__(self, inner: Backend, find_judge: Callable[[], Rerank | None], extract: Extract) -> None:
        self._inner = inner
        self._find_judge = find_judge
        self._extract = extract

    @asynccontextmanager
    async def open(self, turn: Turn) -> AsyncIterator[AsyncIterator[Event]]:
        if turn.enclosed:
            _refuse_what_cannot_be_cited(turn)
            # Were a document dropped to make room, it could still be cited.
            turn = replace(turn, truncate=False)
        async with self._inner.open(turn) as events:
            yield _cited(turn, events, self._cite) if turn.enclosed else events

    def _cite(self, turn: Turn, sources: Sequence[Source], answer: str) -> Citations:
        asked = turn.question
        if _OPENING in asked:
            asked = asked.partition(_OPENING)[0] + asked.rpartition(_CLOSING)[2]
        question = Question(asked, "passages", asked, is_about_a_whole=asks_only_for_a_summary(asked))
        # An extractor would read a later question without what it leans on.
        is_first = all(message.role != "assistant" for message in turn.messages)
        citer = Citer(question, sources, terms, self._find_judge(), self._extract if is_first else None)
        # The model was shown no numbers, so a [1] that it writes is no marker of ours.
        return citer.cite(answer.replace("[", "(").replace("]", ")"))


def _refuse_what_cannot_be_cited(turn: Turn) -> None:
    for field, present in [("grounding", turn.grounding), ("schema", turn.schema is not None)]:
        if present:
            raise _clash(field)


def _clash(field: str) -> TurnError:
    return TurnError(
        "unsupported_option",
        field,
        lambda name: (
            f"{'A store' if field == 'grounding' else name(field)} cannot be used together with "
            f"{name('enclosed')}. Leave out one or the other."
        ),
    )


async def _cited(
    turn: Turn, events: AsyncIterator[Event], cite: Callable[[Turn, Sequence[Source], str], Citations]
) -> AsyncIterator[Event]:
    sources = await asyncio.to_thread(lambda: [_whole(at, each) for at, each in enumerate(turn.enclosed, 1)])
    yield Searched(None, tuple(sources), files_pending=0)
    pieces: list[str] = []
    async for event in events:
        if isinstance(event, TextDelta):
            pieces.append(event.text)
        elif isinstance(event, Finish):
            found, pieces = await asyncio.to_thread(cite, turn, sources, "".join(pieces)), []
            event = replace(event, citations=found.attached, unsupported=found.unsupported)
        yield event


def _whole(number: int, passage: Passage) -> Source:
    spans = tuple((unit.start, unit.end) for unit in split_units(passage))
    return Source(number, passage, passage.text, tuple(passage.text[a:b] for a, b in spans), spans)
