"""Opens the index of a store in the backend that its record names."""

import threading
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

from rushlight.errors import RushlightError
from rushlight.settings import RagSettings
from rushlight.state.stores import Backend, StoreRecord
from rushlight_rag import StoreError
from rushlight_rag.encode.embedder import EmbedderSpec
from rushlight_rag.index.protocol import Index
from rushlight_rag.index.qdrant.mapping import PayloadMapping
from rushlight_rag.index.sqlite.index import SqliteIndex

if TYPE_CHECKING:
    from rushlight_rag.index.qdrant.connection import QdrantConnection


class Backends:
    """Qdrant's client takes seconds to import, so it is touched only when a store needs it."""

    def __init__(self, settings: RagSettings, folder: Path) -> None:
        _check(settings)
        self.for_new_stores: Backend = "qdrant" if settings.qdrant_url or settings.qdrant_path else "sqlite"
        self._settings = settings
        self._folder = folder
        self._lock = threading.Lock()
        self._connection: QdrantConnection | None = None

    def exists(self, store: StoreRecord) -> bool:
        if store.backend == "sqlite":
            return self._path(store).exists()
        with self._qdrant().client() as client:
            return client.collection_exists(self.collection(store) or "")

    def collection(self, store: StoreRecord) -> str | None:
        """The store's name in Qdrant."""
        if store.backend == "attached":
            attached = self._settings.attach.get(store.name)
            return attached.collection if attached else None
        return store.id if store.backend == "qdrant" else None

    def open(self, store: StoreRecord, embedder: EmbedderSpec) -> Index:
        if store.backend == "sqlite":
            return SqliteIndex(self._path(store), embedder)
        from rushlight_rag.index.qdrant.attached import AttachedQdrantIndex
        from rushlight_rag.index.qdrant.index import QdrantIndex

        if store.backend == "qdrant":
            return QdrantIndex(self._qdrant(), store.id, embedder)
        if (attached := self._settings.attach.get(store.name)) is None:
            raise StoreError(f"The setting rag.attach no longer names {store.name!r}.")
        mapping = PayloadMapping(**attached.fields, vector=attached.vector)
        return AttachedQdrantIndex(self._qdrant(), attached.collection, embedder, mapping)

    def destroy(self, store: StoreRecord) -> None:
        """Works on an index that is too damaged to open, too."""
        if store.backend == "qdrant":
            with self._qdrant().client() as client:
                client.delete_collection(store.id)
        for path in self._folder.glob(f"{self._path(store).name}*"):
            try:
                path.unlink()
            except OSError as error:
                raise StoreError(f"{path} could not be deleted: {error.strerror}.") from error

    def close(self) -> None:
        if self._connection:
            self._connection.close()

    def _path(self, store: StoreRecord) -> Path:
        return self._folder / f"{store.id}.db"

    def _qdrant(self) -> "QdrantConnection":
        settings = self._settings
        if self.for_new_stores != "qdrant":
            raise StoreError("The store is in Qdrant. Set rag.qdrant_url or rag.qdrant_path to reach it.")
        from rushlight_rag.index.qdrant.connection import QdrantConnection

        with self._lock:
            if self._connection is None:
                self._connection = QdrantConnection(
                    url=str(settings.qdrant_url) if settings.qdrant_url else None,
                    api_key=settings.qdrant_api_key.get_secret_value() if settings.qdrant_api_key else None,
                    path=settings.qdrant_path,
                )
            return self._connection


def _check(settings: RagSettings) -> None:
    if settings.qdrant_url and settings.qdrant_path:
        raise RushlightError("invalid_request", "Set only one of rag.qdrant_url and rag.qdrant_path.")
    if settings.attach and not (settings.qdrant_url or settings.qdrant_path):
        raise RushlightError("invalid_request", "rag.attach needs rag.qdrant_url or rag.qdrant_path.")
    known = [field.name for field in fields(PayloadMapping) if field.name != "vector"]
    for name, attached in settings.attach.items():
        for key in attached.fields.keys() - known:
            message = f"rag.attach.{name}.fields has no key {key!r}. Its keys are {', '.join(known)}."
            raise RushlightError("invalid_request", message)
