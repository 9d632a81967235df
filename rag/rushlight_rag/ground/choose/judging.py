"""Has a cross-encoder read the likeliest sentences. It finds an answer that is in other words."""

import math
from collections.abc import Mapping, Sequence

from rushlight_rag.encode.languages import language_of
from rushlight_rag.ground.choose.pool import Place, Pool
from rushlight_rag.ground.choose.ranking import Pick
from rushlight_rag.ground.reach import Rerank

# Reading 25 tokens takes it as long as one takes a 350M model, so it reads only so much.
_MOST_CHARACTERS = 4000
_FEWEST_READ = 4
# The log odds that a line holds the answer, by a conditional logit model. Unread lines count as poor ones.
_PER_LOGIT, _PER_MATCH, _PER_LOG_OF_RANK = 0.5, 1.6, -0.5
_UNREAD_SHORTFALL = 10
# A line is shown if its chance is worth the time that it takes to read, which includes its label's.
_LEAST_CHANCE_PER_CHARACTER = 1.2e-4
_LABEL_CHARACTERS = 30


def can_judge(pool: Pool) -> bool:
    """It knows only English."""
    return language_of([passage.text for passage in pool.passages]) in ("en", None)


def judge(pool: Pool, picks: Sequence[Pick], query: str, rerank: Rerank) -> dict[Place, float]:
    """The first picks' logits. It reads on after a high one, which an echo of the question gets too."""
    logits: dict[Place, float] = {}
    characters = 0
    for pick in picks:
        if len(logits) >= _FEWEST_READ and characters >= _MOST_CHARACTERS:
            break
        text = f"{pool.passages[pick.place.passage].heading}\n{pool.reading(pick.place)}"
        logits[pick.place] = rerank(query, text)
        characters += len(query) + len(text)
    return logits


def chances_of(picks: Sequence[Pick], logits: Mapping[Place, float]) -> dict[Place, float]:
    """That each holds the answer, best first."""
    best = max(logits.values())
    odds = {
        pick.place: math.exp(
            _PER_LOGIT * (logits.get(pick.place, best - _UNREAD_SHORTFALL) - best)
            + _PER_MATCH * pick.match
            + _PER_LOG_OF_RANK * math.log1p(pick.place.passage)
        )
        for pick in picks
    }
    total = sum(odds.values())
    return {place: odds[place] / total for place in sorted(odds, key=lambda place: -odds[place])}


def worth_showing(pool: Pool, chances: Mapping[Place, float]) -> list[Place]:
    """A line that stands out leaves little else. Where none does, many are shown."""
    best, *rest = chances
    costs = {place: len(pool.reading(place)) + _LABEL_CHARACTERS for place in rest}
    return [best, *(at for at in rest if chances[at] >= _LEAST_CHANCE_PER_CHARACTER * costs[at])]
