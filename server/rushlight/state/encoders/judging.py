"""The cross-encoder and the extractor, which judge a grounded turn. Answers work without them."""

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
        _log_going_without("reranking", error)
        return None


def extract(encoders: Encoders, name: str | None, question: str, text: str) -> list[tuple[str, float]]:
    """Nothing if there is no extractor to be had. It loads only now, so no first token waits for it."""
    try:
        return encoders.extractor(name).answers(question, text) if name else []
    except RagError as error:
        _log_going_without("extractor", error)
        return []


def _log_going_without(what: str, error: RagError) -> None:
    is_expected = error.code == "model_not_provisioned"
    logger.log(logging.DEBUG if is_expected else logging.WARNING, "No %s: %s", what, error.message)


def _score(reranker: Reranker, query: str, text: str) -> float:
    try:
        return reranker.score(query, text[:_MOST_CHARACTERS])
    except InputTooLongError:
        return _score(reranker, query[len(query) // 2 :], text)  # A question comes after what leads up to it.
