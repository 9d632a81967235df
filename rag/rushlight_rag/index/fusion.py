"""Hybrid search: each store's nearest and best-matching chunks, fused here so that all stores rank alike."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from rushlight_rag.chunk import Chunk
from rushlight_rag.encode.embedder import Embedder, Vector
from rushlight_rag.errors import InputTooLongError
from rushlight_rag.index.filters import Filter
from rushlight_rag.index.protocol import Index, Probe
from rushlight_rag.index.terms import term_ids
from rushlight_rag.passage import Passage

MAX_QUERY_CHARACTERS = 8000
_CANDIDATES_PER_SIDE = 100
# Where the embedder can tell nothing apart, as with a part number, its noise must not outvote the keywords.
_LEAST_SIMILARITY_RANGE = 0.3
_FLUENT_CHARACTERS_PER_TOKEN = 4


def embed_chunk(embedder: Embedder, chunk: Chunk) -> Vector:
    return embedder.embed_long(f"{chunk.heading}\n{chunk.text}", "passage")


def search(
    stores: Sequence[Index],
    embedder: Embedder,
    query: str,
    *,
    limit: int = 10,
    filter: Filter | None = None,  # noqa: A002
    hidden_file_ids: Collection[str] = (),
) -> list[Passage]:
    """The best passages of all the stores, best first."""
    if len(query) > MAX_QUERY_CHARACTERS:
        raise InputTooLongError("The query", len(query), MAX_QUERY_CHARACTERS, "characters")
    side = max(limit, _CANDIDATES_PER_SIDE)
    probe = Probe(
        embedder.embed_long(query, "query"), frozenset(term_ids(query)), side, filter, hidden_file_ids
    )
    # A file may be in several of the stores.
    distinct = {
        (found.passage.file_id, found.passage.position, found.passage.text): found
        for store in stores
        for found in store.candidates(probe)
    }
    candidates = list(distinct.values())
    by_meaning = _spread([found.similarity for found in candidates], side, _LEAST_SIMILARITY_RANGE)
    by_keyword = _spread([found.keyword_score for found in candidates], side)
    weight = _weight_of_meaning(query, embedder)
    scored = [
        (weight * meaning + (1 - weight) * keyword, found)
        for meaning, keyword, found in zip(by_meaning, by_keyword, candidates, strict=True)
    ]
    scored.sort(key=lambda entry: (-entry[0], entry[1].passage.file_id, entry[1].passage.position))
    threshold = embedder.card.cosines.threshold
    return [
        replace(found.passage, score=score, similarity=found.similarity, min_similarity=threshold)
        for score, found in scored[:limit]
    ]


def _weight_of_meaning(query: str, embedder: Embedder) -> float:
    """A half, or less if the embedder has to spell the query out, as in a language that it hardly knows."""
    characters_per_token = len(query) / max(embedder.count_tokens(query), 1)
    return min(characters_per_token / _FLUENT_CHARACTERS_PER_TOKEN, 1) / 2


def _spread(scores: list[float], side: int, least_range: float = 1e-9) -> list[float]:
    """Maps one side's best score to 1, and the score of its last candidate, if it was full, to 0."""
    floor = sorted(scores)[-side] if len(scores) >= side else 0.0
    extent = max(max(scores, default=0.0) - floor, least_range)
    return [max(score - floor, 0.0) / extent for score in scores]
