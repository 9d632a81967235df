"""A Qdrant collection's candidates for a query."""

from collections.abc import Mapping, Set
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from qdrant_client import QdrantClient, models

from rushlight_rag.errors import UnavailableStoreError
from rushlight_rag.index.protocol import Candidate, Probe, Wanted, read_layout
from rushlight_rag.index.qdrant.collection import Collection
from rushlight_rag.index.qdrant.filters import any_of, compare_own, compare_under, field_at, translate
from rushlight_rag.index.qdrant.keywords import KEYWORD_VECTOR
from rushlight_rag.index.qdrant.ledger import read_ledger, written_after
from rushlight_rag.index.qdrant.mapping import LAYOUT_FIELD
from rushlight_rag.index.terms import rarity
from rushlight_rag.passage import Passage

_MOST_ROUNDS = 32
_MOST_FILES_SEARCHED_AGAIN = 100
_POINTS_SAMPLED = 16
_POINTS_PER_PAGE = 100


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


def find_held(client: QdrantClient, collection: Collection, term_ids: Set[int]) -> set[int]:
    """Qdrant lists no terms, but the points that hold any of them show some, and the rest are asked again."""
    unseen = set(term_ids) if collection.is_ours else set()
    held: set[int] = set()
    while unseen:
        points: Any = client.query_points(
            collection.name,
            _sparse(dict.fromkeys(unseen, 1.0)),
            using=KEYWORD_VECTOR,
            limit=_POINTS_SAMPLED,
            with_payload=False,
            with_vectors=[KEYWORD_VECTOR],
        ).points
        seen = unseen & {term for point in points for term in point.vector[KEYWORD_VECTOR].indices}
        held |= seen
        unseen = unseen - seen if seen and len(points) == _POINTS_SAMPLED else set()
    return held


def find_holders(client: QdrantClient, collection: Collection, wanted: Wanted) -> list[Passage]:
    """A file that is replaced meanwhile may be missed."""
    if not collection.is_ours:
        return []
    visible = read_ledger(client, collection.name).visible()
    allowed = models.Filter(must=[visible, *_conditions(collection, wanted)])
    first, *others = (
        {point.id: point.payload for point in _holding(client, collection, word, allowed)}
        for word in wanted.words
    )
    shared = sorted(set(first).intersection(*others), key=lambda key: -first[key]["position"])
    earliest = list({first[key]["file_id"]: key for key in shared}.values())
    pages = (
        earliest[start : start + _POINTS_PER_PAGE] for start in range(0, len(earliest), _POINTS_PER_PAGE)
    )
    points: Any = [point for page in pages for point in client.retrieve(collection.name, page)]
    return [
        replace(
            collection.mapping.read(str(p.id), p.payload), layout=read_layout(p.payload.get(LAYOUT_FIELD))
        )
        for p in points
    ]


def _holding(
    client: QdrantClient, collection: Collection, word: Set[int], allowed: models.Filter
) -> list[Any]:
    """Equal scores come in no fixed order, so pages could overlap: each try asks for all, with more room."""
    limit = _POINTS_PER_PAGE
    while True:
        points = client.query_points(
            collection.name,
            _sparse(dict.fromkeys(word, 1.0)),
            using=KEYWORD_VECTOR,
            query_filter=allowed,
            limit=limit,
            with_payload=["file_id", "position"],
        ).points
        if len(points) < limit:
            return points
        limit *= 10


def _sparse(weights: Mapping[int, float]) -> models.SparseVector:
    return models.SparseVector(indices=sorted(weights), values=[weights[term] for term in sorted(weights)])


def _conditions(collection: Collection, probe: Probe | Wanted) -> list[models.Condition]:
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
    if not found or not probe.terms:
        return list(found.values())
    points: Any = client.query_points(
        collection.name,
        _sparse(probe.terms),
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
            matched_terms=frozenset(probe.terms.keys() & point.vector[KEYWORD_VECTOR].indices),
        )
    return list(found.values())
