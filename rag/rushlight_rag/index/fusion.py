"""Hybrid search: each store's nearest and best-matching chunks, fused here so that all stores rank alike."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import accumulate

from rushlight_rag.chunk import Chunk
from rushlight_rag.encode.embedder import Embedder, Vector
from rushlight_rag.errors import InputTooLongError
from rushlight_rag.index.filters import Filter
from rushlight_rag.index.protocol import Index, Probe, read_layout
from rushlight_rag.index.relevance import relevance
from rushlight_rag.index.terms import term_ids
from rushlight_rag.passage import Passage

MAX_QUERY_CHARACTERS = 8000
_CANDIDATES_PER_SIDE = 100
# Where the embedder can tell nothing apart, as with a part number, its noise must not outvote the keywords.
# This is a share of the way from an unrelated passage to the right one.
_LEAST_NEARNESS_RANGE = 0.55
_FLUENT_CHARACTERS_PER_TOKEN = 4
_TRUSTED_FLUENCY = 0.85
_STANDING_EXPONENT = 0.25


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
    cosines = embedder.card.cosines
    nearness = [
        (found.similarity - cosines.unrelated) / (cosines.related - cosines.unrelated) for found in candidates
    ]
    by_meaning = _spread(nearness, side, _LEAST_NEARNESS_RANGE)
    by_keyword = _spread([found.keyword_score for found in candidates], side)
    fluency = _fluency(query, embedder)
    ranked = [
        (fluency / 2 * meaning + (1 - fluency / 2) * keyword, found)
        for meaning, keyword, found in zip(by_meaning, by_keyword, candidates, strict=True)
    ]
    ranked.sort(key=lambda entry: (-entry[0], entry[1].passage.file_id, entry[1].passage.position))
    trust = _trust_in_meaning(query, fluency, embedder)
    fits = [relevance(found, len(probe.term_ids), cosines, trust) for _, found in ranked]
    scores = _in_order(fits, [standing for standing, _ in ranked[:limit]])
    return [
        replace(
            found.passage,
            score=score,
            similarity=found.similarity,
            min_similarity=cosines.threshold,
            layout=read_layout(found.saved_layout),
        )
        for score, (_, found) in zip(scores, ranked, strict=False)
    ]


def _in_order(fits: list[float], standings: list[float]) -> list[float]:
    """Comparing candidates ranks them better than judging each alone, so the scores yield to that order.

    A passage fits as well as any that it outranks, and loses a little for being outranked.
    """
    best_below = list(accumulate(reversed(fits), max))[::-1]
    return [
        fit * (standing / standings[0] if standings[0] else 1.0) ** _STANDING_EXPONENT
        for fit, standing in zip(best_below, standings, strict=False)
    ]


def _fluency(query: str, embedder: Embedder) -> float:
    """1, or less if the embedder has to spell the query out, as in a language that it hardly knows."""
    # Where a model knows other scripts, their letters say more each, about as their bytes do.
    length = len(query.encode(errors="replace") if len(embedder.card.languages) > 1 else query)
    return min(length / max(embedder.count_tokens(query), 1) / _FLUENT_CHARACTERS_PER_TOKEN, 1)


def _trust_in_meaning(query: str, fluency: float, embedder: Embedder) -> float:
    """Any two texts that an embedder spells out seem near. "Red car" has short words, but whole ones."""
    whole_words = len(query.split()) / max(embedder.count_tokens(query.rstrip("?.! ")), 1)
    return min(max(fluency, whole_words) / _TRUSTED_FLUENCY, 1) ** 3


def _spread(scores: list[float], side: int, least_range: float = 1e-9) -> list[float]:
    """Maps one side's best score to 1, and the score of its last candidate, if it was full, to 0."""
    floor = sorted(scores)[-side] if len(scores) >= side else 0.0
    extent = max(max(scores, default=0.0) - floor, least_range)
    return [max(score - floor, 0.0) / extent for score in scores]
