"""Wraps a backend so that every turn is counted, and leaves one line in the log."""

import logging
import time
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager
from contextvars import ContextVar

from rushlight.chat.backends.observed.tally import Tally, TurnRecord
from rushlight.chat.backends.protocol import Backend
from rushlight.chat.events import Event, Finish, Searched
from rushlight.chat.turn import Turn

TRACE = 5
REQUEST_ID: ContextVar[str] = ContextVar("request_id", default="-")

logger = logging.getLogger(__name__)


class ObservedBackend:
    """Goes outside every other wrapper, so that it sees what the client sees."""

    def __init__(self, backend: Backend, tally: Tally) -> None:
        self._backend = backend
        self._tally = tally

    @asynccontextmanager
    async def open(self, turn: Turn) -> AsyncIterator[AsyncIterator[Event]]:
        request_id, arrived = REQUEST_ID.get(), time.monotonic()
        record = TurnRecord(turn.choices)
        logger.log(TRACE, "turn id=%s %r", request_id, turn)
        try:
            async with self._backend.open(turn) as events:
                record.admitted = True
                async with aclosing(_watch(events, record, request_id)) as watched:
                    yield watched
        except Exception as error:
            if not record.admitted:
                record.error_code = _code_of(error)
            raise
        finally:
            self._tally.add(record)
            figures = _figures(turn, record, time.monotonic() - arrived)
            logger.info("turn id=%s %s", request_id, figures)


async def _watch(
    events: AsyncIterator[Event], record: TurnRecord, request_id: str
) -> AsyncGenerator[Event, None]:
    try:
        async for event in events:
            logger.log(TRACE, "turn id=%s %r", request_id, event)
            if isinstance(event, Searched):
                record.searched = event
            elif isinstance(event, Finish):
                record.finishes.append(event)
            yield event
    except Exception as error:
        record.error_code = _code_of(error)
        raise


def _code_of(error: Exception) -> str:
    """Only the code: a message may quote the user's text."""
    code = getattr(error, "code", None)
    return code if isinstance(code, str) else "internal_error"


def _figures(turn: Turn, record: TurnRecord, seconds: float) -> str:
    figures: dict[str, object] = {"outcome": record.outcome, "error": record.error_code}
    if record.finishes:
        first = record.finishes[0]
        figures |= {
            "model": repr(turn.model[:200]),  # Until a model has answered, this is any text a client sent.
            "stop": record.finishes[-1].report.stop_reason,
            "prompt_tokens": first.usage.prompt_tokens,
            "cached_tokens": first.usage.cached_tokens,
            "completion_tokens": sum(finish.usage.completion_tokens for finish in record.finishes),
            "queue_ms": first.report.queue_ms,
            "ttft_ms": first.report.ttft_ms,
            "tokens_per_second": first.report.tokens_per_second,
        }
    if record.searched:
        figures["sources"] = len(record.searched.sources)
    figures["total_ms"] = seconds * 1000
    return " ".join(
        f"{name}={round(value, 1) if isinstance(value, float) else value}"
        for name, value in figures.items()
        if value is not None
    )
