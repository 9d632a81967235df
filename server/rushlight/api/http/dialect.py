"""The seam between an API's wire format and a turn, and the one way in which any API's request is run."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Protocol, Self

from fastapi import Request, Response

from rushlight.api.http.guards.users import is_unknown, unknown_user
from rushlight.api.http.streams import DeferredResponse
from rushlight.chat.backends.protocol import Backend
from rushlight.chat.checks import check_turn
from rushlight.chat.events import Event
from rushlight.chat.refusals import in_own_words
from rushlight.chat.turn import Turn
from rushlight.settings import LimitSettings, Settings


@dataclass(frozen=True)
class Caller:
    """What a request says outside its body."""

    server_url: str  # where this client reaches us, without `/v1`
    store: str | None  # the one in its base URL
    is_unknown: bool = False  # There is no key, and its user cannot be told.

    @classmethod
    def of(cls, request: Request, settings: Settings) -> Self:
        url = str(settings.public_url or request.base_url).rstrip("/")
        return cls(url, request.path_params.get("store"), is_unknown(request.scope))

    def check_may_use(self, param: str) -> None:
        """For each field that reaches documents or stored responses."""
        if self.is_unknown:
            raise unknown_user(param)


class Dialect(Protocol):
    """One request in one API's words, made from its body and its `Caller`."""

    @property
    def turns(self) -> Sequence[Turn]: ...

    def field_name(self, path: str) -> str:
        """What this request calls a field of its turns. See `FieldNames`."""

    async def respond(self, events: AsyncIterator[Event]) -> Response:
        """Whole or streamed. The turns' events come one turn after another."""


def answer(dialect: Dialect, backend: Backend, limits: LimitSettings) -> Response:
    """The first turn opens before any header is sent, so that each of its refusals is an HTTP status."""

    async def respond(stack: AsyncExitStack) -> Response:
        running = await stack.enter_async_context(AsyncExitStack())

        async def begin(turn: Turn) -> AsyncIterator[Event]:
            await running.aclose()  # The gate is given up between turns, so a long list blocks nobody.
            with in_own_words(dialect.field_name):
                check_turn(turn, limits)
                return await running.enter_async_context(backend.open(turn))

        async def in_order(first: AsyncIterator[Event]) -> AsyncIterator[Event]:
            for at, turn in enumerate(dialect.turns):
                async for event in await begin(turn) if at else first:
                    yield event

        return await dialect.respond(in_order(await begin(dialect.turns[0])))

    return DeferredResponse(respond)
