"""Finds, opens and destroys an index of each kind."""

import threading
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from rushlight_rag.encode.embedder import EmbedderSpec
from rushlight_rag.errors import StoreError
from rushlight_rag.index.protocol import Index
from rushlight_rag.index.sqlite.index import SqliteIndex
from rushlight_rag.library.config import QdrantConfig
from rushlight_rag.library.records.stores import IndexKind

if TYPE_CHECKING:
    from rushlight_rag.index.qdrant.connection import QdrantConnection


@dataclass(frozen=True)
class Place:
    kind: IndexKind
    name: str
    """That of the file or the collection; for an attached one, that of the store."""


class IndexKinds:
    """Qdrant's client takes seconds to import, so it is touched only when a store needs it."""

    def __init__(self, qdrant: QdrantConfig | None, folder: Path) -> None:
        self._config = qdrant
        self._folder = folder
        self._lock = threading.Lock()
        self._connection: QdrantConnection | None = None

    def exists(self, place: Place) -> bool:
        if place.kind == "sqlite":
            try:
                return self._path(place).stat().st_size > 0
            except FileNotFoundError:
                return False
        with self._qdrant().client() as client:
            return client.collection_exists(place.name)

    def open(self, place: Place, embedder: EmbedderSpec) -> Index:
        if place.kind == "sqlite":
            return SqliteIndex(self._path(place), embedder)
        from rushlight_rag.index.qdrant.attached import AttachedQdrantIndex
        from rushlight_rag.index.qdrant.index import QdrantIndex

        if place.kind == "qdrant":
            return QdrantIndex(self._qdrant(), place.name, embedder)
        if not self._config or (attached := self._config.attachments.get(place.name)) is None:
            raise StoreError(f"The setting rag.attach no longer names {place.name!r}.")
        return AttachedQdrantIndex(self._qdrant(), attached.collection, embedder, attached.mapping)

    def destroy(self, place: Place) -> None:
        """Works on an index that is too damaged to open, too."""
        if place.kind == "qdrant":
            with self._qdrant().client(writing=True) as client:
                client.delete_collection(place.name)
        # The logs go first: one that outlived its file would be replayed into the next.
        for ending in "-wal", "-shm", "-journal", "":
            try:
                (path := Path(f"{self._path(place)}{ending}")).unlink(missing_ok=True)
            except OSError as error:
                raise StoreError(f"{path} could not be deleted: {error.strerror}.") from error

    def close(self) -> None:
        if self._connection:
            self._connection.close()

    def _path(self, place: Place) -> Path:
        return self._folder / f"{place.name}.db"

    def _qdrant(self) -> "QdrantConnection":
        if (config := self._config) is None:
            raise StoreError("The store is in Qdrant. Set rag.qdrant_url or rag.qdrant_path to reach it.")
        from rushlight_rag.index.qdrant.connection import QdrantConnection

        with self._lock:
            if self._connection is None:
                self._connection = QdrantConnection(url=config.url, api_key=config.api_key, path=config.path)
            return self._connection
