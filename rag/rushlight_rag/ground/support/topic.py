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
_CLEARLY_BETTER = 1.5  # In logits.
_MOST_LINES_WEIGHED = 3


class Topic:
    def __init__(self, question: str, query: str, rerank: Rerank | None) -> None:
        self._query = query
        self._asked = _subject_words(question)
        # A yes, a no or one of two choices adds no word to the question.
        asks = signs.ASKS.match(question) or _ASKS_LATER.search(question)
        self.is_open = bool(asks) and not (_CHOICE.search(question) or _MAY_CHOOSE.search(question))
        self._rerank = rerank if tongue_of(query) in (ENGLISH, None) else None

    def is_another(self, claim: Claim, fact: Fact, line: Line) -> bool:
        """The line has no word of what the fact is said to be: it gives 980 as the rent, not the deposit."""
        said = _subject_words(claim.text.replace(claim.in_words(fact), " "))
        held = keys_of("\n".join([line.setting, *line.header, line.text]))
        if not (said or self._asked) or any(word.is_in(held) for word in [*said, *self._asked]):
            return False
        if len({tongue_of(f"{self._query}\n{claim.text}"), tongue_of(line.source.text)} - {None}) > 1:
            return False
        logit = self._logit(line)
        return bool(said) if logit is None else logit < _SYNONYMS_LOGIT

    def is_answered_elsewhere(self, drawn_on: Sequence[Line], likeliest: Sequence[Line]) -> bool:
        """Whether the cross-encoder clearly prefers another line to all that an answer drew on."""
        if not likeliest or len(drawn_on) > _MOST_LINES_WEIGHED or not set(drawn_on).isdisjoint(likeliest):
            return False
        logits = {line: logit for line in [*drawn_on, *likeliest] if (logit := self._logit(line)) is not None}
        if len(logits) < len({*drawn_on, *likeliest}):
            return False
        best = max(likeliest, key=logits.__getitem__)
        # With two hops, the line that has the question's words only leads to the file that has the answer.
        landings = {line.source.passage.file_id for line in likeliest} - {best.source.passage.file_id}
        return all(
            logits[line] < logits[best] - _CLEARLY_BETTER and line.source.passage.file_id not in landings
            for line in drawn_on
        )

    def _logit(self, line: Line) -> float | None:
        """The cross-encoder's, if there is one and it can read both."""
        if self._rerank is None or tongue_of(line.source.text) not in (ENGLISH, None):
            return None
        return self._rerank(
            self._query, "\n".join([line.source.passage.heading, *line.header, line.lead, line.text])
        )


def tongue_of(text: str) -> str | None:
    """Its language if it is in Latin letters, or else its script."""
    scripts = Counter(map(script_of, filter(str.isalpha, text[:200])))
    script = max(scripts, key=scripts.__getitem__, default=None)
    return language_of(text) if script == "LATIN" else script


def _subject_words(text: str) -> list[Word]:
    words = Message(text, language_of(text)).telling
    return [word for word in words if not word.is_name and word.text.isalpha()]
