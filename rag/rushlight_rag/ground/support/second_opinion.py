"""What an extractor makes of the question: which words of the sources answer it, if any do."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rushlight_rag.ground.names import Name
from rushlight_rag.ground.question import wants_overview
from rushlight_rag.ground.reach import Extract
from rushlight_rag.ground.support.claim import Claim
from rushlight_rag.ground.support.figures import find_figures
from rushlight_rag.ground.support.lines import Line
from rushlight_rag.ground.support.spellings import Spellings
from rushlight_rag.ground.units import BULLET
from rushlight_rag.index.words.stems import is_english

# A yes or a no is not in the sources, and a reason or a way is rightly given in other words.
_NO_STRETCH_ANSWERS = re.compile(
    r"(?:^|[.:?!] )(?:is|are|was|were|do|does|did|can|could|may|must|should|will|would|has|have)(?:n['’]t)?\b"
    r"|\bwhy\b|\bhow (?:to|is|are|was|were|do|does|did|can)\b",
    re.IGNORECASE,
)
_ASKS = re.compile(r"\?|^\W*(?:wh|how\b)", re.IGNORECASE)
_OPENS_A_LIST = re.compile(rf":{BULLET.pattern}|^\s\s")  # An item's number is blanked out.
_LEAST_SHARE_OF_WORDS = 0.6
_QUERY_CHARACTERS = 400
_MOST_CHARACTERS = 6000
_MOST_LINES = 3


@dataclass(frozen=True)
class Chances:
    """Of what a text gives as the answer: the model's own, another, or none at all."""

    same: float
    other: float
    none: float | None
    """None if the extractor does not say."""


class SecondOpinion:
    def __init__(self, query: str, extract: Extract | None) -> None:
        words = " ".join(query.split())[-_QUERY_CHARACTERS:]
        # It was trained on questions that were written out, and takes a terse one for unanswerable.
        self._query = f"{words[:1].upper()}{words[1:].rstrip('.?! ')}?"
        self._extract = extract

    def on_sources(self, answer: Claim, lines: Sequence[Line]) -> Chances | None:
        """`lines` are all that the model was shown."""
        return self._on(answer, "\n".join({line.source.number: line.source.text for line in lines}.values()))

    def on_lines(self, answer: Claim, lines: Sequence[Line]) -> Chances | None:
        """With no other line to distract it."""
        if any(line.header for line in lines):  # It reads no table.
            return None
        return self._on(answer, "\n".join(line.in_its_setting.text for line in lines[:_MOST_LINES]))

    def _on(self, answer: Claim, text: str) -> Chances | None:
        if not (self._extract and _may_be_a_stretch(answer)) or len(text) > _MOST_CHARACTERS:
            return None
        if not all(map(is_english, (self._query, text, answer.text))):
            return None
        if not (found := self._extract(self._query, text)):
            return None
        same, other = (
            sum(chance for words, chance in found if words and _gives(answer, words) == gives)
            for gives in (True, False)
        )
        for_none = [chance for words, chance in found if not words]
        return Chances(same, other, sum(for_none) if for_none else None)


def _may_be_a_stretch(answer: Claim) -> bool:
    question = answer.asked.text
    if not _ASKS.search(question) or _NO_STRETCH_ANSWERS.search(question) or wants_overview(question):
        return False
    if answer.asked.choices:  # It finds words, and cannot compare.
        return False
    return not (
        len(question) > _QUERY_CHARACTERS or BULLET.match(answer.text) or _OPENS_A_LIST.search(answer.text)
    )


def _gives(answer: Claim, words: str) -> bool:
    """Most of them, or their figure or name in another spelling."""
    terms = set(answer.keywords(words))
    terms = terms - answer.asked.terms or terms
    return len(terms & answer.terms) >= _LEAST_SHARE_OF_WORDS * len(terms) or any(
        Spellings(words).holds(fact)
        if isinstance(fact, Name)
        else any(figure.bears_out(fact) for figure in find_figures(words))
        for fact in answer.added_facts
    )
