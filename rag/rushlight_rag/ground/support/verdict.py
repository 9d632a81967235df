"""Judges one sentence of an answer: borne out by a line of the sources, not borne out, or neither."""

import re
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from functools import cache

from rushlight_rag.ground.overlap import Keywords
from rushlight_rag.ground.question import Question
from rushlight_rag.ground.reach import Extract, Rerank
from rushlight_rag.ground.sources import Source
from rushlight_rag.ground.support.claim import Asked, Claim
from rushlight_rag.ground.support.commands import Commands
from rushlight_rag.ground.support.doubts import Doubts
from rushlight_rag.ground.support.figures import Figure
from rushlight_rag.ground.support.homes import Homes
from rushlight_rag.ground.support.lines import Fact, Line, Reading
from rushlight_rag.ground.support.numbering import Numbering
from rushlight_rag.ground.support.ranges import covers
from rushlight_rag.ground.support.second_opinion import SecondOpinion
from rushlight_rag.ground.support.stand_ins import StandIns
from rushlight_rag.ground.support.topic import Topic, tongue_of

_LEAST_SHARE_OF_CLAIM = 0.3
_LEAST_SHARE_OF_ADDED = 0.5
_FEWEST_TERMS_OF_A_CLAIM = 2
_RESTATING_SHARE = 0.5
_MOST_WORDS_NAMED = 3
_NOT_THERE = "The sources do not have {}."
_OF_SOMETHING_ELSE = "The sources have {} only about something else."


@dataclass(frozen=True)
class Verdict:
    lines: Sequence[Line] = ()
    """Where it is borne out: the lines that it needs, best first."""
    reason: str | None = None
    """Why it is not. With neither this nor lines, it says nothing that could be checked."""
    words: tuple[str, ...] = ()
    """The figures and names at fault, or else the whole sentence."""


