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
    """While `busy`, a thread works a few per cent of the time: a server that is never idle still indexes."""

    def __init__(self, busy: Callable[[], bool], stopping: threading.Event) -> None:
        self._busy = busy
        self._stopping = stopping
        self._thread = threading.local()

    def give_way(self) -> None:
        """Call between small steps."""
        now = time.monotonic()
        if now - getattr(self._thread, "rested_at", 0.0) >= _WORK_SECONDS:
            while self._busy() and time.monotonic() - now < _LONGEST_REST_SECONDS:
                if self._stopping.wait(_RECHECK_SECONDS):
                    break
            self._thread.rested_at = time.monotonic()
        if self._stopping.is_set():
            raise AbandonedError
