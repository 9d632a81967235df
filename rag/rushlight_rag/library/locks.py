"""A lock for each store, among threads and among processes."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from rushlight_rag.library.disk import disk_errors


class StoreLocks:
    """A thread may take one that it holds."""

    def __init__(self, folder: Path, suffix: str) -> None:
        self._folder = folder
        self._suffix = suffix
        self._locks: dict[str, tuple[threading.RLock, FileLock]] = {}
        self._guard = threading.Lock()

    @contextmanager
    def holding(self, store_id: str) -> Iterator[None]:
        with self._guard:
            if store_id not in self._locks:
                self._locks[store_id] = threading.RLock(), FileLock(self._path(store_id), thread_local=False)
            among_threads, among_processes = self._locks[store_id]
        with among_threads:
            with disk_errors(self._folder):
                among_processes.acquire()
            try:
                yield
            finally:
                among_processes.release()

    def discard(self, store_id: str) -> None:
        """For a store that is gone."""
        with self._guard:
            self._locks.pop(store_id, None)
        self._path(store_id).unlink(missing_ok=True)

    def _path(self, store_id: str) -> Path:
        return self._folder / f"{store_id}{self._suffix}"
