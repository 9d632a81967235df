"""How well a passage fits a query, from 0 to 1, on one scale for every query, store and embedder."""

import math
from collections.abc import Sequence, Set
from functools import cache

import numpy as np
from numpy.typing import NDArray

from rushlight_rag.encode.card import Cosines
from rushlight_rag.index.protocol import Candidate

Scores = NDArray[np.float64]

# The evidence of keywords that is as likely a match as not. One rare word that is the whole query gives 1.
_EVEN_KEYWORD_EVIDENCE = 0.5
# Steep, so that either side can make a match alone, and two weak signs do not.
_STEEPNESS = 4


def relevance(
    candidates: Sequence[Candidate], words: Sequence[Set[int]], cosines: Cosines, trust_in_meaning: float
) -> Scores:
    """The odds by meaning and by keywords add up. The first are even at the embedder's threshold."""
    count_words = cache(lambda terms: sum(not terms.isdisjoint(word) for word in words))
    similarity, keyword_score, matched = np.array(
        [(found.similarity, found.keyword_score, count_words(found.matched_terms)) for found in candidates]
    ).T
    nearness = np.maximum(similarity - cosines.unrelated, 0.0) / (cosines.threshold - cosines.unrelated)
    # Repeating one word, or holding it in a short chunk, makes up for no word that is missing.
    rare_terms, asked = np.minimum(keyword_score, matched), max(len(words), 1)
    evidence = rare_terms / math.sqrt(asked) * matched / asked
    odds: Scores = (trust_in_meaning * nearness) ** _STEEPNESS + (
        evidence / _EVEN_KEYWORD_EVIDENCE
    ) ** _STEEPNESS
    return odds / (1 + odds)
