"""The seam between the API and whatever answers: the local model, an upstream, or a wrapper of either."""

from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager
from typing import Protocol

from rushlight.chat.events import Event
from rushlight.chat.turn import Turn


class Backend(Protocol):
    def open(self, turn: Turn) -> AbstractAsyncContextManager[AsyncIterator[Event]]:
        """Entering raises every refusal, before any output. Leaving cancels what is left of the turn."""


class Answerer(Backend, Protocol):
    """A backend with a model behind it."""

    async def token_counter(self, model: str) -> Callable[[str], int]:
        """Counts tokens as `model` does. Raises if there is no such model."""

    async def spare_tokens(self, turn: Turn) -> int | None:
        """By how much the prompt could grow, once `truncate` has dropped all it may. None if not known."""
