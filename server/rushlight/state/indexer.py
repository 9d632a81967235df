"""The background thread that works through the queue, in the one process that holds the indexer's lock.

Any process may add to the queue. That is how `rushlight ingest` hands a folder to a running server, which
therefore needs no route that takes a path.
"""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from pathlib import Path

from filelock import FileLock, Timeout

from rushlight.errors import RushlightError
from rushlight.state.entries import Entries
from rushlight.state.ingestion import Ingestion
from rushlight_rag.encode.embedder import Embedder

logger = logging.getLogger(__name__)

_LOOK_SECONDS = 1.0


class Indexer:
    def __init__(
        self,
        entries: Entries,
        ingestion: Ingestion,
        embedder: Callable[[], Embedder],
        upkeep: Callable[[], None],
        lock_path: Path,
        threads: int,
        stopping: threading.Event,
    ) -> None:
        self._entries = entries
        self._ingestion = ingestion
        self._embedder = embedder
        self._upkeep = upkeep
        self._lock = FileLock(lock_path, thread_local=False)
        self._threads = threads
        self._files_at_once = threads + 4  # Some are being read or written while the others are embedded.
        self._stopping = stopping
        self._woken = threading.Event()
        self._thread = threading.Thread(target=self._run, name="indexer", daemon=True)
        self._running: dict[int, Future[None]] = {}
        self._last_store_id = ""

    def start(self) -> bool:
        """Whether this process does the work. If not, it takes over when the other one ends."""
        is_ours = self._holds_lock()
        self._thread.start()
        return is_ours

    def wake(self) -> None:
        self._woken.set()

    def join(self) -> None:
        """Call this once `stopping` is set."""
        self.wake()
        if self._thread.is_alive():
            self._thread.join()
        self._lock.release()

    def _holds_lock(self) -> bool:
        try:
            return self._lock.is_locked or bool(self._lock.acquire(blocking=False))
        except Timeout:
            return False

    def _run(self) -> None:
        upkeep_due = 0.0
        with (
            ThreadPoolExecutor(self._threads, "embed") as embedding_threads,
            ThreadPoolExecutor(self._files_at_once, "ingest") as file_threads,
        ):
            while not self._stopping.is_set():
                try:
                    if self._holds_lock():
                        if time.monotonic() >= upkeep_due:
                            upkeep_due = time.monotonic() + _LOOK_SECONDS / 2
                            self._upkeep()
                        self._dispatch(file_threads, embedding_threads)
                except Exception:
                    logger.exception("Indexing is held up, and will be tried again")
                    self._stopping.wait(10 * _LOOK_SECONDS)
                self._woken.wait(_LOOK_SECONDS)
                self._woken.clear()

    def _dispatch(self, file_threads: Executor, embedding_threads: Executor) -> None:
        for position in [position for position, future in self._running.items() if future.done()]:
            self._running.pop(position).result()
        while len(self._running) < self._files_at_once and (
            entry := self._entries.next_pending(self._last_store_id, self._running)
        ):
            try:
                embedder = self._embedder()
            except RushlightError as error:
                if error.code == "model_not_provisioned":
                    return  # The files wait for the user's consent to the embedder.
                self._entries.fail(entry, "server_error", error.message)
                continue
            future = file_threads.submit(self._ingestion.run, entry, embedder, embedding_threads)
            future.add_done_callback(lambda _: self.wake())
            self._running[entry.position], self._last_store_id = future, entry.store_id
