"""Which lines to show and which to repeat: by a cross-encoder's judgement, or else by words alone."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice

from rushlight_rag.ground.choose.chances import (
    chances_of,
    landing_odds,
    own_odds,
    with_the_kind,
    worth_showing,
)
from rushlight_rag.ground.choose.hop import Hop
from rushlight_rag.ground.choose.kinds import has_the_kind
from rushlight_rag.ground.choose.pool import Place, Pool
from rushlight_rag.ground.choose.ranking import KEPT_SHARE, Pick, near_the_best

_KEY_SHARE = 0.4  # Of the best chance.
_MOST_KEYS = 2
_KEY_HOP_SHARE = 0.3
_LANDINGS = 2

FindHops = Callable[[Sequence[Place]], list[Hop]]


@dataclass(frozen=True)
class Choice:
    places: list[Place]
    """To show, best first."""
    keys: list[Place]
    """To repeat."""
    bridge: Place | None = None
    """What leads to one of the keys."""
    hop_share: float = 0.0
    """The most that a linked passage has of what the best one leaves over."""


def as_judged(
    pool: Pool,
    picks: list[Pick],
    logits: Mapping[Place, float],
    question: str,
    query: str,
    find_hops: FindHops,
) -> Choice:
    # A hop starts from the line that fits best, which need not be of the answer's kind.
    odds = own_odds(pool, picks, logits, question, query)
    fitting = list(chances_of(odds))
    hops = find_hops(fitting)
    is_of_the_kind = has_the_kind(question, query, pool.terms)
    has_it = cache(lambda place: is_of_the_kind(pool.reading(place)))
    own, landed = with_the_kind(odds, has_it), landing_odds(pool, hops, logits, has_it)
    chances = chances_of(own, landed)
    places = worth_showing(pool, chances)
    keys = [place for place in places[:_MOST_KEYS] if chances[place] >= _KEY_SHARE * chances[places[0]]]
    reached = [place for place in places if landed.get(place, 0.0) > own.get(place, 0.0)]
    bridges = {at: next(hop.bridge for hop in hops if at in hop.landings) for at in reached}
    bridge = next((bridges[key] for key in keys if key in bridges), None)
    if all(key in bridges for key in keys):
        keys = [fitting[0], keys[0]]
    hop_share = max((hop.share for hop in hops), default=0.0)
    return Choice([*keys, *places, *bridges.values(), *_beside(pool, fitting[0])], keys, bridge, hop_share)


def by_words(pool: Pool, picks: list[Pick], question: str, find_hops: FindHops) -> Choice:
    """Words are a good guide to a row, and too poor a one to single out a sentence."""
    best = near_the_best(picks, 1)
    rows = list(filter(pool.cells, best)) if len(best) <= _MOST_KEYS else []
    places = [*near_the_best(picks, KEPT_SHARE), *_second_opinion(pool, picks, question)]
    hops = find_hops(places)
    places += _beside(pool, places[0])
    if not hops:
        return Choice(places, rows)
    landings = list(islice(hops[0].landings, _LANDINGS))
    places[1:1] = [hops[0].bridge, *landings]
    is_key = hops[0].share >= _KEY_HOP_SHARE
    return Choice(places, [*rows[:1], landings[0]], hops[0].bridge) if is_key else Choice(places, rows)


def _second_opinion(pool: Pool, picks: list[Pick], question: str) -> list[Place]:
    """Another file's best line, if it has most of the question's words: it may be the newer of the two."""
    asked, first = pool.terms(question), pool.passages[picks[0].place.passage]
    others = [pick.place for pick in picks if pool.passages[pick.place.passage].file_id != first.file_id]
    return [place for place in others[:1] if 2 * len(asked & pool.terms(pool.text(place))) > len(asked)]


def _beside(pool: Pool, place: Place) -> Sequence[Place]:
    """The sentences around a sentence, which often finish what it begins."""
    near = pool.places(place.passage)[max(place.unit - 1, 0) : place.unit + 2]
    return [] if pool.cells(place) else [each for each in reversed(near) if not pool.cells(each)]
