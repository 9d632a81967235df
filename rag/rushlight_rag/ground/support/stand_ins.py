"""Whether a figure stands in for that of a thing which no source mentions: the soup's price for a coffee's.

A word that the sources lack may be a synonym, so it takes more than that to tell.
"""

import re
from collections.abc import Sequence

from rushlight_rag.ground.support.claim import Claim
from rushlight_rag.ground.support.lines import Fact, Line, Reading
from rushlight_rag.ground.support.second_opinion import SecondOpinion
from rushlight_rag.ground.support.topic import Topic, is_foreign, subject_words
from rushlight_rag.ground.talk.message import keys_of

# English shows a thing by what stands before it. Its verbs are reworded far more often.
_THING = re.compile(r"(?:\b(?:an?|the|one|my|our|your|his|her|its|their)|['’]s) (?=(\w+(?: \w+)?))", re.I)
_LAST_WORD = re.compile(r"(\w+)\W*$")
_MOST_TERMS_ASKED = 6  # A longer question describes its things, in words of its own.
_NO_ANSWER = 0.9
_SURE_LOGIT = 3.0


class StandIns:
    def __init__(
        self, question: str, readings: Sequence[Reading], topic: Topic, opinion: SecondOpinion
    ) -> None:
        known = keys_of("\n".join(each.whole.text for each in readings))
        things = {word for thing in _THING.findall(question) for word in thing.split()}
        self._absent = [w for w in subject_words(question) if w.text in things and not w.is_in(known)]
        self._topic = topic
        self._opinion = opinion

    def has_one(self, claim: Claim, fact: Fact, line: Line) -> bool:
        if len(claim.asked.terms) > _MOST_TERMS_ASKED:
            return False
        if not self._absent or not re.search(r"\d", claim.spelling(fact)) or is_foreign(claim.text, line):
            return False
        if (chances := self._opinion.on_lines(claim, [line])) and chances.none is not None:
            return chances.none > _NO_ANSWER
        logit = self._topic.best_logit([line])
        return (logit is None or logit < _SURE_LOGIT) and self._takes_the_subjects_place(claim, fact, line)

    def _takes_the_subjects_place(self, claim: Claim, fact: Fact, line: Line) -> bool:
        """The same word leads up to the figure in both, after a subject that only the one has."""
        ours, theirs = claim.text[: fact.start], line.text.partition(claim.spelling(fact))[0]
        said = keys_of(ours)
        return (
            _LAST_WORD.findall(ours) == _LAST_WORD.findall(theirs)
            and any(word.is_in(said) for word in self._absent)
            and not set(claim.keywords(theirs)) <= claim.terms | claim.asked.terms
        )
