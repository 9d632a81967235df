"""Numbers that belong to a name, as in Orion 14, Flat 3 and Python 3.12. They tell things apart."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from rushlight_rag.ground.support.figures import Figure
from rushlight_rag.ground.support.lines import Line, Reading
from rushlight_rag.index.words.stems import is_function_word

_NUMBER = re.compile(r"\d{1,4}(?:\.\d{1,4}){0,3}")
_WORD_BEFORE = re.compile(r"([^\W\d_]{2,})(?: (?:version|release|number|[Nn]o\.))? [v#]?$")
_CAPITALISED_BEFORE = re.compile(r"(?:[A-Z]\w*[ /-])*$")
_REACH = 48
# A place in a document is numbered by its heading. The others open a sentence, and name nothing.
_NO_NAME = re.compile(
    r"section|chapter|clause|paragraph|part|item|page|source|question|abschnitt|kapitel|seite|"
    r"approximately|nearly|roughly|around|almost|exactly|just|only|about|over|under|all|some|the"
)
_ORDINAL = re.compile(r"(?:st|nd|rd|th)\b(?: (\w+))?")
_OPENS_A_HEADING = re.compile(r"(?<![^\n])\d+(?:\.\d+)+\.? [A-Z]|(?<= > )\d+(?:\.\d+)*\.? [A-Z]")
_MOST_WORDS_BEFORE_A_SUBJECT = 2


@dataclass(frozen=True)
class Numbered:
    name: str
    """In lower case."""
    full_name: frozenset[str]
    """With the words before it: Debian GNU/Linux 12 is Debian 12."""
    start: int
    figure: Figure
    parts: tuple[str, ...]

    def may_be(self, other: "Numbered") -> bool:
        """Python 3.12 is a Python 3, and no Python 3.1."""
        is_a_namesake = self.name in other.full_name or other.name in self.full_name
        return is_a_namesake and all(a == b for a, b in zip(self.parts, other.parts, strict=False))


class Numbering:
    def __init__(self, readings: Sequence[Reading]) -> None:
        self._readings = readings
        self._in_line = cache(lambda line: list(_numbered(line.text, line.figures, frozenset())))
        self._names = frozenset(each.name for reading in readings for each in self._in_line(reading.whole))

    def find(self, text: str, figures: Sequence[Figure]) -> list[Numbered]:
        """A name that the sources number needs no capital."""
        return list(_numbered(text, figures, self._names))

    def is_held(self, said: Numbered) -> bool:
        return any(self.holds(line, said) for each in self._readings for line in (each.whole, each.shown))

    def holds(self, line: Line, said: Numbered) -> bool:
        """As that name's number, or as one that could be: a cell, say, or the second of a list."""
        owners = {each.figure: each for each in self._in_line(line)}
        return any(
            figure.kind != "date" and figure.bears_out(said.figure)
            for figure in line.figures
            # Sources that never number the name may call the thing otherwise.
            if said.name not in self._names
            or (said.may_be(owners[figure]) if figure in owners else _is_free(figure, line.text, said.name))
        )

    def is_of_another(self, line: Line, said: Sequence[Numbered]) -> bool:
        """Whether the line is on Orion 11, and the sentence only on Orion 14."""
        whole = next(each.whole for each in self._readings if each.source is line.source)
        for other in self._in_line(line):
            ours = [each for each in said if each.name == other.name]
            if not ours or any(self._mentions(line.in_its_setting, each) for each in ours):
                continue
            # Further into a line, it may be a cross-reference in a passage that is on ours.
            is_the_subject = len(line.text[: other.start].split()) <= _MOST_WORDS_BEFORE_A_SUBJECT
            if is_the_subject or not any(self._mentions(whole, each) for each in ours):
                return True
        return False

    def _mentions(self, line: Line, said: Numbered) -> bool:
        return self.holds(line, said) or any(map(said.may_be, self._in_line(line)))


def _numbered(text: str, figures: Sequence[Figure], known: frozenset[str]) -> Iterator[Numbered]:
    for figure in figures:
        digits = text[figure.start : figure.end]
        if figure.kind != "number" or figure.measure or not _NUMBER.fullmatch(digits):
            continue
        word = _WORD_BEFORE.search(text, max(figure.start - _REACH, 0), figure.start)
        if not word or _ORDINAL.match(text, figure.end):
            continue
        name = word[1].lower()
        if (name != word[1] or name in known) and not (is_function_word(name) or _NO_NAME.fullmatch(name)):
            before = _CAPITALISED_BEFORE.findall(text, max(word.start() - _REACH, 0), word.start())[0]
            full_name = frozenset([name, *re.findall(r"\w+", before.lower())])
            yield Numbered(name, full_name, word.start(), figure, tuple(digits.split(".")))


def _is_free(figure: Figure, text: str, name: str) -> bool:
    """Not an amount, a section's number, or the 12th of something else."""
    if ordinal := _ORDINAL.match(text, figure.end):
        return (ordinal[1] or name).lower() == name
    return not (figure.measure or _OPENS_A_HEADING.match(text, figure.start))
