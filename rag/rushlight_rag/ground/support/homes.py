"""Finds a fact's home: the line of the sources that has it about the same thing as the sentence does."""

from collections.abc import Iterable, Sequence, Set

from rushlight_rag.ground.names import Name
from rushlight_rag.ground.overlap import Overlap
from rushlight_rag.ground.support.claim import Asked, Claim
from rushlight_rag.ground.support.figures import Figure
from rushlight_rag.ground.support.lines import Fact, Line, Reading
from rushlight_rag.ground.support.literals import Literal
from rushlight_rag.ground.support.numbering import Numbering
from rushlight_rag.ground.support.rivals import Rivals
from rushlight_rag.ground.support.topic import Topic, is_foreign

_QUESTION_SHARE = 0.25


class Homes:
    def __init__(self, asked: Asked, readings: Sequence[Reading], topic: Topic, numbering: Numbering) -> None:
        self._numbering = numbering
        self._asked = asked
        self._readings = readings
        self._topic = topic
        self._lines = [line for reading in readings for line in reading.lines]
        self._overlap = Overlap(line.terms for line in self._lines)

    def of(self, claim: Claim, fact: Fact, holding: Sequence[Line], follows: bool) -> Line | None:
        """None if all the lines that hold it have it about something else."""
        return self.closest(claim.terms, (line for line in holding if self._fits(claim, fact, line, follows)))

    def closest(self, terms: Set[str], lines: Iterable[Line]) -> Line | None:
        return max(lines, key=lambda line: self._affinity(terms, line), default=None)

    def strangers_to(self, claim: Claim, line: Line) -> list[str]:
        """The names that the sentence is about, if neither the line's source nor a hop from it has one."""
        return self._strangers(claim, None, [line, *self._bridges(claim, line)])

    def quoted(self, claim: Claim, homes: Sequence[tuple[Fact, Line]]) -> list[Line]:
        """Lines that hold all its facts. A row comes before its header, and a figure before a name."""

        def rank(home: tuple[Fact, Line]) -> tuple[bool, bool, float]:
            return not home[1].header, isinstance(home[0], Name), -self._affinity(claim.terms, home[1])

        # A figure of the question's is how the answer was found, unless it is only a year.
        near = [line for line in self._lines if any(line.source is home.source for _, home in homes)]
        given: list[tuple[Fact, Line]] = [
            (fact, line)
            for fact in claim.facts
            if isinstance(fact, Figure) and fact.kind != "year" and fact not in claim.added_facts
            for line in near
            if line.holds(fact)
        ]
        quoted: list[Line] = []
        for fact, line in [*sorted(homes, key=rank), *sorted(given, key=rank)]:
            if not any(each.source is line.source and each.in_its_setting.holds(fact) for each in quoted):
                quoted.append(line)
        return quoted

    def speak_of_another(self, claim: Claim, homes: Sequence[Line]) -> Name | None:
        """The question offers two names, and the sentence gives the one what a source has of the other."""
        own = [each.whole for each in self._readings if any(line.source is each.source for line in homes)]
        said = claim.spellings
        for pair in self._asked.choices:
            for chosen, other in (pair, pair[::-1]):
                is_of_the_other = all(each.holds(other) and not each.holds(chosen) for each in own)
                if said.holds(chosen) and not said.holds(other) and is_of_the_other:
                    return other
        return None

    def _fits(self, claim: Claim, fact: Fact, line: Line, follows: bool) -> bool:
        """Whether a line that holds a fact has it about the same thing."""
        if isinstance(fact, Literal):  # It often stands alone, above what is said of it.
            return True
        if self._is_misnumbered(claim, fact, line, follows):
            return False
        bridges = self._bridges(claim, line)
        # A later sentence may turn to another thing, and in another language its words cannot show that.
        asked = frozenset() if follows and is_foreign(claim.text, line) else self._asked.terms
        return not (
            self._strangers(claim, fact, [line, *bridges])
            or Rivals(claim, self._lines, self._overlap, asked).outdo(fact, line, bridges)
            or (len(claim.added_facts) == 1 and not bridges and self._topic.is_another(claim, fact, line))
        )

    def _is_misnumbered(self, claim: Claim, fact: Fact, line: Line, follows: bool) -> bool:
        numbering = self._numbering
        said = numbering.find(claim.text, claim.figures)
        if own := [each for each in said if each.figure == fact]:
            return not numbering.holds(line, own[0])
        if not (said or follows) and isinstance(fact, Figure):  # A bare date is that of what was asked about.
            said = numbering.find(self._asked.text, self._asked.figures)
        return numbering.is_of_another(line, said)

    def _bridges(self, claim: Claim, home: Line) -> list[Line]:
        """Lines that lead to it in two hops: each shares a name with it, and lacks a word that was asked."""
        links = [n for n in home.subjects if not (self._asked.gave(n) or claim.spellings.holds(n))]
        wanted = self._asked.terms & home.all_terms
        return [line for line in self._lines if wanted - line.all_terms and any(map(line.holds, links))]

    def _strangers(self, claim: Claim, fact: Fact | None, lines: Sequence[Line]) -> list[str]:
        """The names that the sentence is about, if the lines' sources are about none of them."""
        own = [each for each in self._readings if any(each.source is line.source for line in lines)]
        for names in claim.subjects_of(fact):
            knowing = [each for each in self._readings if any(map(each.whole.holds, names))]
            if not any(one.speaks_of(other) or other.speaks_of(one) for one in own for other in knowing):
                return [" ".join(name.words) for name in names]
        return []

    def _affinity(self, terms: Set[str], line: Line) -> float:
        """The question breaks ties, which a one-word answer makes common."""
        share = self._overlap.share
        own = (share(terms, line.terms) + share(terms, line.all_terms)) / 2
        asked = (share(self._asked.terms, line.all_terms) + share(self._asked.all_terms, line.all_terms)) / 2
        return own + _QUESTION_SHARE * asked
