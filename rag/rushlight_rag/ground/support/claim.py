"""What a sentence of an answer asserts, and how much of that the question had already said."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from rushlight_rag.ground.names import Name, find_names
from rushlight_rag.ground.numbers.measures import with_measure
from rushlight_rag.ground.overlap import Keywords
from rushlight_rag.ground.question import Question, searched_part
from rushlight_rag.ground.support.figures import Figure, find_figures
from rushlight_rag.ground.support.lines import Fact, Reading, clause_around
from rushlight_rag.ground.support.literals import find_literals
from rushlight_rag.ground.support.spellings import Spellings
from rushlight_rag.ground.support.uncased import invented_names
from rushlight_rag.ground.talk import signs

# An item's number, a heading, a label in bold, "source 2", and a numbered link.
_NO_FACTS = re.compile(
    r"^[\s>*-]*\(?\d{1,2}[.)](?=\s)|^#+ \D*$|\*\*[^*\d\n]{1,40}(?:\*\*:|:\*\*)|(?i:sources? #?\d\d?\b)"
    r"|\[\d+\](?=\()"
)
_THE_SOURCES = r"the (?:\w+ )?(?:sources?|documents?|passages?|text|context)\b"
_DECLINES = re.compile(
    rf"\b{_THE_SOURCES}(?: \w+)? do(?:es)?(?: not|n['’]t) (?:\w+ly )?"
    r"(?:say|state|specify|mention|provide|give)\b"
    rf"|\b(?:not (?:\w+ )?(?:specified|stated|mentioned|provided|given|found)|no \w+) in {_THE_SOURCES}"
    rf"|\b{_THE_SOURCES} [^,;]{{,200}} not (?:specified|stated|mentioned)\W*$",
    re.IGNORECASE,
)
_LEAD_IN = re.compile(
    rf"(?:according to|based on) {_THE_SOURCES}|{_THE_SOURCES} (?:state|say)s?(?: that)?\b"
    rf"|^\W*(?:{signs.YES.pattern}|{signs.NO.pattern})[,，、]",
    re.IGNORECASE,
)
# At a sentence's start, these have a capital and are no part of the name that follows.
_OPENERS = """
Both Either Neither Each Every All Only Also Even Although Though While Whereas Since Because After Before
Until During Despite Unlike Like Without Between Besides However Thus Today Yesterday Currently Later Now
Ask Call Contact See Use Visit
"""
_OPENER = re.compile(rf"^\W*(?:{'|'.join(_OPENERS.split())})(?= [A-Z])")
_OR = re.compile(r",? (?:or|oder|ou|o|или) (?:the )?")
_FEWEST_TERMS_OF_A_CLAIM = 2
_MOST_FACTS = 48  # Each is looked for in every line.


class Asked:
    def __init__(self, asked: Question, keywords: Keywords) -> None:
        query = asked.query
        question = query if asked.scope == "last answer" else searched_part(asked.text)
        self.text = question
        self.terms = frozenset(keywords(question))
        self.all_terms = self.terms.union(keywords(query))
        self.names = _sure(find_names(question)) or _sure(find_names(query))
        self.choices = [
            (first, second)
            for first, second in pairwise(self.names)
            if _OR.fullmatch(first.within[first.end : second.start])
        ]
        self.figures = find_figures(question)
        self.context = f"{query}\n{question}"
        self._spellings = Spellings(self.context)

    def gave(self, fact: Fact) -> bool:
        if isinstance(fact, Name):
            return self._spellings.holds(fact)
        return any(figure.bears_out(fact) for figure in self.figures)


class Claim:
    def __init__(self, sentence: str, asked: Asked, readings: Sequence[Reading], keywords: Keywords) -> None:
        self.text = _NO_FACTS.sub(lambda match: " " * len(match[0]), sentence)
        self.asked = asked
        self.keywords = keywords
        self.terms = frozenset(keywords(_LEAD_IN.sub("", self.text)))
        self.added_terms = self.terms - asked.all_terms
        self.facts = self._facts(readings)[:_MOST_FACTS]
        self.added_facts = [fact for fact in self.facts if not asked.gave(fact)]
        self._known = [name for name in asked.names if any(each.whole.holds(name) for each in readings)]

    def subjects_of(self, fact: Fact | None) -> list[list[Name]]:
        """The names that a fact, or the whole sentence, is said of. Its source must know one of each list."""
        repeated = [each for each in self.facts if isinstance(each, Name) and each not in self.added_facts]
        start, end = clause_around(self.text, fact) if isinstance(fact, Figure) else (0, 0)
        beside = [each for each in self.facts if isinstance(each, Name) and start <= each.start < end]
        return [names for names in (beside, repeated, self._known) if names]

    def made_up(self, readings: Sequence[Reading]) -> list[Name]:
        """Names that no look-up would miss: one without a capital, or one pieced together from two others."""
        shown = "\n".join(each.shown.text for each in readings)
        known = "\n".join([self.asked.context, shown, *(each.whole.text for each in readings)])
        spliced = [
            name for name in self.added_facts if isinstance(name, Name) and _is_spliced(name, readings)
        ]
        return [*spliced, *invented_names(self.text, self.asked.text, shown, known, self.keywords)]

    @property
    def figures(self) -> list[Figure]:
        return [fact for fact in self.facts if isinstance(fact, Figure)]

    @cached_property
    def spellings(self) -> Spellings:
        return Spellings(self.text)

    @property
    def declines(self) -> bool:
        """Whether it says only that the sources lack something, which no line of them bears out."""
        return not self.added_facts and _DECLINES.search(self.text) is not None

    @property
    def only_points(self) -> bool:
        """Such as "See" or "Yes" before a marker."""
        return len(self.terms) < _FEWEST_TERMS_OF_A_CLAIM

    def spelling(self, fact: Fact) -> str:
        return self.text[fact.start : fact.end]

    def in_words(self, fact: Fact) -> str:
        """With its unit, which may be all that is wrong."""
        return (
            with_measure(self.text, fact.start, fact.end) if isinstance(fact, Figure) else self.spelling(fact)
        )

    def _facts(self, readings: Sequence[Reading]) -> list[Fact]:
        figures = [figure for figure in find_figures(self.text) if not figure.is_doubtful]
        names = [
            name
            for name in find_names(_OPENER.sub(lambda opener: opener[0].lower(), self.text))
            if not any(_spells_part(name, figure) for figure in figures)
            and (not name.is_doubtful or self._proves_a_name(name, readings))
        ]
        addresses = [name for name in names if "@" in name.text]  # Each is held whole, domain and all.
        literals = [each for each in find_literals(self.text) if not _overlaps(each, addresses)]
        names = [*(name for name in names if not _overlaps(name, literals)), *literals]
        figures = [f for f in figures if not any(n.start <= f.start and f.end <= n.end for n in names)]
        # "Name two kinds" is answered by "Two kinds are", whatever the source counts.
        figures = [f for f in figures if f.measure or not (self.spelling(f).isalpha() and self.asked.gave(f))]
        facts: list[Fact] = [*figures, *names]
        return sorted(facts, key=lambda fact: fact.start)

    def _proves_a_name(self, name: Name, readings: Sequence[Reading]) -> bool:
        """The sources use it as one, or have one before the word that follows it."""
        following = re.match(r" \w{3,}\b", self.text[name.end :])
        return any(
            name.words[0] in known.words or (following and line.text.startswith(following[0], known.end))
            for reading in readings
            for line in reading.lines
            for known in _sure(line.names)
        )


def _sure(names: Sequence[Name]) -> list[Name]:
    return [name for name in names if not name.is_doubtful]


def _overlaps(name: Name, others: Sequence[Name]) -> bool:
    return any(name.start < other.end and other.start < name.end for other in others)


def _is_spliced(name: Name, readings: Sequence[Reading]) -> bool:
    """As Ines Reeve is, if the sources have its words only in Ines Duarte and in Tom Reeve."""
    if len(name.words) != 2 or " " not in name.text:
        return False
    theirs = {known.words for each in readings for known in each.whole.names}
    first, last = ([words for words in theirs if word in words] for word in name.words)
    if not (first and last) or any(words in last for words in first):
        return False
    return all(
        len(words) == 2 and words[at] == name.words[at] for at in (0, 1) for words in (first, last)[at]
    )


def _spells_part(name: Name, figure: Figure) -> bool:
    """As "March" in a date, or "Two" at the start of a sentence."""
    if figure.kind == "date":
        return name.start < figure.end and figure.start < name.end
    measured = with_measure(name.within, figure.start, figure.end)
    is_its_measure = figure.end <= name.start and name.end <= figure.start + len(measured)
    return is_its_measure or (figure.start <= name.start and name.end <= figure.end)
