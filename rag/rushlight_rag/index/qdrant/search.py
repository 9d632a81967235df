"""Reads a Qdrant collection: what kind it is, and its candidates for a query."""

import re
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from qdrant_client import QdrantClient, models

from rushlight_rag.encode.embedder import EmbedderSpec
from rushlight_rag.errors import IncompatibleStoreError
from rushlight_rag.index.protocol import Candidate, Probe, check_embedder, check_format
from rushlight_rag.index.qdrant.filters import any_of, compare_own, compare_under, equals, translate
from rushlight_rag.index.qdrant.mapping import PayloadMapping

# Our collections name their dense vector for the embedder and their sparse vector for the format, because
# older servers keep no collection metadata.
FORMAT = 1
KEYWORD_VECTOR = f"rushlight-keywords-v{FORMAT}"
_ANY_KEYWORD_VECTOR = re.compile(r"rushlight-keywords-v(\d+)")


@dataclass(frozen=True)
class CollectionReader:
    name: str
    mapping: PayloadMapping
    dense_vector: str
    is_ours: bool

    def candidates(self, client: QdrantClient, probe: Probe) -> list[Candidate]:
        query = partial(client.query_points, self.name, query_filter=self._filter(probe), limit=probe.limit)
        nearest = query(query=probe.vector.tolist(), using=self.dense_vector or None).points
        found = {point.id: self._candidate(point, point.score, 0.0) for point in nearest}
        if self.is_ours and probe.term_ids:
            terms = models.SparseVector(indices=sorted(probe.term_ids), values=[1.0] * len(probe.term_ids))
            for point in query(query=terms, using=KEYWORD_VECTOR, with_vectors=[self.dense_vector]).points:
                vectors: Any = point.vector
                similarity = float(np.dot(vectors[self.dense_vector], probe.vector))
                found[point.id] = self._candidate(point, similarity, point.score)
        return list(found.values())

    def _candidate(self, point: models.ScoredPoint, similarity: float, keyword_score: float) -> Candidate:
        return Candidate(self.mapping.read(str(point.id), point.payload or {}), similarity, keyword_score)

    def _filter(self, probe: Probe) -> models.Filter:
        must = [equals("searchable", True)] if self.is_ours else []
        if probe.filter is not None:
            compare = compare_own if self.is_ours else partial(compare_under, self.mapping.attributes)
            must.append(translate(probe.filter, compare))
        hidden = any_of(self.mapping.file_id, list(probe.hidden_file_ids)) if probe.hidden_file_ids else None
        return models.Filter(must=must or None, must_not=hidden)


def inspect_collection(
    client: QdrantClient, name: str, embedder: EmbedderSpec, mapping: PayloadMapping
) -> CollectionReader:
    """Refuses a collection that this embedder's vectors cannot search."""
    if not client.collection_exists(name):
        raise IncompatibleStoreError(f"Qdrant has no collection named '{name}'. Check the name and the URL.")
    params = client.get_collection(name).config.params
    dense = {"": params.vectors} if isinstance(params.vectors, models.VectorParams) else params.vectors or {}
    vector = next(iter(dense)) if mapping.vector is None and len(dense) == 1 else mapping.vector or ""
    if vector not in dense:
        raise IncompatibleStoreError(f"Map 'vector' to one of the collection's dense vectors: {list(dense)}.")
    formats = [
        int(found[1]) for found in map(_ANY_KEYWORD_VECTOR.fullmatch, params.sparse_vectors or ()) if found
    ]
    if formats:
        check_format(max(formats), FORMAT)
        check_embedder(EmbedderSpec(vector, dense[vector].size), embedder)
    elif dense[vector].size != embedder.dimensions:
        raise IncompatibleStoreError(
            f"The collection's vectors have {dense[vector].size} dimensions, and {embedder.name} makes "
            f"{embedder.dimensions}. Only a collection that was built with that model can be attached."
        )
    if dense[vector].distance not in (models.Distance.COSINE, models.Distance.DOT):
        raise IncompatibleStoreError(
            f"The collection's distance is {dense[vector].distance.value}. It must be Cosine or Dot."
        )
    return CollectionReader(name, mapping, vector, is_ours=bool(formats))
