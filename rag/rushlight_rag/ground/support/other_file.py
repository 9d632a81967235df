"""Whether an answer is on one file's subject and the question on another's: the kettle for the toaster."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from rushlight_rag.ground.support.claim import Claim
from rushlight_rag.ground.support.lines import Line, Reading
from rushlight_rag.index.words.stems import is_english

_MAY_WANT_ANOTHER = re.compile(
    r"\b(?:which|who|other|else|than|unlike|like|same|besides?|apart|except|instead)\b", re.IGNORECASE
)


def passed_over(answer: Claim, drawn_on: Sequence[Line], readings: Sequence[Reading]) -> str | None:
    """The title of a source that was asked about, if the answer names an unrelated one's subject instead."""
    if _MAY_WANT_ANOTHER.search(answer.asked.text) or not is_english(answer.asked.text):
        return None
    own = [each for each in readings if any(line.source is each.source for line in drawn_on)]
    subjects = frozenset().union(*(_subject(each, answer) for each in own))
    if subjects & answer.asked.all_terms or not subjects & answer.terms:
        return None
    if any(each.whole.holds(name) for each in own for name in answer.asked.names):
        return None
    said = answer.terms.union(*(each.whole.terms for each in own))
    for other in readings:
        subject = _subject(other, answer)
        is_passed_over = subject and subject <= answer.asked.terms and not subject & said
        # A file that speaks of the other may be the first of two hops.
        if is_passed_over and not any(other.speaks_of(each) or each.speaks_of(other) for each in own):
            return other.source.title
    return None


def _subject(reading: Reading, answer: Claim) -> frozenset[str]:
    """The words of its file's name that its text has too, unlike the "notes" of notes.md."""
    name = re.sub(r"[\W_]+", " ", PurePosixPath(reading.source.passage.title).stem)
    passage = reading.source.passage
    return frozenset(answer.keywords(name)).intersection(
        answer.keywords(f"{passage.heading}\n{passage.text}")
    )
