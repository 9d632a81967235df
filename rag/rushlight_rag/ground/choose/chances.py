"""Each line's chance of holding the answer: by its own fit, or as the end of a second hop.

The weights are log odds, from one conditional logit model.
"""

import math
from collections.abc import Callable, Mapping, Sequence, Set

from rushlight_rag.ground.choose.hop import Hop
from rushlight_rag.ground.choose.pool import Place, Pool
from rushlight_rag.ground.choose.ranking import Pick
from rushlight_rag.passage import Passage

_PER_LOGIT, _PER_MATCH, _PER_LOG_OF_RANK, _FOR_THE_KIND = 0.26, 1.0, -0.2, 1.6
# The best logits lie close together, so a small shortfall among them says more.
_NEAR_THE_BEST, _PER_LOGIT_NEAR_THE_BEST = 1.5, 1.05
_UNREAD_SHORTFALL, _MOST_SHORTFALL = 10, 14
_PER_NEARNESS, _PER_SHARE_IN_THE_PASSAGE = 3.5, 1.6
# The cross-encoder favours a line that fits the earlier messages, so a follow-up's own words count too.
_PER_OWN_SHARE, _PER_SHARE_SAID = 3.3, -2.1
_FOR_A_HOP, _PER_PASSAGE_SHARE, _PER_LINE_SHARE, _PER_SHARE_LEFT_OVER = 0.8, 1.5, 2.8, -5.0
_FOR_A_LANDING_OF_THE_KIND, _FOR_AN_OPENING, _FOR_AN_UNREAD_LANDING = 2.5, 0.4, -1.75
# A line is shown if its chance is worth the time that it takes to read, which includes its label's.
_LEAST_CHANCE_PER_CHARACTER = 5e-5
_LABEL_CHARACTERS = 30

Odds = dict[Place, float]


def own_odds(
    pool: Pool, picks: Sequence[Pick], logits: Mapping[Place, float], question: str, query: str
) -> Odds:
    """Before `with_the_kind`. `query` is `question` together with any earlier messages that it leans on."""
    asked = pool.terms(question)
    earlier, best, odds = pool.terms(query) - asked, max(logits.values()), {}
    by_passage = _passage_log_odds(pool, {pick.place.passage for pick in picks}, asked)
    for pick in picks:
        shortfall = min(best - logits.get(pick.place, best - _UNREAD_SHORTFALL), _MOST_SHORTFALL)
        held = pool.terms(pool.reading(pick.place))
        in_the_talk = _PER_OWN_SHARE * _share(asked, held) + _PER_SHARE_SAID * _share(held, earlier)
        odds[pick.place] = math.exp(
            -_PER_LOGIT * shortfall
            - _PER_LOGIT_NEAR_THE_BEST * min(shortfall, _NEAR_THE_BEST)
            + _PER_MATCH * pick.match
            + by_passage[pick.place.passage]
            + (in_the_talk if earlier else 0)
        )
    return odds


def with_the_kind(odds: Odds, has_the_kind: Callable[[Place], bool]) -> Odds:
    return {place: each * math.exp(_FOR_THE_KIND * has_the_kind(place)) for place, each in odds.items()}


def _passage_log_odds(pool: Pool, indexes: Set[int], asked: Set[str]) -> dict[int, float]:
    passages = {index: pool.passages[index] for index in indexes}
    nearest = max(passage.similarity or 0 for passage in passages.values())
    return {
        index: _PER_LOG_OF_RANK * math.log1p(index)
        + _PER_NEARNESS * _gap(passage, nearest)
        + _PER_SHARE_IN_THE_PASSAGE * _share(asked, pool.terms(passage.text) | pool.terms(pool.label(index)))
        for index, passage in passages.items()
    }


def _gap(passage: Passage, nearest: float) -> float:
    """A retriever need not give a cosine, and the lack of one says nothing."""
    return 0.0 if passage.similarity is None else (passage.similarity - nearest) / passage.similarity_range


def _share(terms: Set[str], held: Set[str]) -> float:
    return len(terms & held) / max(len(terms), 1)


def landing_odds(
    pool: Pool, hops: Sequence[Hop], logits: Mapping[Place, float], has_the_kind: Callable[[Place], bool]
) -> Odds:
    return {
        place: math.exp(
            _FOR_A_HOP
            + _PER_PASSAGE_SHARE * hop.share
            + _PER_LINE_SHARE * share
            + _PER_SHARE_LEFT_OVER * hop.left_over
            + _FOR_A_LANDING_OF_THE_KIND * has_the_kind(place)
            + _FOR_AN_OPENING * pool.opens_a_file(place)
            + _FOR_AN_UNREAD_LANDING * (place not in logits)
        )
        for hop in reversed(hops)
        for place, share in hop.landings.items()
    }


def chances_of(*ways: Odds) -> dict[Place, float]:
    """Best first."""
    odds = {place: sum(way.get(place, 0.0) for way in ways) for each in ways for place in each}
    total = sum(odds.values())
    return {place: odds[place] / total for place in sorted(odds, key=lambda place: -odds[place])}


def worth_showing(pool: Pool, chances: Mapping[Place, float]) -> list[Place]:
    """A line that stands out leaves little else. Where none does, many are shown."""
    best, *rest = chances
    costs = {place: len(pool.reading(place)) + _LABEL_CHARACTERS for place in rest}
    return [best, *(at for at in rest if chances[at] >= _LEAST_CHANCE_PER_CHARACTER * costs[at])]
