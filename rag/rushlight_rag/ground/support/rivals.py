"""Whether a figure or name that the sources hold is there about something else.

It is, when another of its kind stands where the sentence's other words are: in the row and column that they
name, say, or in the sentence on the deposit rather than that on the rent.
"""

import re
from collections.abc import Iterator, Sequence, Set

from rushlight_rag.ground.names import Name
from rushlight_rag.ground.overlap import Overlap
from rushlight_rag.ground.support.claim import Claim
from rushlight_rag.ground.support.figures import Figure
from rushlight_rag.ground.support.lines import Fact, Line, clause_around

# A rival may lack some of the words that the fact's own line has: this much for each that it has alone.
_MOST_LOSS = 0.4
_LEAST_GAIN = 0.1  # As a share of the words that the sources have at all.
_MOST_WORDS_ON_ONE_THING = 8
_SLOT_CHARACTERS = 40
_SHORT_SLOT = 6  # "in the" is anywhere.


class Rivals:
    def __init__(self, claim: Claim, lines: Sequence[Line], overlap: Overlap, asked: Set[str]) -> None:
        """`asked` are the question's words, if the sentence is to be read as an answer to them."""
        self._claim = claim
        self._asked = asked
        self._lines = lines
        self._weigh = overlap.weight
        self._known = frozenset().union(*(line.all_terms for line in lines))

    def outdo(self, fact: Fact, home: Line, bridges: Sequence[Line]) -> bool:
        """What the `bridges` say of the home's subject counts as the home's."""
        claim = self._claim
        if isinstance(fact, Name) and self._is_the_subject(fact, home):
            return False
        own = set(claim.keywords(claim.spelling(fact)))
        topic = (claim.terms | self._asked) - own
        known, rivals = topic & self._known, list(self._rivals(fact))
        if home.is_a_key:  # It was judged the best fit, and any sentence or other table has its like.
            rivals = [
                (line, other)
                for line, other in rivals
                if line.is_a_key
                or not (isinstance(fact, Name) or (home.header and line.source is not home.source))
            ]
        bridged = frozenset().union(*(line.all_terms for line in bridges))
        if not home.header and (len(claim.added_facts) > 1 or len(known) > _MOST_WORDS_ON_ONE_THING):
            # A long sentence may join several lines, so a rival must stand in this fact's very place.
            slot = _slot(claim.text, fact)
            rivals = [(line, other) for line, other in rivals if slot & _slot(line.text, other)]
        return all(
            any(self._beats(known, rival, (home, place), bridged) for rival in rivals)
            for place in _places(fact, home)
        )

    def _is_the_subject(self, name: Name, home: Line) -> bool:
        """Of a figure beside it, which the source gives in a sentence that names nobody else."""
        claim = self._claim
        start, end = clause_around(claim.text, name)
        figures = [
            each for each in claim.added_facts if isinstance(each, Figure) and start <= each.start < end
        ]
        return any(
            line.source is home.source and not line.names and any(map(line.holds, figures))
            for line in self._lines
        )

    def _rivals(self, fact: Fact) -> Iterator[tuple[Line, Fact]]:
        for line in self._lines:
            others: Sequence[Fact] = line.names if isinstance(fact, Name) else line.figures
            for other in others:
                if _are_alike(fact, other) and not self._claim.asked.gave(other) and not self._is_said(other):
                    yield line, other

    def _is_said(self, other: Fact) -> bool:
        if isinstance(other, Name):
            return set(self._claim.keywords(" ".join(other.words))) <= self._claim.terms
        return any(isinstance(fact, Figure) and other.bears_out(fact) for fact in self._claim.facts)

    def _beats(
        self, topic: Set[str], rival: tuple[Line, Fact], place: tuple[Line, Fact], bridged: Set[str]
    ) -> bool:
        if rival[0] is place[0] and not place[0].header:
            if isinstance(place[1], Name):
                return False
            theirs, ours = (topic & line.clause_of(fact) for line, fact in (rival, place))
            return theirs > ours
        theirs, ours = (topic & line.subject_of(fact) for line, fact in (rival, place))
        gain, loss = self._weigh(theirs - ours - bridged), self._weigh(ours - theirs)
        return gain > _LEAST_GAIN * self._weigh(topic) and loss <= _MOST_LOSS * gain


def _slot(text: str, fact: Fact) -> set[tuple[str, ...]]:
    """The two words before a fact, and the two after it."""
    before = re.findall(r"\w+", text[max(fact.start - _SLOT_CHARACTERS, 0) : fact.start].lower())[-2:]
    after = re.findall(r"\w+", text[fact.end : fact.end + _SLOT_CHARACTERS].lower())[:2]
    return {
        (side, *words) for side, words in [("<", before), (">", after)] if len("".join(words)) > _SHORT_SLOT
    }


def _places(fact: Fact, line: Line) -> list[Fact]:
    """Where the line has it."""
    if isinstance(fact, Figure):
        return [figure for figure in line.figures if figure.bears_out(fact)]
    at = max(line.text.find(fact.words[0]), 0)
    return [Name(at, at + len(fact.words[0]), fact.words)]


def _are_alike(fact: Fact, other: Fact) -> bool:
    if isinstance(fact, Name) or isinstance(other, Name):
        return True
    if other.is_doubtful or (fact.kind == "number") != (other.kind == "number"):
        return False
    measures = {fact.measure, other.measure}
    return len(measures) == 1 or (None in measures and "%" not in measures)
