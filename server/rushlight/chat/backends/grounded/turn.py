"""A turn's options in the middleware's terms, and the reply when the middleware answers by itself."""

import asyncio
from bisect import bisect_left
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Protocol

from rushlight.chat.events import Event, Finish, Report, TextDelta, Usage
from rushlight.chat.refusals import TurnError
from rushlight.chat.stops import StopMatcher
from rushlight.chat.turn import Grounding, Message, Turn, last_question
from rushlight.errors import RushlightError
from rushlight.settings import RagSettings
from rushlight_rag import Grounder
from rushlight_rag.errors import InvalidFilterError
from rushlight_rag.ground.answer.appendix import without_appendix
from rushlight_rag.ground.conversation import Conversation, Said, up_to_the_question
from rushlight_rag.ground.select import Selection
from rushlight_rag.index.filters import Filter, parse_filter
from rushlight_rag.shelf import Shelf


class Documents(Protocol):
    """The user's stores. The calls block, and raise `StoreError` when a store fails."""

    @property
    def index_kind(self) -> str: ...

    def files_pending(self, stores: Sequence[str]) -> int: ...

    def shelf(
        self,
        stores: Sequence[str],
        *,
        filter: Filter | None,  # noqa: A002
        base_url: str | None,
        paths: Sequence[str],
    ) -> Shelf: ...


def question_as_message(turn: Turn) -> Turn:
    """A bare prompt becomes a user's message: only inside a message is a document's text safe from being read
    as control tokens."""
    if turn.prompt is None:
        return turn
    if not isinstance(turn.prompt, str):
        raise _unsupported("prompt", "Token ids cannot be searched for. Send the prompt as text.")
    if turn.echo:
        raise _unsupported("echo", "A grounded prompt is rewritten, so it cannot be echoed.")
    return replace(turn, prompt=None, messages=(Message("user", turn.prompt),))


def without_appendices(turn: Turn) -> Turn:
    messages = (
        replace(message, content=without_appendix(message.content))
        if message.role == "assistant"
        else message
        for message in turn.messages
    )
    return replace(turn, messages=tuple(messages))


def make_grounder(
    turn: Turn,
    asked: Grounding,
    documents: Documents,
    settings: RagSettings,
    count_tokens: Callable[[str], int],
    files_pending: int,
) -> Grounder:
    if asked.mode == "extractive":
        _refuse_what_needs_a_model(turn)
    try:
        condition = parse_filter(asked.filters) if asked.filters else None
    except InvalidFilterError as error:
        raise RushlightError("invalid_request", str(error), param="grounding.filters") from error

    shelf = documents.shelf(asked.stores, filter=condition, base_url=asked.server_url, paths=asked.paths)
    grounder = Grounder(
        shelf.search,
        count_tokens,
        top_k=asked.top_k or settings.top_k,
        max_context_tokens=asked.max_context_tokens or settings.max_context_tokens,
        max_source_characters=settings.max_source_characters,
        min_similarity=settings.min_similarity,
        mode=asked.mode,
        on_failure=settings.on_failure,
        append_sources=settings.append_sources if asked.append_sources is None else asked.append_sources,
        append_warning=settings.append_warning if asked.append_warning is None else asked.append_warning,
        shelf=shelf,
        min_score=asked.score_threshold,
    )
    if asked.always_search:
        grounder = replace(grounder, needs_search=lambda message: True)
    if files_pending:
        files = "1 file is" if files_pending == 1 else f"{files_pending} files are"
        note = f"{files} still being indexed, so ask again in a moment."
        grounder = replace(grounder, no_match_answer=f"{grounder.no_match_answer} {note}")
    return grounder


def conversation_of(turn: Turn) -> Conversation:
    said = [Said(m.role, m.content) for m in turn.messages if m.role == "user" or m.role == "assistant"]
    return up_to_the_question(said)


def must_call_model(turn: Turn) -> bool:
    """Whether a fixed no-match answer would break a schema, a loop of tool calls or a begun reply."""
    since_the_question = takewhile(lambda message: message.role != "user", reversed(turn.messages))
    has_result = any(message.role == "tool" for message in since_the_question)
    return turn.schema is not None or turn.may_call_tools or has_result or turn.continues


def with_sources(turn: Turn, selection: Selection) -> Turn:
    """The turn as the model gets it."""
    messages = list(turn.messages)
    if selection.prompt is not None:
        asked_at = last_question(messages)
        messages[asked_at] = replace(messages[asked_at], content=selection.prompt)
    keys = [key for source in selection.sources for key in source.keys]
    source_text = " ".join(keys or (source.text for source in selection.sources)) if selection.prompt else ""
    return replace(turn, messages=tuple(messages), grounding=None, source_text=source_text)


async def fixed_reply(
    turn: Turn, text: str, count_tokens: Callable[[str], int], stop_reason: str
) -> AsyncIterator[Event]:
    """Obeys the stop strings and the cap. No model ran, so no tokens were used."""
    stops = StopMatcher(turn.stop)
    text = stops.feed(text) + stops.flush()
    finish = Finish("stop", Usage(), Report(stop_reason), stop_string=stops.matched)
    if turn.max_tokens is not None:
        capped = await asyncio.to_thread(_within, text, turn.max_tokens, count_tokens)
        text, finish = capped, finish if capped == text else replace(finish, reason="length")
    for _ in range(turn.choices):
        yield TextDelta(text)
        yield finish


def _within(text: str, most_tokens: int, count_tokens: Callable[[str], int]) -> str:
    if count_tokens(text) <= most_tokens:
        return text
    ends = range(len(text))
    return text[: bisect_left(ends, True, key=lambda last: count_tokens(text[: last + 1]) > most_tokens)]


def _refuse_what_needs_a_model(turn: Turn) -> None:
    for field, present in [
        ("tools", turn.may_call_tools),
        ("continues", turn.continues),
        ("schema", turn.schema is not None),
        ("top_logprobs", turn.top_logprobs is not None),
    ]:
        if present:
            raise _unsupported(
                field, "The extractive mode uses no language model. Leave out one or the other."
            )


def _unsupported(field: str, advice: str) -> TurnError:
    return TurnError(
        "unsupported_option", field, lambda name: f"{name(field)} is not supported here. {advice}"
    )
