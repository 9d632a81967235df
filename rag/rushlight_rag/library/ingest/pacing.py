"""Makes background work give way to chat turns, and stop when asked."""

import threading
import time
from collections.abc import Callable

_WORK_SECONDS = 0.02
_LONGEST_REST_SECONDS = 1.0
_RECHECK_SECONDS = 0.05


class AbandonedError(Exception):
    """The work is no longer wanted, or will be resumed by the next start."""


class Pacer:
    """While `busy`, a thread works a few per cent of the time: a server that is never idle still indexes.

    Only work earns a rest, and time spent waiting counts as one, so a small edit is not held up at all.
    """

    def __init__(self, busy: Callable[[], bool], stopping: threading.Event) -> None:
        self._busy = busy
        self._stopping = stopping
        self._thread = threading.local()

    def give_way(self) -> None:
        """Call between small steps."""
        rested_at, worked_then = getattr(self._thread, "mark", None) or self._mark()
        if (worked := time.thread_time() - worked_then) >= _WORK_SECONDS:
            while self._busy() and time.monotonic() - rested_at - worked < _LONGEST_REST_SECONDS:
                if self._stopping.wait(_RECHECK_SECONDS):
                    break
            self._mark()
        if self._stopping.is_set():
            raise AbandonedError

    def _mark(self) -> tuple[float, float]:
        self._thread.mark = mark = time.monotonic(), time.thread_time()
        return mark
