"""A store in a Qdrant collection of its own, which one process writes at a time."""

from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from qdrant_client import QdrantClient, models

from rushlight_rag.chunk import Chunk
from rushlight_rag.encode.embedder import EmbedderSpec, Vector
from rushlight_rag.errors import DamagedStoreError
from rushlight_rag.index.filters import Attributes
from rushlight_rag.index.keywords import SAMPLED_CHUNKS, chunk_terms, usual_language
from rushlight_rag.index.protocol import Candidate, Probe, StoredFile, Wanted, read_layout
from rushlight_rag.index.qdrant.collection import open_own
from rushlight_rag.index.qdrant.connection import MissingCollectionError, QdrantConnection
from rushlight_rag.index.qdrant.filters import attributes_payload
from rushlight_rag.index.qdrant.keywords import KEYWORD_VECTOR, keyword_vector
from rushlight_rag.index.qdrant.ledger import SLOTS, Ledger, Version, point_id, read_ledger, write_ledger
from rushlight_rag.index.qdrant.mapping import LAYOUT_FIELD, PATH_FIELD
from rushlight_rag.index.qdrant.search import find_candidates, find_held, find_holders
from rushlight_rag.index.words.stems import language_of
from rushlight_rag.passage import Passage

T = TypeVar("T")

_POINTS_PER_CALL = 64
_IDS_PER_CALL = 1024
_FILES_PER_REMOVAL = 32


