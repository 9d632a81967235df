"""How much each sentence of the passages has to do with a question, by its words and by its passage."""

from collections.abc import Callable, Set
from dataclasses import dataclass

from rushlight_rag.ground.choose.pool import Place, Pool
from rushlight_rag.ground.overlap import Overlap

KEPT_SHARE = 0.45  # Of the best score, down to which a unit is kept.
_UNMATCHED_SCORE = 0.25
_NEIGHBOUR_SHARE = 0.3
_PASSAGE_EXPONENT = 3  # A score says how likely a match is, so those of the best few passages lie close.
_EARLIER_TERMS_SHARE = 0.5
# A best unit with less of the query than this is a weak peak: the answer may be in other words, beside it.
_FULL_MATCH_SHARE = 0.8
_SAID_SHARE = 0.6
_FEWEST_TERMS_SAID = 3


@dataclass(frozen=True)
class Pick:
    place: Place
    match: float
    """Its share of the query's words, from 0 to 1."""
    score: float


def rank_units(pool: Pool, question: str, query: str) -> list[Pick]:
    """All of them, best first. `query` is `question` together with any earlier messages that it leans on."""
    best_passage = max(passage.score for passage in pool.passages)
    picks = []
    for index, scores in enumerate(_matches(pool, question, query)):
        standing = max(pool.passages[index].score, 0.0) / best_passage if best_passage > 0 else 1.0
        for place, own in zip(pool.places(index), scores, strict=True):
            is_row = pool.unit(place).header is not None  # A row says nothing of the next.
            near = own if is_row else max(scores[max(place.unit - 1, 0) : place.unit + 2])
            score = standing**_PASSAGE_EXPONENT * (_UNMATCHED_SCORE + own + _NEIGHBOUR_SHARE * (near - own))
            picks.append(Pick(place, own, score))
    return sorted(picks, key=lambda pick: -pick.score)


def without_what_was_said(pool: Pool, picks: list[Pick], question: str, query: str) -> list[Pick]:
    """A follow-up's query holds the last answer, which the line that gave that answer fits best of all.

    Such a line stays only if no other has more of the follow-up's own words.
    """
    asked = pool.terms(question)
    earlier = pool.terms(query) - asked
    held = {pick: pool.terms(pool.text(pick.place)) for pick in picks}
    most = max((len(asked & terms) for terms in held.values()), default=0)
    return [
        pick
        for pick, terms in held.items()
        if len(asked & terms) == most
        or pool.cells(pick.place)  # Another of a row's cells may be wanted.
        or len(earlier & terms) < max(_SAID_SHARE * len(terms), _FEWEST_TERMS_SAID)
    ]


def near_the_best(picks: list[Pick], share: float) -> list[Place]:
    """A sharp peak leaves a sentence or two. A question that singles nothing out leaves whole passages."""
    return [pick.place for pick in picks if pick.score >= share * picks[0].score]


def _matches(pool: Pool, question: str, query: str) -> list[list[float]]:
    asked = pool.terms(question)
    earlier = pool.terms(query) - asked
    passages = range(len(pool.passages))
    overlap = Overlap(pool.terms(pool.text(place)) for index in passages for place in pool.places(index))

    def weigh(terms: Set[str]) -> float:
        return overlap.weight(asked & terms) + _EARLIER_TERMS_SHARE * overlap.weight(earlier & terms)

    weights = [_weigh_in_context(pool, index, weigh) for index in passages]
    best = max((weight for each in weights for weight in each), default=0.0)
    full = max(best, _FULL_MATCH_SHARE * weigh(asked | earlier)) or 1.0
    return [[weight / full for weight in each] for each in weights]


def _weigh_in_context(pool: Pool, passage: int, weigh: Callable[[Set[str]], float]) -> list[float]:
    """A label speaks for all under it. A header speaks for its best rows: with none named, for all."""
    units, heading = pool.units[passage], pool.terms(pool.label(passage))
    terms = [pool.terms(pool.text(place)) | pool.terms(pool.section(place)) for place in pool.places(passage)]
    best_row: dict[int | None, float] = {}
    for unit, own in zip(units, terms, strict=True):
        best_row[unit.header] = max(best_row.get(unit.header, 0.0), weigh(own))
    weights = []
    for unit, own in zip(units, terms, strict=True):
        if unit.header is None:
            weights.append(weigh(own | heading))
        elif weigh(own) == best_row[unit.header]:
            weights.append(weigh(own | heading | terms[unit.header]))
        else:
            weights.append(weigh(own))
    return weights
