"""The sparse vector that holds a point's terms."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from qdrant_client import models

from rushlight_rag.index.keywords import SAMPLED_CHUNKS, ChunkTerms, chunk_terms, usual_language
from rushlight_rag.index.qdrant.connection import QdrantConnection
from rushlight_rag.index.qdrant.mapping import PayloadMapping
from rushlight_rag.index.terms import term_weight
from rushlight_rag.index.words.stems import language_of
from rushlight_rag.passage import Passage

KEYWORD_VECTOR = "rushlight-keywords-v1"
_POINTS_PER_PAGE = 64


def keyword_vector(terms: ChunkTerms) -> models.SparseVector:
    ids, counts = np.unique(np.array(terms.ids, np.int64), return_counts=True)
    return models.SparseVector(indices=ids.tolist(), values=term_weight(counts, terms.length).tolist())


def rewrite_keywords(connection: QdrantConnection, collection: str, dense_vector: str) -> None:
    """Makes every point's terms anew from its text. Each point is written whole, so this can be repeated."""
    languages: dict[str, list[str | None]] = defaultdict(list)
    for page in _pages(connection, collection, []):
        for _, found in page:
            if found.position < SAMPLED_CHUNKS:
                languages[found.file_id].append(language_of(found.text))
    for page in _pages(connection, collection, [dense_vector]):
        points = []
        for point, found in page:
            usual = usual_language(languages[found.file_id])
            terms = chunk_terms(found.path, found.title, found.heading, found.text, usual)
            vectors = {dense_vector: point.vector[dense_vector], KEYWORD_VECTOR: keyword_vector(terms)}
            points.append(models.PointStruct(id=point.id, vector=vectors, payload=point.payload))
        if points:
            with connection.client(writing=True) as client:
                client.upsert(collection, points)


def _pages(
    connection: QdrantConnection, collection: str, vectors: list[str]
) -> Iterator[list[tuple[Any, Passage]]]:
    """Without the ledger, which has no text."""
    mapping, offset = PayloadMapping(), None
    while True:
        with connection.client(writing=True) as client:
            points, offset = client.scroll(
                collection, limit=_POINTS_PER_PAGE, offset=offset, with_vectors=vectors or False
            )
        yield [(p, mapping.read(str(p.id), p.payload)) for p in points if p.payload and "text" in p.payload]
        if offset is None:
            return
