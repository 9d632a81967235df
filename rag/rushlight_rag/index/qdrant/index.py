"""A store in a Qdrant collection of its own.

Qdrant has no transactions. So a file's points are written unsearchable and then switched on, which other
readers of the collection respect too. Their ids follow from the file's id, and the first point, written first
and deleted last, holds their count: whatever a crash leaves can be found without a scan.
"""

import uuid
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from qdrant_client import QdrantClient, models

from rushlight_rag.chunk import Chunk
from rushlight_rag.encode.embedder import EmbedderSpec, Vector
from rushlight_rag.errors import IncompatibleStoreError
from rushlight_rag.index.filters import Attributes
from rushlight_rag.index.protocol import Candidate, Probe, StoredFile, chunk_term_ids
from rushlight_rag.index.qdrant.connection import QdrantConnection
from rushlight_rag.index.qdrant.filters import attributes_payload
from rushlight_rag.index.qdrant.mapping import PayloadMapping
from rushlight_rag.index.qdrant.search import KEYWORD_VECTOR, inspect_collection
from rushlight_rag.index.terms import term_weight

_POINTS_PER_WRITE = 64
_PAYLOAD_INDEXES = {
    "searchable": models.PayloadSchemaType.BOOL,
    "file_id": models.PayloadSchemaType.KEYWORD,
    "tags": models.PayloadSchemaType.KEYWORD,
    "numbers[].key": models.PayloadSchemaType.KEYWORD,
    "numbers[].value": models.PayloadSchemaType.FLOAT,
}


class QdrantIndex:
    def __init__(self, connection: QdrantConnection, collection: str, embedder: EmbedderSpec) -> None:
        self._connection = connection
        self._name = collection
        with connection.client() as client:
            if not client.collection_exists(collection):
                self._create(client, embedder)
            self._reader = inspect_collection(client, collection, embedder, PayloadMapping())
        if not self._reader.is_ours:
            raise IncompatibleStoreError(
                f"Rushlight did not write '{collection}'. Attach it read-only instead."
            )
        connection.zero_deleted_points(collection)

    def put(self, file: StoredFile, chunks: Sequence[Chunk], vectors: Sequence[Vector]) -> None:
        self.remove([file.id])
        ids = _point_ids(file.id, len(chunks))
        entries = list(zip(ids, chunks, vectors, strict=True))
        for start in range(0, len(entries), _POINTS_PER_WRITE):
            points = [
                self._point(file, len(ids), *entry) for entry in entries[start : start + _POINTS_PER_WRITE]
            ]
            with self._connection.client() as client:
                client.upsert(self._name, points)
        if ids:
            with self._connection.client() as client:
                client.set_payload(self._name, {"searchable": True}, models.PointIdsList(points=ids))

    def remove(self, file_ids: Collection[str]) -> None:
        for file_id in file_ids:
            with self._connection.client() as client:
                if ids := self._stored_ids(client, file_id):
                    client.set_payload(self._name, {"searchable": False}, models.PointIdsList(points=ids))
                    client.delete(self._name, models.PointIdsList(points=ids[::-1]))

    def set_attributes(self, file_id: str, attributes: Attributes) -> None:
        with self._connection.client() as client:
            if ids := self._stored_ids(client, file_id):
                client.set_payload(
                    self._name, attributes_payload(attributes), models.PointIdsList(points=ids)
                )

    def chunks(self, file_id: str) -> list[tuple[Chunk, Vector]]:
        dense = self._reader.dense_vector
        with self._connection.client() as client:
            points: Any = client.retrieve(self._name, self._stored_ids(client, file_id), with_vectors=[dense])
        found = [
            (self._reader.mapping.read("", point.payload), np.array(point.vector[dense], np.float32))
            for point in points
            if point.payload["searchable"]
        ]
        found.sort(key=lambda entry: entry[0].position)
        return [(Chunk(p.text, p.heading, p.page, p.position, p.layout), vector) for p, vector in found]

    def candidates(self, probe: Probe) -> list[Candidate]:
        with self._connection.client() as client:
            return self._reader.candidates(client, probe)

    def close(self) -> None:
        """The connection belongs to whoever opened it."""

    def _create(self, client: QdrantClient, embedder: EmbedderSpec) -> None:
        dense = models.VectorParams(size=embedder.dimensions, distance=models.Distance.COSINE)
        sparse = models.SparseVectorParams(modifier=models.Modifier.IDF)
        client.create_collection(self._name, {embedder.name: dense}, {KEYWORD_VECTOR: sparse})
        if not self._connection.is_local:  # Local mode has no indexes, and warns.
            for field, schema in _PAYLOAD_INDEXES.items():
                client.create_payload_index(self._name, field, schema)

    def _point(
        self,
        file: StoredFile,
        chunk_count: int,
        point_id: models.ExtendedPointId,
        chunk: Chunk,
        vector: Vector,
    ) -> models.PointStruct:
        ids = chunk_term_ids(file, chunk)
        terms, counts = np.unique(np.array(ids, np.int64), return_counts=True)
        keywords = models.SparseVector(indices=terms.tolist(), values=term_weight(counts, len(ids)).tolist())
        return models.PointStruct(
            id=point_id,
            vector={self._reader.dense_vector: vector.tolist(), KEYWORD_VECTOR: keywords},
            payload={
                "text": chunk.text,
                "heading": chunk.heading,
                "page": chunk.page,
                "position": chunk.position,
                "file_id": file.id,
                "title": file.title,
                "url": file.url,
                "rushlight_path": file.path,
                "rushlight_layout": chunk.layout and chunk.layout.to_json(),
                "chunk_count": chunk_count,
                "searchable": False,
                **attributes_payload(file.attributes),
            },
        )

    def _stored_ids(self, client: QdrantClient, file_id: str) -> list[models.ExtendedPointId]:
        """The points of a file that exist, the first one first."""
        first = client.retrieve(self._name, _point_ids(file_id, 1), with_payload=["chunk_count"])
        if not first:
            return []
        ids = _point_ids(file_id, (first[0].payload or {})["chunk_count"])
        present = {str(point.id) for point in client.retrieve(self._name, ids, with_payload=False)}
        return [point_id for point_id in ids if point_id in present]


def _point_ids(file_id: str, count: int) -> list[models.ExtendedPointId]:
    return [str(uuid.uuid5(uuid.NAMESPACE_URL, f"{file_id}#{index}")) for index in range(count)]
