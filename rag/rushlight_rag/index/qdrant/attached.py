"""A Qdrant collection that somebody else writes, as a read-only store."""

from collections.abc import Collection, Sequence, Set
from typing import NoReturn

from rushlight_rag.chunk import Chunk
from rushlight_rag.encode.embedder import EmbedderSpec, Vector
from rushlight_rag.errors import ReadOnlyStoreError
from rushlight_rag.index.filters import Attributes
from rushlight_rag.index.protocol import Candidate, Probe, StoredFile, Wanted
from rushlight_rag.index.qdrant.collection import inspect_collection
from rushlight_rag.index.qdrant.connection import QdrantConnection
from rushlight_rag.index.qdrant.ledger import read_ledger
from rushlight_rag.index.qdrant.mapping import PayloadMapping
from rushlight_rag.index.qdrant.search import find_candidates, find_held, find_holders
from rushlight_rag.passage import Passage


class AttachedQdrantIndex:
    """A collection that Rushlight wrote keeps its hybrid search. Any other is searched by vector alone."""

    def __init__(
        self,
        connection: QdrantConnection,
        collection: str,
        embedder: EmbedderSpec,
        mapping: PayloadMapping | None = None,
    ) -> None:
        self._connection = connection
        with connection.client() as client:
            self._collection = inspect_collection(client, collection, embedder, mapping or PayloadMapping())
            # One point shows a wrong mapping now, rather than at the first question.
            files = read_ledger(client, collection).visible() if self._collection.is_ours else None
            for point in client.scroll(collection, files, limit=1)[0]:
                self._collection.mapping.read(str(point.id), point.payload or {})
        connection.check_version()

    def put(self, file: StoredFile, chunks: Sequence[Chunk], vectors: Sequence[Vector]) -> None:
        self._refuse()

    def remove(self, file_ids: Collection[str]) -> None:
        self._refuse()

    def set_attributes(self, file_id: str, attributes: Attributes) -> None:
        self._refuse()

    def chunks(self, file_id: str) -> list[tuple[Chunk, Vector]]:
        """None of its files are ours to manage."""
        return []

    def candidates(self, probe: Probe) -> list[Candidate]:
        with self._connection.client() as client:
            return find_candidates(client, self._collection, probe)

    def held(self, term_ids: Set[int]) -> set[int]:
        with self._connection.client() as client:
            return find_held(client, self._collection, term_ids)

    def holders(self, wanted: Wanted) -> list[Passage]:
        with self._connection.client() as client:
            return find_holders(client, self._collection, wanted)

    def close(self) -> None:
        """The connection belongs to whoever opened it."""

    def _refuse(self) -> NoReturn:
        raise ReadOnlyStoreError(
            f"The collection '{self._collection.name}' is attached read-only. Change it where it was built."
        )
