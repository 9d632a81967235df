"""Hybrid search: each store's nearest and best-matching chunks, fused here so that all stores rank alike."""

from collections.abc import Collection, Sequence, Set
from dataclasses import replace

import numpy as np

from rushlight_rag.chunk import Chunk
from rushlight_rag.encode.card import Cosines
from rushlight_rag.encode.embedder import Embedder, Vector
from rushlight_rag.errors import InputTooLongError
from rushlight_rag.index.filters import Filter
from rushlight_rag.index.protocol import Candidate, Index, Probe, Wanted, read_layout
from rushlight_rag.index.query import Query, read_query
from rushlight_rag.index.relevance import Scores, relevance
from rushlight_rag.index.terms import term_id
from rushlight_rag.index.words.stems import is_english
from rushlight_rag.passage import Passage

MAX_QUERY_CHARACTERS = 8000
_CANDIDATES_PER_SIDE = 100
# Where the embedder can tell nothing apart, as with a part number, its noise must not outvote the keywords.
# This is a share of the way from an unrelated passage to the right one.
_LEAST_NEARNESS_RANGE = 0.55
_FLUENT_CHARACTERS_PER_TOKEN = 4
_TRUSTED_FLUENCY = 0.85
_DOUBT_EXPONENT = 0.5
_STANDING_EXPONENT = 0.25
_SHORTEST_SURE_GUESS = 7  # A shorter word is one letter away from too many others.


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
    asked = _read(query, stores)
    side = max(limit, _CANDIDATES_PER_SIDE)
    weights = {term_id(term): weight for term, weight in asked.weights.items()}
    probe = Probe(embedder.embed_long(query, "query"), weights, side, filter, hidden_file_ids)
    # A file may be in several of the stores.
    distinct = {
        (found.passage.file_id, found.passage.position, found.passage.text): found
        for store in stores
        for found in store.candidates(probe)
    }
    if not distinct:
        return []
    candidates = [distinct[key] for key in sorted(distinct)]  # So that every store breaks a tie alike.
    cosines, fluency = embedder.card.cosines, _fluency(query, embedder)
    standings = _standings(candidates, side, cosines, weight_of_meaning=fluency / 2)
    trust = _trust_in_meaning(query, fluency, embedder)
    fits = relevance(candidates, _word_ids(asked), cosines, trust)
    # An English query that is spelt out has a rare name in it, and the rest of it is still understood.
    doubt = 1 if is_english(query) else max(trust, 1e-6) ** -_DOUBT_EXPONENT
    order = np.argsort(-standings, kind="stable")
    scores = _in_order(fits[order], standings[order])
    return [
        replace(
            found.passage,
            score=float(score),
            similarity=found.similarity,
            min_similarity=cosines.threshold + (doubt - 1) * (cosines.threshold - cosines.unrelated),
            similarity_range=cosines.related - cosines.unrelated,
            layout=read_layout(found.saved_layout),
        )
        for score, found in zip(scores, (candidates[index] for index in order[:limit]), strict=False)
    ]


def holders(
    store: Index, words: str, condition: Filter | None = None, hidden_file_ids: Collection[str] = ()
) -> list[Passage]:
    """One passage of each file that has one with all the words, however many files that is."""
    asked = _read(words, [store])
    if any(word.is_guessed and len(word.text) < _SHORTEST_SURE_GUESS for word in asked.words):
        return []
    wanted = _word_ids(asked)
    return store.holders(Wanted(wanted, condition, hidden_file_ids)) if wanted and all(wanted) else []


def _read(query: str, stores: Sequence[Index]) -> Query:
    def held(terms: Set[str]) -> set[str]:
        by_id = {term_id(term): term for term in terms}
        return {by_id[found] for store in stores for found in store.held(by_id.keys())}

    if len(query) > MAX_QUERY_CHARACTERS:
        raise InputTooLongError("The query", len(query), MAX_QUERY_CHARACTERS, "characters")
    return read_query(query, held)


def _word_ids(query: Query) -> list[frozenset[int]]:
    """A word that is asked twice counts once."""
    distinct = {word.text.casefold(): word for word in query.words}
    return [frozenset(map(term_id, word.terms)) for word in distinct.values()]


def _standings(candidates: list[Candidate], side: int, cosines: Cosines, weight_of_meaning: float) -> Scores:
    """How each candidate compares with the others."""
    similarities = np.array([found.similarity for found in candidates])
    nearness = (similarities - cosines.unrelated) / (cosines.related - cosines.unrelated)
    by_meaning = _spread(nearness, side, _LEAST_NEARNESS_RANGE)
    by_keyword = _spread(np.array([found.keyword_score for found in candidates]), side)
    return weight_of_meaning * by_meaning + (1 - weight_of_meaning) * by_keyword


def _in_order(fits: Scores, standings: Scores) -> Scores:
    """Comparing candidates ranks them better than judging each alone, so the scores yield to that order.

    A passage fits as well as any that it outranks, and loses a little for being outranked.
    """
    best_below: Scores = np.maximum.accumulate(fits[::-1])[::-1]
    return best_below * (standings / standings[0]) ** _STANDING_EXPONENT if standings[0] else best_below


def _fluency(query: str, embedder: Embedder) -> float:
    """1, or less if the embedder has to spell the query out, as in a language that it hardly knows."""
    # Where a model knows other scripts, their letters say more each, about as their bytes do.
    length = len(query.encode(errors="replace") if len(embedder.card.languages) > 1 else query)
    return min(length / max(embedder.count_tokens(query), 1) / _FLUENT_CHARACTERS_PER_TOKEN, 1)


def _trust_in_meaning(query: str, fluency: float, embedder: Embedder) -> float:
    """Any two texts that an embedder spells out seem near. "Red car" has short words, but whole ones."""
    whole_words = len(query.split()) / max(embedder.count_tokens(query.rstrip("?.! ")), 1)
    return min(max(fluency, whole_words) / _TRUSTED_FLUENCY, 1) ** 3


def _spread(scores: Scores, side: int, least_range: float = 1e-9) -> Scores:
    """Maps one side's best score to 1, and the score of its last candidate, if it was full, to 0."""
    floor = float(np.sort(scores)[-side]) if len(scores) >= side else 0.0
    return np.maximum(scores - floor, 0.0) / max(float(scores.max()) - floor, least_range)
