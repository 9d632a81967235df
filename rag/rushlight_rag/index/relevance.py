"""How well a passage fits a query, from 0 to 1, on one scale for every query, store and embedder."""

import math

from rushlight_rag.encode.card import Cosines
from rushlight_rag.index.protocol import Candidate

# The evidence of keywords that is as likely a match as not. One rare word that is the whole query gives 1.
_EVEN_KEYWORD_EVIDENCE = 0.5
# Steep, so that either side can make a match alone, and two weak signs do not.
_STEEPNESS = 4


def relevance(found: Candidate, query_terms: int, cosines: Cosines, trust_in_meaning: float) -> float:
    """The odds by meaning and by keywords add up. The first are even at the embedder's threshold."""
    nearness = max(found.similarity - cosines.unrelated, 0.0) / (cosines.threshold - cosines.unrelated)
    odds = (trust_in_meaning * nearness) ** _STEEPNESS
    if found.matched_terms:
        # Repeating one word, or holding it in a short chunk, makes up for no word that is missing.
        rare_terms = min(found.keyword_score, found.matched_terms)
        evidence = rare_terms / math.sqrt(query_terms) * found.matched_terms / query_terms
        odds += (evidence / _EVEN_KEYWORD_EVIDENCE) ** _STEEPNESS
    return odds / (1 + odds)
