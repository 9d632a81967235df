"""How likely a message is to be a new question on another file. A logistic regression on conversations."""

import math
from collections.abc import Sequence

from rushlight_rag.ground.talk.message import Message
from rushlight_rag.ground.talk.pool import Pool
from rushlight_rag.passage import Passage

_BIAS, _FOR_A_PRONOUN, _FOR_GOING_ON, _PER_LOG_OF_WORDS = -11.1, -3.35, -3.1, 5.5
_PER_SHARE_GAINED, _PER_NEARNESS_OUTSIDE, _PER_NEARNESS_INSIDE = 2.2, 3.25, -1.2
_LEAST_LEAD = 0.2


def log_odds_of_leaving(
    message: Message, pool: Pool, inside: Sequence[Passage], outside: Sequence[Passage]
) -> float | None:
    """By what the message alone finds in the subject's files, and in others. None without any cosine."""
    if not outside or outside[0].similarity is None:
        return None
    ours, theirs = (
        max((pool.held_by(passage).share(message.telling) for passage in passages), default=0.0)
        for passages in (inside, outside)
    )
    odds = (
        _BIAS
        + _FOR_A_PRONOUN * message.has_a_pronoun
        + _FOR_GOING_ON * message.goes_on
        + _PER_LOG_OF_WORDS * math.log1p(len(message.words))
        + _PER_SHARE_GAINED * (theirs - ours)
        + _PER_NEARNESS_OUTSIDE * nearness(outside)
        + _PER_NEARNESS_INSIDE * nearness(inside)
    )
    # A long message fits the subject's look-alikes as well as it fits the subject, which is no reason to go.
    is_a_tie = theirs <= ours and nearness(outside) - nearness(inside) < _LEAST_LEAD
    return min(odds, 0) if is_a_tie else odds


def nearness(passages: Sequence[Passage]) -> float:
    """1 is where a match by meaning begins."""
    return max(
        (p.similarity / p.min_similarity for p in passages if p.similarity and p.min_similarity), default=0.0
    )
