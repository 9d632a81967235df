"""Orders the documents of one request by a cross-encoder."""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import dataclass

from rushlight.errors import RushlightError
from rushlight_rag.encode.reranker import Reranker
from rushlight_rag.errors import InputTooLongError

# In characters. A longer document would hold a core for many seconds after a disconnect.
_LONGEST_TEXT = 100_000


@dataclass(frozen=True)
class Ranking:
    scores: list[tuple[int, float]]  # each document's index and its relevance from 0 to 1, best first
    tokens: int


async def rank(reranker: Reranker, query: str, documents: Sequence[str]) -> Ranking:
    for param, text in [("query", query), *((f"documents[{at}]", d) for at, d in enumerate(documents))]:
        if len(text) > _LONGEST_TEXT:
            message = f"{param} has {len(text)} characters, and the limit is {_LONGEST_TEXT}. Split it."
            raise RushlightError("context_length_exceeded", message, param=param)
    try:
        # One at a time, so that a disconnect ends the work.
        scored = [await asyncio.to_thread(_score, reranker, query, document) for document in documents]
    except InputTooLongError as error:
        raise RushlightError(error.code, error.message, param="query") from error
    order = sorted(range(len(scored)), key=lambda at: -scored[at][0])
    return Ranking([(at, _sigmoid(scored[at][0])) for at in order], sum(tokens for _, tokens in scored))


def _score(reranker: Reranker, query: str, document: str) -> tuple[float, int]:
    return reranker.score(query, document), reranker.count_tokens(query) + reranker.count_tokens(document)


def _sigmoid(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2
