"""Has a cross-encoder read the likeliest sentences. It finds an answer that is in other words."""

from collections.abc import Sequence

from rushlight_rag.ground.choose.pool import Place, Pool
from rushlight_rag.ground.choose.ranking import Pick
from rushlight_rag.ground.reach import Rerank

# Reading 25 tokens takes it as long as one takes a 350M model, so it reads only so much.
_MOST_CHARACTERS = 4000
_FEWEST_READ = 4


def judge(pool: Pool, picks: Sequence[Pick], query: str, rerank: Rerank) -> dict[Place, float]:
    """The first picks' logits. It reads on after a high one, which an echo of the question gets too."""
    logits: dict[Place, float] = {}
    characters = 0
    for pick in picks:
        if len(logits) >= _FEWEST_READ and characters >= _MOST_CHARACTERS:
            break
        text = f"{pool.label(pick.place.passage)}\n{pool.reading(pick.place)}"
        logits[pick.place] = rerank(query, text)
        characters += len(query) + len(text)
    return logits
