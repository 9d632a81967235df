"""The background thread that works through the queue, in the one process that holds the indexer's lock.

Any process may add to the queue. That is how `rushlight ingest` hands a folder to a running server, which
therefore needs no route that takes a path.
"""

import logging
import threading
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from rushlight_rag.errors import RagError
from rushlight_rag.library.ingest.lanes import Lanes
from rushlight_rag.library.records.tables import Records
from rushlight_rag.library.removal import Removal
from rushlight_rag.read import is_outdated

logger = logging.getLogger(__name__)

_LOOK_SECONDS = 1.0
_RETRY_FAILED_SECONDS = 5.0


class Indexer:
    def __init__(
        self,
        records: Records,
        lanes: Lanes,
        removal: Removal,
        lock_path: Path,
        woken: threading.Event,
        stopping: threading.Event,
    ) -> None:
        self._records = records
        self._lanes = lanes
        self._removal = removal
        self._lock = FileLock(lock_path, thread_local=False)
        self._woken = woken
        self._stopping = stopping
        self._thread = threading.Thread(target=self._run, name="indexer", daemon=True)
        self._upkeep_due = 0.0
        self._retry_rounds = count()
        self._retry_due = time.monotonic() + _RETRY_FAILED_SECONDS

    def start(self) -> bool:
        """Whether this process does the work. If not, it takes over when the other one ends."""
        is_ours = self._holds_lock()
        if is_ours:
            self._guarded(self._take_over)
        self._thread.start()
        return is_ours

    def close(self) -> None:
        """Call this once `stopping` is set."""
        self._woken.set()
        self._lanes.end_readers()
        if self._thread.is_alive():
            self._thread.join()
        self._lanes.close()
        self._lock.release()

    def _holds_lock(self) -> bool:
        try:
            return self._lock.is_locked or bool(self._lock.acquire(blocking=False))
        except Timeout:
            return False

    def _take_over(self) -> None:
        """The last indexer may have been killed in the middle of a deletion, or have had older readers."""
        self._removal.erase()
        self._records.queue.refresh_outdated(is_outdated)

    def _run(self) -> None:
        while not self._stopping.is_set():
            if not self._guarded(self._look):
                self._stopping.wait(10 * _LOOK_SECONDS)
            self._woken.wait(_LOOK_SECONDS)
            self._woken.clear()

    def _look(self) -> None:
        if not self._lock.is_locked:
            if not self._holds_lock():
                return
            self._take_over()
        self._lanes.dispatch()
        if (now := time.monotonic()) >= self._upkeep_due:
            self._upkeep_due = now + _LOOK_SECONDS / 2
            self._removal.catch_up()
            self._records.stores.note_rebuilt()
        if now >= self._retry_due:
            self._retry_due = now + _RETRY_FAILED_SECONDS
            self._records.queue.refresh_interrupted(next(self._retry_rounds))

    def _guarded(self, step: Callable[[], None]) -> bool:
        try:
            step()
        except RagError as error:
            logger.error("Indexing is held up, and will be tried again. %s", error.message)
        except Exception:
            logger.exception("Indexing is held up, and will be tried again")
        else:
            return True
        return False
