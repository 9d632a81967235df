"""A Qdrant collection's candidates for a query."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from qdrant_client import QdrantClient, models

from rushlight_rag.errors import UnavailableStoreError
from rushlight_rag.index.protocol import Candidate, Probe
from rushlight_rag.index.qdrant.collection import KEYWORD_VECTOR, Collection
from rushlight_rag.index.qdrant.filters import any_of, compare_own, compare_under, field_at, translate
from rushlight_rag.index.qdrant.ledger import read_ledger, written_after
from rushlight_rag.index.qdrant.mapping import LAYOUT_FIELD
from rushlight_rag.index.terms import rarity

_MOST_ROUNDS = 32
_MOST_FILES_SEARCHED_AGAIN = 100


def find_candidates(client: QdrantClient, collection: Collection, probe: Probe) -> list[Candidate]:
    """Qdrant has no snapshots. So files that were replaced during the search are searched again, alone."""
    asked = _conditions(collection, probe)
    if not collection.is_ours:
        return list(_nearest(client, collection, probe, asked).values())
    settled: list[Candidate] = []
    unsettled: set[str] | None = None  # At first, every file.
    ledger = read_ledger(client, collection.name)
    for _ in range(_MOST_ROUNDS):
        only = [] if unsettled is None else [any_of("file_id", sorted(unsettled))]
        found = _hybrid(client, collection, probe, ledger.visible(), asked + only)
        before, ledger = ledger, read_ledger(client, collection.name)
        if ledger.format != before.format:
            continue
        if ledger.last_replacement <= before.committed:
            return settled + found
        newer = models.Filter(must=[written_after(before.committed), *only])
        hits = client.facet(collection.name, "file_id", newer, limit=_MOST_FILES_SEARCHED_AGAIN).hits
        if len(hits) < _MOST_FILES_SEARCHED_AGAIN:
            unsettled = {str(hit.value) for hit in hits}
            settled += [candidate for candidate in found if candidate.passage.file_id not in unsettled]
            if not unsettled:
                return settled
    raise UnavailableStoreError("A file is being replaced faster than it can be searched. Try again.")


def _conditions(collection: Collection, probe: Probe) -> list[models.Condition]:
    mapping = collection.mapping
    conditions = []
    if probe.filter is not None:
        compare = compare_own if collection.is_ours else partial(compare_under, mapping.attributes)
        conditions.append(translate(probe.filter, compare))
    if probe.hidden_file_ids:
        hidden = any_of(field_at(mapping.file_id), list(probe.hidden_file_ids))
        conditions.append(models.Filter(must_not=[hidden]))
    return conditions


def _nearest(
    client: QdrantClient, collection: Collection, probe: Probe, must: list[models.Condition]
) -> dict[models.ExtendedPointId, Candidate]:
    points = client.query_points(
        collection.name,
        probe.vector.tolist(),
        using=collection.dense_vector or None,
        query_filter=models.Filter(must=must) if must else None,
        limit=probe.limit,
    ).points
    return {point.id: _candidate(collection, point) for point in points}


def _candidate(collection: Collection, point: models.ScoredPoint) -> Candidate:
    payload = point.payload or {}
    passage = collection.mapping.read(str(point.id), payload)
    return Candidate(passage, point.score, saved_layout=payload.get(LAYOUT_FIELD))


def _hybrid(
    client: QdrantClient,
    collection: Collection,
    probe: Probe,
    visible: models.Filter,
    asked: list[models.Condition],
) -> list[Candidate]:
    found = _nearest(client, collection, probe, [visible, *asked])
    if not found or not probe.term_ids:
        return list(found.values())
    points: Any = client.query_points(
        collection.name,
        models.SparseVector(indices=sorted(probe.term_ids), values=[1.0] * len(probe.term_ids)),
        using=KEYWORD_VECTOR,
        query_filter=models.Filter(must=[visible, *asked]),
        # Unless it is given a corpus, Qdrant counts deleted points too, and terms grow common with each edit.
        search_params=models.SearchParams(idf=models.IdfCorpusParams(corpus=visible)),
        limit=probe.limit,
        with_vectors=True,
    ).points
    chunks = max(client.count(collection.name).count - 1, 1) if points else 1  # One point is the ledger.
    for point in points:
        found[point.id] = replace(
            _candidate(collection, point),
            similarity=float(np.dot(point.vector[collection.dense_vector], probe.vector)),
            keyword_score=point.score / rarity(1, chunks),
            matched_terms=len(probe.term_ids.intersection(point.vector[KEYWORD_VECTOR].indices)),
        )
    return list(found.values())
