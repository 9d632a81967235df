"""The cross-encoder that helps to choose a grounded turn's sources. Answers work without it."""

import logging
from collections.abc import Callable
from functools import partial

from rushlight.state.encoders import Encoders
from rushlight_rag.encode.reranker import Reranker
from rushlight_rag.errors import InputTooLongError, RagError

logger = logging.getLogger(__name__)

_MOST_CHARACTERS = 1500  # Another program's collection may hold passages of any length.


def find_judge(encoders: Encoders, name: str | None) -> Callable[[str, str], float] | None:
    """None if it is switched off, is not on this machine, or does not fit in memory."""
    try:
        return partial(_score, encoders.reranker(name)) if name else None
    except RagError as error:
        is_expected = error.code == "model_not_provisioned"
        logger.log(logging.DEBUG if is_expected else logging.WARNING, "No reranking: %s", error.message)
        return None


def _score(reranker: Reranker, query: str, text: str) -> float:
    try:
        return reranker.score(query, text[:_MOST_CHARACTERS])
    except InputTooLongError:
        return _score(reranker, query[len(query) // 2 :], text)  # A question comes after what leads up to it.
