"""The seam between an API's wire format and a turn, and the one way in which any API's request is run."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Protocol, Self

from fastapi import Request, Response

from rushlight.api.http.guards.users import is_unknown, unknown_user
from rushlight.api.http.streams import DeferredResponse
from rushlight.chat.backends.protocol import Backend
from rushlight.chat.catalogue import Catalogue
from rushlight.chat.checks import check_turn
from rushlight.chat.events import Event
from rushlight.chat.refusals import in_own_words
from rushlight.chat.turn import Turn
from rushlight.settings import LimitSettings, Settings


@dataclass(frozen=True)
class Caller:
    """Who asks, and of which model and stores, whatever the API."""

    server_url: str  # where this client reaches us, without `/v1`
    model: str  # without a store
    store_in_url: str | None = None
    store_in_name: str | None = None
    is_unknown: bool = False  # There is no key, and its user cannot be told.
    # An app chooses its options by the model's name, so under an alias they were meant for another model.
    uses_alias: bool = False

    @classmethod
    async def of(cls, request: Request, settings: Settings, model: str) -> Self:
        url, unknown = server_url_of(request, settings), is_unknown(request.scope)
        catalogue: Catalogue = request.app.state.catalogue
        model, store = await catalogue.split(model, sees_stores=not unknown)
        if store is not None and unknown:
            raise unknown_user("model")
        return cls(url, model, request.path_params.get("store"), store, unknown, model in settings.aliases)

    @property
    def stores(self) -> list[str]:
        return [store for store in (self.store_in_url, self.store_in_name) if store]

    @property
    def may_use_cache(self) -> bool:
        """The count of cached tokens would let a stranger guess the last prompt, a token at a time."""
        return not self.is_unknown

    def check_may_use(self, param: str) -> None:
        """For each field that reaches documents or stored responses."""
        if self.is_unknown:
            raise unknown_user(param)


def server_url_of(request: Request, settings: Settings) -> str:
    return str(settings.public_url or request.base_url).rstrip("/")


def lists_stores(request: Request) -> bool:
    """Whether a list of models has MODEL@STORE too. Under a store's URL, every model is grounded already."""
    return not is_unknown(request.scope) and "store" not in request.path_params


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