class QdrantIndex:
    def __init__(self, connection: QdrantConnection, collection: str, embedder: EmbedderSpec) -> None:
        self._connection = connection
        self._name = collection
        self._collection = open_own(connection, collection, embedder)
        connection.zero_deleted_points(collection)
        connection.check_version()

    def put(self, file: StoredFile, chunks: Sequence[Chunk], vectors: Sequence[Vector]) -> None:
        usual = usual_language(language_of(chunk.text) for chunk in chunks[:SAMPLED_CHUNKS])
        with (
            self._writing() as ledger,
            self._replacing(ledger, self._versions([file.id]), file.id, len(chunks)) as new,
        ):
            entries = list(zip(new.point_ids(), chunks, vectors, strict=True))
            for batch in _batches(entries, _POINTS_PER_CALL):
                points = [self._point(file, usual, new, *entry) for entry in batch]
                with self._client() as client:
                    client.upsert(self._name, points)

    def remove(self, file_ids: Collection[str]) -> None:
        with self._writing() as ledger:
            for batch in _batches(list(set(file_ids)), _FILES_PER_REMOVAL):
                if old := self._versions(batch):
                    ledger = self._commit(ledger, old)

    def set_attributes(self, file_id: str, attributes: Attributes) -> None:
        """By a new version. Changed in place, some points could pass a filter that the rest no longer do."""
        with self._writing() as ledger:
            if not (old := self._versions([file_id])):
                return
            with self._replacing(ledger, old, file_id, old[0].count) as new:
                changes = attributes_payload(attributes) | {"version": new.number}
                moves = list(zip(old[0].point_ids(), new.point_ids(), strict=True))
                for batch in _batches(moves, _POINTS_PER_CALL):
                    self._copy(dict(batch), changes)

    def chunks(self, file_id: str) -> list[tuple[Chunk, Vector]]:
        with self._connection.writer_lock(self._name):
            with self._client() as client:
                void = read_ledger(client, self._name).void
            ids = [i for each in self._versions([file_id]) if each not in void for i in each.point_ids()]
            found = [entry for batch in _batches(ids, _POINTS_PER_CALL) for entry in self._read(batch)]
        return sorted(found, key=lambda entry: entry[0].position) if len(found) == len(ids) else []

    def candidates(self, probe: Probe) -> list[Candidate]:
        with self._client(writing=False) as client:
            return find_candidates(client, self._collection, probe)

    def held(self, term_ids: Set[int]) -> set[int]:
        with self._client(writing=False) as client:
            return find_held(client, self._collection, term_ids)

    def holders(self, wanted: Wanted) -> list[Passage]:
        with self._client(writing=False) as client:
            return find_holders(client, self._collection, wanted)

    def close(self) -> None:
        """The connection belongs to whoever opened it."""

    @contextmanager
    def _client(self, writing: bool = True) -> Iterator[QdrantClient]:
        try:
            with self._connection.client(writing=writing) as client:
                yield client
        except MissingCollectionError as error:
            raise DamagedStoreError(f"{error.message} It must be built again from its files.") from error

    @contextmanager
    def _writing(self) -> Iterator[Ledger]:
        """First finishes whatever a kill or a failure cut short."""
        with self._connection.writer_lock(self._name):
            with self._client() as client:
                ledger = read_ledger(client, self._name)
            yield self._sweep(ledger)

    @contextmanager
    def _replacing(
        self, ledger: Ledger, old: Sequence[Version], file_id: str, count: int
    ) -> Iterator[Version]:
        """The points that are written meanwhile take the place of `old` at the end, in one step."""
        new = Version(file_id, ledger.committed + 1, 1 - old[0].slot if old else 0, count)
        self._record(replace(ledger, void=(new,)))
        yield new
        self._commit(replace(ledger, last_replacement=new.number) if old else ledger, old)

    def _commit(self, ledger: Ledger, retired: Sequence[Version]) -> Ledger:
        return self._sweep(self._record(replace(ledger, committed=ledger.committed + 1, void=tuple(retired))))

    def _sweep(self, ledger: Ledger) -> Ledger:
        if not ledger.void:
            return ledger
        for batch in _batches([i for version in ledger.void for i in version.point_ids()], _IDS_PER_CALL):
            with self._client() as client:
                client.delete(self._name, models.PointIdsList(points=list(batch)))
        return self._record(replace(ledger, void=()))

    def _record(self, ledger: Ledger) -> Ledger:
        with self._client() as client:
            write_ledger(client, self._name, ledger)
        return ledger

    def _versions(self, file_ids: Sequence[str]) -> list[Version]:
        """As their first points describe them."""
        firsts = {point_id(file_id, slot, 0): (file_id, slot) for file_id in file_ids for slot in SLOTS}
        with self._client() as client:
            points: Any = client.retrieve(self._name, list(firsts), with_payload=["version", "chunk_count"])
        return [
            Version(file_id, point.payload.get("version", 0), slot, point.payload["chunk_count"])
            for point in points
            for file_id, slot in [firsts[str(point.id)]]
        ]

    def _copy(
        self, new_ids: Mapping[models.ExtendedPointId, models.ExtendedPointId], changes: Mapping[str, Any]
    ) -> None:
        vectors = [self._collection.dense_vector, KEYWORD_VECTOR]
        with self._client() as client:
            points: Any = client.retrieve(self._name, list(new_ids), with_vectors=vectors)
            if points:  # In format 1, a kill could leave some of a file's points unwritten.
                copies = [
                    models.PointStruct(id=new_ids[str(p.id)], vector=p.vector, payload=p.payload | changes)
                    for p in points
                ]
                client.upsert(self._name, copies)

    def _read(self, ids: Sequence[models.ExtendedPointId]) -> Iterator[tuple[Chunk, Vector]]:
        dense = self._collection.dense_vector
        with self._client() as client:
            points: Any = client.retrieve(self._name, ids, with_vectors=[dense])
        for point in points:
            found = self._collection.mapping.read(str(point.id), point.payload)
            layout = read_layout(point.payload.get(LAYOUT_FIELD))
            chunk = Chunk(found.text, found.heading, found.page, found.position, layout)
            yield chunk, np.array(point.vector[dense], np.float32)

    def _point(
        self,
        file: StoredFile,
        language: str,
        version: Version,
        key: models.ExtendedPointId,
        chunk: Chunk,
        vector: Vector,
    ) -> models.PointStruct:
        keywords = keyword_vector(chunk_terms(file.path, file.title, chunk.heading, chunk.text, language))
        return models.PointStruct(
            id=key,
            vector={self._collection.dense_vector: vector.tolist(), KEYWORD_VECTOR: keywords},
            payload={
                "text": chunk.text,
                "heading": chunk.heading,
                "page": chunk.page,
                "position": chunk.position,
                "file_id": file.id,
                "title": file.title,
                "url": file.url,
                PATH_FIELD: file.path,
                LAYOUT_FIELD: chunk.layout and chunk.layout.to_json(),
                "version": version.number,
                "chunk_count": version.count,
                "searchable": True,
                **attributes_payload(file.attributes),
            },
        )


def _batches(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))
