"""Lets one turn through at a time, first come first served, for as long as the one ahead makes progress."""

import asyncio
import math
import time
from collections import deque
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from statistics import fmean

from rushlight.errors import RushlightError

_RECENT_TURNS = 16
_LONGEST_RETRY_SECONDS = 60  # OpenAI's clients ignore a longer one, or give up at once.


class Gate:
    def __init__(self, queue_size: int, timeout_seconds: float) -> None:
        self._queue_size = queue_size
        self._timeout_seconds = timeout_seconds
        self._line: deque[asyncio.Event] = deque()
        self._progressed_at = 0.0
        self._entered_at = 0.0
        self._loading = False
        self._turn_seconds: deque[float] = deque(maxlen=_RECENT_TURNS)
        self.held = False

    @property
    def queue_depth(self) -> int:
        return len(self._line)

    @asynccontextmanager
    async def enter(self) -> AsyncIterator[None]:
        if self.held:
            await self._wait_in_line()
        self.held = True
        self._entered_at = time.monotonic()
        try:
            yield
        finally:
            self._turn_seconds.append(time.monotonic() - self._entered_at)
            self._hand_over()

    def note_progress(self) -> None:
        self._progressed_at = time.monotonic()

    @contextmanager
    def loading(self) -> Iterator[None]:
        """A load has a timeout of its own, and says nothing of how long turns take."""
        self._loading = True
        try:
            yield
        finally:
            self._loading = False
            self._entered_at = self._progressed_at = time.monotonic()

    async def _wait_in_line(self) -> None:
        if len(self._line) >= self._queue_size:
            seconds = self._seconds_to_clear()
            raise RushlightError(
                "busy",
                f"The model is answering, and {len(self._line)} more turns are waiting. "
                f"Try again in {seconds} s, or raise engine.queue_size.",
                details={"queue_size": self._queue_size, "retry_after_seconds": seconds},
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

    def _seconds_to_clear(self) -> int:
        """For the whole line: were all who are refused told of the next free place, one would get it."""
        running = time.monotonic() - self._entered_at
        usual = fmean(self._turn_seconds or [running])
        # A turn that has outlasted the usual is likely to run for as long again.
        seconds = (usual - running if running < usual else running) + usual * len(self._line)
        return min(max(math.ceil(seconds), 1), _LONGEST_RETRY_SECONDS)

    async def _wait_while_moving(self, called: asyncio.Event) -> None:
        joined_at = time.monotonic()
        while not called.is_set():
            still_seconds = 0 if self._loading else time.monotonic() - max(joined_at, self._progressed_at)
            if still_seconds >= self._timeout_seconds:
                raise RushlightError(
                    "queue_timeout",
                    f"The turn ahead has made no progress for {self._timeout_seconds:g} s. "
                    "Try again, or raise engine.queue_timeout_seconds.",
                )
            with suppress(TimeoutError):
                async with asyncio.timeout(self._timeout_seconds - still_seconds):
                    await called.wait()

    def _hand_over(self) -> None:
        self.note_progress()
        if self._line:
            self._line.popleft().set()
        else:
            self.held = False
