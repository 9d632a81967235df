"""Lets one turn through at a time, first come first served, with a short line that must keep moving."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from rushlight.errors import RushlightError


class Gate:
    def __init__(self, queue_size: int, timeout_seconds: float) -> None:
        self._queue_size = queue_size
        self._timeout_seconds = timeout_seconds
        self._line: deque[asyncio.Event] = deque()
        self._moved_at = 0.0
        self.held = False

    @property
    def queue_depth(self) -> int:
        return len(self._line)

    @asynccontextmanager
    async def enter(self) -> AsyncIterator[None]:
        if self.held:
            await self._wait_in_line()
        self.held = True
        try:
            yield
        finally:
            self._hand_over()

    async def _wait_in_line(self) -> None:
        if len(self._line) >= self._queue_size:
            raise RushlightError(
                "busy",
                f"The model is answering, and {len(self._line)} more turns are waiting. Try again shortly.",
                details={"queue_size": self._queue_size},
            )
        called = asyncio.Event()
        self._line.append(called)
        try:
            await self._wait_while_moving(called)
        except BaseException:
            if called.is_set():  # Cancelled in the very moment that the gate was handed over.
                self._hand_over()
            else:
                self._line.remove(called)
            raise

    async def _wait_while_moving(self, called: asyncio.Event) -> None:
        joined_at = time.monotonic()
        while not called.is_set():
            patience = max(joined_at, self._moved_at) + self._timeout_seconds - time.monotonic()
            if patience <= 0:
                raise RushlightError(
                    "queue_timeout",
                    f"The turn ahead has not finished in {self._timeout_seconds:g} s. "
                    "Try again, or raise engine.queue_timeout_seconds.",
                )
            with suppress(TimeoutError):
                async with asyncio.timeout(patience):
                    await called.wait()

    def _hand_over(self) -> None:
        self._moved_at = time.monotonic()
        if self._line:
            self._line.popleft().set()
        else:
            self.held = False
