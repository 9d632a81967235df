"""Whether a line of the sources is on what was asked at all, when no other line is a better fit."""

import re
from collections import Counter
from collections.abc import Sequence

from rushlight_rag.ground.reach import Rerank
from rushlight_rag.ground.support.claim import Claim
from rushlight_rag.ground.support.lines import Fact, Line
from rushlight_rag.ground.talk import signs
from rushlight_rag.ground.talk.message import Message, Word, keys_of
from rushlight_rag.index.words.stems import ENGLISH, language_of, script_of

_CHOICE = re.compile(r"/|\b(?:or|vs|which of|oder|ou|o|или)\b|还是", re.IGNORECASE)
_MAY_CHOOSE = re.compile(r",|\b(?:and|between)\b(?=.{0,200}[:.] (?:which|who)\b)", re.IGNORECASE)
_ASKS_LATER = re.compile(r"[.:] (?:wh|how\b)[^.]*$", re.IGNORECASE)
_SYNONYMS_LOGIT = -2.0
_MOST_LINES_WEIGHED = 3


class Topic:
    def __init__(self, question: str, query: str, rerank: Rerank | None) -> None:
        self._query = query
        self._asked = subject_words(question)
        # A yes, a no or one of two choices adds no word to the question.
        asks = signs.ASKS.match(question) or _ASKS_LATER.search(question)
        self.is_open = bool(asks) and not (_CHOICE.search(question) or _MAY_CHOOSE.search(question))
        self._rerank = rerank if tongue_of(query) in (ENGLISH, None) else None

    def is_another(self, claim: Claim, fact: Fact, line: Line) -> bool:
        """The line has no word of what the fact is said to be: it gives 980 as the rent, not the deposit."""
        said = subject_words(claim.text.replace(claim.in_words(fact), " "))
        held = keys_of(line.in_its_setting.text)
        if not (said or self._asked) or any(word.is_in(held) for word in [*said, *self._asked]):
            return False
        if is_foreign(claim.text if tongue_of(claim.text) else self._query, line):
            return False
        logit = self.best_logit([line])
        return bool(said) if logit is None else logit < _SYNONYMS_LOGIT

    def best_logit(self, lines: Sequence[Line]) -> float | None:
        """The cross-encoder's, if there is one and it can read the question and any of the first lines."""
        if self._rerank is None:
            return None
        read = [
            line for line in lines[:_MOST_LINES_WEIGHED] if tongue_of(line.source.text) in (ENGLISH, None)
        ]
        return max((self._rerank(self._query, line.in_its_setting.text) for line in read), default=None)


def is_foreign(text: str, line: Line) -> bool:
    """Whether it is in another language than the line, so that their words cannot be compared."""
    return len({tongue_of(text), tongue_of(line.source.text)} - {None}) > 1


def tongue_of(text: str) -> str | None:
    """Its language if it is in Latin letters, or else its script."""
    scripts = Counter(map(script_of, filter(str.isalpha, text[:200])))
    script = max(scripts, key=scripts.__getitem__, default=None)
    return language_of(text) if script == "LATIN" else script


def subject_words(text: str) -> list[Word]:
    words = Message(text, language_of(text)).telling
    return [word for word in words if not word.is_name and word.text.isalpha()]