class Judge:
    def __init__(
        self,
        question: Question,
        sources: Sequence[Source],
        keywords: Keywords,
        rerank: Rerank | None,
        extract: Extract | None,
    ) -> None:
        self._keywords = keywords = _remembering(keywords)
        self._question = question
        self._asked = Asked(question, keywords)
        topic = Topic(self._asked.text, question.query, rerank)
        self._readings = [Reading(source, keywords) for source in sources]
        self._lines = [line for reading in self._readings for line in reading.lines]
        self._numbering = Numbering(self._readings)
        self._commands = Commands(self._asked.text, self._readings)
        self._homes = Homes(self._asked, self._readings, topic, self._numbering)
        # Given an earlier question too, an extractor often answers that one.
        opinion = SecondOpinion(self._asked.text if question.focus else question.query, extract)
        self._doubts = Doubts(self._readings, topic, opinion)
        self._stand_ins = StandIns(self._asked.text, self._readings, topic, opinion)

    def verdict(
        self, sentence: str, *, is_marked: bool = False, follows: bool = False, only: int | None = None
    ) -> Verdict:
        """`is_marked` says that it claims a source, and `follows` that it is not the answer's first.

        With `only`, just that source counts."""
        readings = [each for each in self._readings if only in (None, each.source.number)]
        claim = Claim(sentence, self._asked, self._readings, self._keywords)
        if claim.declines:
            return Verdict()
        if missing := [
            *self._missing(claim, readings, follows),
            *self._commands.invented_in(sentence, follows),
        ]:
            return _reported(missing, _NOT_THERE)
        homes, misplaced = [], []
        for fact in claim.added_facts:
            holding = [line for reading in readings for line in reading.lines if line.holds(fact)]
            if home := self._homes.of(claim, fact, holding, follows):
                homes.append((fact, home))
            elif holding:  # Otherwise a label or a total holds it.
                misplaced.append(fact)
        if misplaced:
            return _at_fault(claim, misplaced, _OF_SOMETHING_ELSE)
        if len(homes) == 1 and not follows and self._stand_ins.has_one(claim, *homes[0]):
            return _at_fault(claim, [homes[0][0]], _OF_SOMETHING_ELSE)
        if homes and (other := self._homes.speak_of_another(claim, [line for _, line in homes])):
            return Verdict(reason=f"The source says this of “{other.text}”.", words=(sentence,))
        if homes:
            return Verdict(self._homes.quoted(claim, homes))
        if (closest := self._drawn_on(claim, readings)) is None:
            return self._without_a_line(sentence, claim, is_marked)
        if strangers := self._homes.strangers_to(claim, closest):
            return Verdict(
                reason=f"The source of this does not mention {_listed(strangers)}.", words=(sentence,)
            )
        return Verdict([closest])

    def verdict_on_code(self, line: str, is_for_a_shell: bool) -> Verdict:
        """A line in a block of code is never cited, but may give a command that no source does."""
        invented = self._commands.invented(line, is_sure=is_for_a_shell)
        return _reported(invented, _NOT_THERE) if invented else Verdict()

    def doubt(self, answer: str, drawn_on: Sequence[Line]) -> str | None:
        """Why an answer that is taken from the sources may still be no answer to the question."""
        if self._question.last_answer or self._question.is_about_a_whole:
            return None
        claim = Claim(answer, self._asked, self._readings, self._keywords)
        return self._doubts.of(claim, drawn_on)

    def closest_line(self, sentence: str, source: Source) -> Line | None:
        terms = set(self._keywords(sentence))
        lines = [line for line in self._lines if line.source is source]
        return self._homes.closest(terms, lines)

    def only_names_sources(self, sentence: str) -> bool:
        labels = set(self._keywords(" ".join(["source", *(each.label for each in self._readings)])))
        return set(self._keywords(re.sub(r"^\W*\w+\W*:", "", sentence))) <= labels

    def is_a_translation(self, sentence: str) -> bool:
        """Whether it may be the last answer in another language, where wording can show nothing."""
        last_answer = self._question.last_answer
        if (
            not last_answer
            or sentence.endswith((":", "："))
            or len(self._keywords(sentence)) < _FEWEST_TERMS_OF_A_CLAIM
        ):
            return False
        return tongue_of(sentence) != tongue_of(f"{last_answer}\n{self._question.query}")

    def _missing(self, claim: Claim, readings: Sequence[Reading], follows: bool) -> list[str]:
        facts = [fact for fact in claim.facts if not self._is_held(fact, claim, readings)]
        numbered = self._numbering.find(claim.text, [each for each in claim.figures if each not in facts])
        facts = [fact for fact in facts if not self._is_a_covered_case(fact, claim, readings, follows)]
        return [
            *map(claim.in_words, [*facts, *claim.made_up(self._readings)]),
            *(claim.text[n.start : n.figure.end] for n in numbered if not self._numbering.is_held(n)),
        ]

    def _is_a_covered_case(
        self, fact: Fact, claim: Claim, readings: Sequence[Reading], follows: bool
    ) -> bool:
        """The question's own figure, if all that the sentence adds is from a rule whose range has it."""
        if not isinstance(fact, Figure) or fact in claim.added_facts or not claim.added_facts:
            return False
        is_negative = claim.text[: fact.start].endswith(("-", "−"))
        if is_negative or self._numbering.find(claim.text, [fact]):
            return False
        rules = [line for reading in readings for line in reading.lines if covers(line, fact)]
        return all(
            self._homes.of(claim, added, [line for line in rules if line.holds(added)], follows)
            for added in claim.added_facts
        )

    def _is_held(self, fact: Fact, claim: Claim, readings: Sequence[Reading]) -> bool:
        """What the question gave may lie in a part of a passage that the model was not shown."""
        if fact in claim.added_facts:
            return any(each.shown.holds(fact) or each.holds_in_parts(fact) for each in readings)
        return any(each.whole.holds(fact) or each.holds_in_parts(fact) for each in self._readings)

    def _drawn_on(self, claim: Claim, readings: Sequence[Reading]) -> Line | None:
        lines = [
            line
            for reading in readings
            if any(reading.shown.holds(fact) or reading.holds_in_parts(fact) for fact in claim.added_facts)
            or _draws_on(reading.shown.terms, claim.terms, claim.added_terms)
            for line in reading.lines
        ]
        return self._homes.closest(claim.terms, lines)

    def _without_a_line(self, sentence: str, claim: Claim, is_marked: bool) -> Verdict:
        """Where no capital shows a name, a source's sentence with its one new word changed still does."""
        shared = max((len(claim.terms & line.all_terms) for line in self._lines), default=0)
        restates = shared >= max(_RESTATING_SHARE * len(claim.terms), _FEWEST_TERMS_OF_A_CLAIM)
        if claim.added_terms and (restates or (is_marked and not claim.only_points)):
            return Verdict(reason="The sources do not say this.", words=(sentence,))
        return Verdict()


def _remembering(keywords: Keywords) -> Callable[[str], tuple[str, ...]]:
    return cache(lambda text: tuple(keywords(text)))


def _at_fault(claim: Claim, facts: Sequence[Fact], reason: str) -> Verdict:
    return _reported([claim.in_words(fact) for fact in facts], reason)


def _reported(faults: Sequence[str], reason: str) -> Verdict:
    words = tuple(dict.fromkeys(faults))
    return Verdict(reason=reason.format(_listed(words)), words=words)


def _listed(words: Sequence[str]) -> str:
    return " or ".join(f"“{each}”" for each in words[:_MOST_WORDS_NAMED])


def _draws_on(source: Set[str], claim: Set[str], added: Set[str]) -> bool:
    """Answers repeat the question in the asker's words, so what a sentence adds to it tells the most.

    One that adds nothing from the source, as in "I do not know who ...", does not draw on it. Words count
    alike here: among a few sentences on one subject, the rare words are those that the source lacks.
    """
    found = len((added or claim) & source)
    return found > 0 and (
        found >= _LEAST_SHARE_OF_ADDED * len(added or claim)
        or len(claim & source) >= _LEAST_SHARE_OF_CLAIM * len(claim)
    )
