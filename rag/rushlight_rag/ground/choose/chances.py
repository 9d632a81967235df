"""Each line's chance of holding the answer: by its own fit, or as the end of a second hop.

The weights are log odds, from one conditional logit model.
"""

import math
from collections.abc import Callable, Mapping, Sequence

from rushlight_rag.ground.choose.hop import Hop
from rushlight_rag.ground.choose.pool import Place, Pool
from rushlight_rag.ground.choose.ranking import Pick

_PER_LOGIT, _PER_MATCH, _PER_LOG_OF_RANK, _FOR_THE_KIND = 0.24, 1.65, -0.65, 1.6
# The best logits lie close together, so a small shortfall among them says more.
_NEAR_THE_BEST, _PER_LOGIT_NEAR_THE_BEST = 1.5, 1.1
_UNREAD_SHORTFALL, _MOST_SHORTFALL = 10, 14
_FOR_A_HOP, _PER_PASSAGE_SHARE, _PER_LINE_SHARE, _PER_SHARE_LEFT_OVER = -0.45, 1.75, 1.9, -2.05
_FOR_AN_OPENING, _FOR_AN_UNREAD_LANDING = 0.75, -1.5
# A line is shown if its chance is worth the time that it takes to read, which includes its label's.
_LEAST_CHANCE_PER_CHARACTER = 6e-5
_LABEL_CHARACTERS = 30

Odds = dict[Place, float]


def own_odds(
    picks: Sequence[Pick], logits: Mapping[Place, float], has_the_kind: Callable[[Place], bool]
) -> Odds:
    best, odds = max(logits.values()), {}
    for pick in picks:
        shortfall = min(best - logits.get(pick.place, best - _UNREAD_SHORTFALL), _MOST_SHORTFALL)
        odds[pick.place] = math.exp(
            -_PER_LOGIT * shortfall
            - _PER_LOGIT_NEAR_THE_BEST * min(shortfall, _NEAR_THE_BEST)
            + _PER_MATCH * pick.match
            + _PER_LOG_OF_RANK * math.log1p(pick.place.passage)
            + _FOR_THE_KIND * has_the_kind(pick.place)
        )
    return odds


def landing_odds(
    pool: Pool, hops: Sequence[Hop], logits: Mapping[Place, float], has_the_kind: Callable[[Place], bool]
) -> Odds:
    return {
        place: math.exp(
            _FOR_A_HOP
            + _PER_PASSAGE_SHARE * hop.share
            + _PER_LINE_SHARE * share
            + _PER_SHARE_LEFT_OVER * hop.left_over
            + _FOR_THE_KIND * has_the_kind(place)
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
