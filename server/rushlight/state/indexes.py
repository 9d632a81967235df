"""Keeps each store's index in step with the records, whenever the process may be killed.

The records decide what may be found. An entry is marked unsettled before its text enters the index, and by
the commit that withdraws it. A search leaves unsettled entries out, and `erase` takes their text away.
"""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from rushlight.state.backends import Backends
from rushlight.state.entries import Attributes, Entries, Entry
from rushlight.state.files import FileRecord
from rushlight.state.stores import StoreRecord, Stores
from rushlight_rag.chunk import Chunk
from rushlight_rag.encode.embedder import EmbedderSpec, Vector
from rushlight_rag.errors import IncompatibleStoreError
from rushlight_rag.index.protocol import Index, StoredFile


class Indexes:
    """Raises `StoreError` for a store that is down, damaged or built with another embedder."""

    def __init__(self, backends: Backends, stores: Stores, entries: Entries, folder: Path) -> None:
        self._backends = backends
        self._stores = stores
        self._entries = entries
        self._folder = folder
        self._opened: dict[str, Index] = {}
        self._writers: defaultdict[str, threading.RLock] = defaultdict(threading.RLock)
        self._lock = threading.Lock()

    def open(self, store: StoreRecord, embedder: EmbedderSpec) -> Index:
        if embedder != EmbedderSpec(store.embedder, store.dimensions or embedder.dimensions):
            raise IncompatibleStoreError(
                f"The store was built with the embedder {store.embedder}, and this server uses "
                f"{embedder.name}. Set rag.embedder back, or index the files into a new store."
            )
        if index := self._opened.get(store.id):
            return index
        with self._thread_lock(store.id):
            if store.id not in self._opened:
                if (now := self._stores.find(store.id)) is None or now.state == "deleted":
                    raise IncompatibleStoreError("The store has just been deleted.")
                if store.backend != "attached" and not self._backends.exists(store):
                    self._entries.requeue_store(store.id)  # A lost index is built again, not served empty.
                self._stores.note_index(store.id, embedder.dimensions)
                self._opened[store.id] = self._backends.open(store, embedder)
            return self._opened[store.id]

    def publish(
        self,
        entry: Entry,
        file: FileRecord,
        embedder: EmbedderSpec,
        chunks: Sequence[Chunk],
        vectors: Sequence[Vector],
    ) -> None:
        with self._writing(entry.store_id) as store:
            if store is None or store.state == "deleted":
                return
            index = self.open(store, embedder)
            if (wanted := self._entries.unsettle(entry)) is None:
                return
            url = file.path.as_uri() if file.fingerprint else ""
            index.put(StoredFile(file.id, file.name, url, wanted.options.attributes), chunks, vectors)
            text_bytes = sum(len(chunk.text.encode()) for chunk in chunks)
            self._entries.complete(entry, text_bytes + sum(vector.nbytes for vector in vectors))

    def set_attributes(self, store_id: str, file_id: str, attributes: Attributes) -> None:
        with self._writing(store_id) as store:
            entry = self._entries.get(store_id, file_id)
            if store and entry.status == "completed":
                self._open_as_recorded(store).set_attributes(file_id, attributes)
            self._entries.set_attributes(entry, attributes)

    def erase(self, store_id: str) -> None:
        """Takes out of the index whatever the records have withdrawn, be it the whole store."""
        with self._writing(store_id) as store:
            if store and store.state == "deleted":
                if index := self._opened.pop(store_id, None):
                    index.close()
                if store.dimensions:
                    self._backends.destroy(store)
                self._stores.forget(store_id)
            elif store and (file_ids := self._entries.unsettled(store_id)):
                self._open_as_recorded(store).remove(file_ids)
                self._entries.settle(store_id, file_ids)

    def close(self) -> None:
        while self._opened:
            self._opened.popitem()[1].close()
        self._backends.close()

    def _open_as_recorded(self, store: StoreRecord) -> Index:
        """Erasing needs no embedder, so it works after the model was removed or replaced."""
        assert store.dimensions, "an entry is completed or unsettled only once its index exists"
        return self.open(store, EmbedderSpec(store.embedder, store.dimensions))

    @contextmanager
    def _writing(self, store_id: str) -> Iterator[StoreRecord | None]:
        """One writer to a store, among threads and among processes."""
        with self._thread_lock(store_id), FileLock(self._folder / f"{store_id}.lock"):
            yield self._stores.find(store_id)
        if self._stores.find(store_id) is None:
            (self._folder / f"{store_id}.lock").unlink(missing_ok=True)

    def _thread_lock(self, store_id: str) -> threading.RLock:
        with self._lock:
            return self._writers[store_id]
