"""Which sentences of the retrieved passages matter to a question, best first."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rushlight_rag.ground.overlap import Keywords, Overlap
from rushlight_rag.ground.question import wants_overview
from rushlight_rag.ground.units import Unit
from rushlight_rag.passage import Passage

# A unit is kept while it scores this share of the best one. So a sharp peak leaves a sentence or two, and a
# question that singles nothing out leaves the passage whole.
_KEPT_SHARE = 0.45
_OVERVIEW_KEPT_SHARE = 0.6
_UNMATCHED_SCORE = 0.25
_NEIGHBOUR_SHARE = 0.3
_PASSAGE_EXPONENT = 3  # A score says how likely a match is, so those of the best few passages lie close.
_EARLIER_TERMS_SHARE = 0.5
# A best unit with less of the query than this is a weak peak: the answer may be in other words, beside it.
_FULL_MATCH_SHARE = 0.8


@dataclass(frozen=True)
class Pick:
    passage: int
    unit: int
    score: float


def rank_units(
    question: str,
    query: str,
    passages: Sequence[Passage],
    units: Sequence[Sequence[Unit]],
    keywords: Keywords,
) -> list[Pick]:
    """`query` is `question` together with any earlier messages that it depends on."""
    if wants_overview(question):
        matches, kept_share = [[0.0] * len(each) for each in units], _OVERVIEW_KEPT_SHARE
    else:
        matches, kept_share = _matches(question, query, passages, units, keywords), _KEPT_SHARE
    best_passage = max(passage.score for passage in passages)
    picks = []
    for index, (passage, scores) in enumerate(zip(passages, matches, strict=True)):
        standing = (max(passage.score, 0.0) / best_passage) ** _PASSAGE_EXPONENT if best_passage > 0 else 1.0
        for unit, own in enumerate(scores):
            is_row = units[index][unit].header is not None  # A row says nothing of the next.
            near = own if is_row else max(scores[max(unit - 1, 0) : unit + 2])
            picks.append(
                Pick(index, unit, standing * (_UNMATCHED_SCORE + own + _NEIGHBOUR_SHARE * (near - own)))
            )
    picks.sort(key=lambda pick: -pick.score)
    return [pick for pick in picks if pick.score >= kept_share * picks[0].score]


def _matches(
    question: str,
    query: str,
    passages: Sequence[Passage],
    units: Sequence[Sequence[Unit]],
    keywords: Keywords,
) -> list[list[float]]:
    """Each unit's share of the query's words, from 0 to 1."""
    asked = set(keywords(question))
    earlier = set(keywords(query)) - asked
    own = [
        [set(keywords(passage.text[unit.start : unit.end])) for unit in each]
        for passage, each in zip(passages, units, strict=True)
    ]
    overlap = Overlap(terms for each in own for terms in each)

    def weigh(terms: set[str]) -> float:
        return overlap.weight(asked & terms) + _EARLIER_TERMS_SHARE * overlap.weight(earlier & terms)

    weights = [
        _weigh_in_context(each, terms, set(keywords(passage.heading)), weigh)
        for passage, each, terms in zip(passages, units, own, strict=True)
    ]
    best = max((weight for each in weights for weight in each), default=0.0)
    full = max(best, _FULL_MATCH_SHARE * weigh(asked | earlier)) or 1.0
    return [[weight / full for weight in each] for each in weights]


def _weigh_in_context(
    units: Sequence[Unit], terms: Sequence[set[str]], heading: set[str], weigh: Callable[[set[str]], float]
) -> list[float]:
    """A heading speaks for all under it. A header speaks for its best rows: with none named, for all."""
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
