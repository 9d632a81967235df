"""The passages that bear on a question. A search always finds something, which may not."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from rushlight_rag.ground.overlap import Keywords, Overlap
from rushlight_rag.ground.question import Question
from rushlight_rag.ground.reach import Reach
from rushlight_rag.ground.shown import Limits, Shown
from rushlight_rag.ground.sources import Source
from rushlight_rag.passage import Passage

_WORD = re.compile(r"[A-Za-z0-9]+(?:[-_./][A-Za-z0-9]+)*")
_SHORTEST_CODE = 4
_SHORTEST_NUMERIC_CODE = 5  # Leaves out years.
_KEYWORD_SHARE = 0.5


@dataclass(frozen=True)
class Evidence:
    question: Question
    passages: Sequence[Passage] = ()
    """Empty when nothing matches, or nothing was searched."""
    failure: str | None = None
    """Why the store could not be searched."""
    refusal: str | None = None
    """Why there are no passages, said in place of the usual no-match answer."""
    file_ids: frozenset[str] = frozenset()
    """The files that the question names, to which any further search keeps."""
    show: Callable[[Limits], Shown] | None = None
    """Takes the place of choosing the sentences that match. It may be called again with a smaller budget."""
    admission: Callable[[Sequence[Source]], str] | None = None
    """What the answer must say of the sources that were chosen, if they are too few for the question."""


def find_evidence(question: Question, reach: Reach) -> Evidence:
    passages = [passage for passage in reach.search(question.query) if passage.text.strip()]
    if question.scope == "collection":
        # The scores of such a search mean nothing.
        passages = [replace(p, score=1.0) for p in sorted(passages, key=lambda p: p.position)]
    elif not _anything_matches(question.query, passages, reach.keywords, reach.min_similarity):
        passages = []
    return Evidence(question, passages)


def _anything_matches(
    query: str, passages: Sequence[Passage], keywords: Keywords, min_similarity: float | None
) -> bool:
    """By meaning; or by most of the query's words, or one code such as a part number, in a single passage."""
    if any(_is_near(passage, min_similarity) for passage in passages):
        return True
    wanted = set(keywords(query))
    codes = [set(keywords(word)) for word in _WORD.findall(query) if _is_code(word)]
    texts = [set(keywords(f"{p.path}\n{p.title}\n{p.heading}\n{p.text}")) for p in passages]
    overlap = Overlap(texts)
    return any(
        overlap.share(wanted, text) >= _KEYWORD_SHARE or any(code and code <= text for code in codes)
        for text in texts
    )


def _is_near(passage: Passage, min_similarity: float | None) -> bool:
    least = passage.min_similarity if min_similarity is None else min_similarity
    return passage.similarity is None or passage.similarity >= least


def _is_code(word: str) -> bool:
    if word.isdigit():
        return len(word) >= _SHORTEST_NUMERIC_CODE
    if re.fullmatch(r"\d+(?:st|nd|rd|th|s)(?:-[a-z]+)?", word):
        return False
    return len(word) >= _SHORTEST_CODE and ("_" in word or any(character.isdigit() for character in word))
