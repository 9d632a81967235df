"""Has a cross-encoder read the likeliest sentences. It finds an answer that is in other words."""

from collections.abc import Sequence

from rushlight_rag.encode.languages import language_of
from rushlight_rag.ground.choose.pool import Place, Pool
from rushlight_rag.ground.choose.ranking import Pick
from rushlight_rag.ground.reach import Rerank

# Reading 25 tokens takes it as long as one takes a 350M model, so it reads only so much.
_MOST_CHARACTERS = 4000
_FEWEST_READ = 4
_SURE_LOGIT = 7
# What words and the search add to a logit.
_MATCH_WEIGHT = 3
_STANDING_WEIGHT = 4


def can_judge(pool: Pool) -> bool:
    """It knows only English."""
    return language_of([passage.text for passage in pool.passages]) in ("en", None)


def judge(pool: Pool, picks: Sequence[Pick], query: str, rerank: Rerank) -> dict[Place, float]:
    """The first of `picks` with their scores, best first. One point is one of the model's logits."""
    scores: dict[Place, float] = {}
    characters, is_sure = 0, False
    for pick in picks:
        if len(scores) >= _FEWEST_READ and (is_sure or characters >= _MOST_CHARACTERS):
            break
        text = f"{pool.passages[pick.place.passage].heading}\n{pool.reading(pick.place)}"
        logit = rerank(query, text)
        scores[pick.place] = logit + _MATCH_WEIGHT * pick.match + _STANDING_WEIGHT * pick.standing
        characters, is_sure = characters + len(query) + len(text), is_sure or logit >= _SURE_LOGIT
    return dict(sorted(scores.items(), key=lambda entry: -entry[1]))
