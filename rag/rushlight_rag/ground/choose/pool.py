"""The passages at hand, each cut into its sentences, items and rows."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from operator import attrgetter

from rushlight_rag.ground.choose.rows import Cell, named_cells, spell_out
from rushlight_rag.ground.overlap import Keywords
from rushlight_rag.ground.units import Unit, split_units
from rushlight_rag.index.words.dates import find_dates
from rushlight_rag.passage import Passage

_EXTENSIONS = re.compile(r"(?:\.[^\W\d]\w{0,4}){1,2}$")
_WORD = re.compile(r"[^\W_]+")
_MOST_WORDS_OF_A_PATH = 12


@dataclass(frozen=True)
class Place:
    """Indexes of a passage in the pool, and of a unit in that."""

    passage: int
    unit: int


class Pool:
    def __init__(self, passages: Iterable[Passage], keywords: Keywords) -> None:
        self.passages: list[Passage] = []
        self.units: list[list[Unit]] = []
        self.terms = cache(lambda text: frozenset(keywords(text)))
        self.label = cache(self._label)
        for passage in passages:
            self.passages.append(passage)
            self.units.append(split_units(passage))

    def add(self, passage: Passage) -> None:
        """Unless it is here. Another search gives the same passage another score, so that is not compared."""
        known_by = attrgetter("file_id", "title", "text")
        if known_by(passage) not in map(known_by, self.passages):
            self.passages.append(passage)
            self.units.append(split_units(passage))

    def places(self, passage: int) -> list[Place]:
        return [Place(passage, unit) for unit in range(len(self.units[passage]))]

    def unit(self, place: Place) -> Unit:
        return self.units[place.passage][place.unit]

    def text(self, place: Place) -> str:
        unit = self.unit(place)
        return self.passages[place.passage].text[unit.start : unit.end]

    def cells(self, place: Place) -> list[Cell]:
        """Empty unless it is a row."""
        if (header := self.unit(place).header) is None:
            return []
        return named_cells(self.text(Place(place.passage, header)), self.text(place))

    def is_prose(self, place: Place) -> bool:
        units = self.units[place.passage]
        is_a_header = place.unit + 1 < len(units) and units[place.unit + 1].header == place.unit
        return not (self.cells(place) or is_a_header or place.unit in self.unit(place).needs)

    def opens_a_file(self, place: Place) -> bool:
        return place.unit == 0 and self.passages[place.passage].position == 0

    def section(self, place: Place) -> str:
        section = self.unit(place).section
        return "" if section is None else self.text(Place(place.passage, section))

    def reading(self, place: Place) -> str:
        """The unit as it reads alone: a row has its section, and its columns' names."""
        cells = self.cells(place)
        return spell_out(cells, self.section(place)) if cells else self.text(place)

    def _label(self, index: int) -> str:
        """What its lines are about without saying so: the heading, after what the path adds to that."""
        passage = self.passages[index]
        words = _words_of(_EXTENSIONS.sub("", passage.path or passage.title))
        added = dict.fromkeys(word for word in words if self.terms(word) - self.terms(passage.heading))
        return " ".join([*list(added)[-_MOST_WORDS_OF_A_PATH:], passage.heading]).strip()


def _words_of(path: str) -> list[str]:
    """A date is one word, so that none of its figures is dropped as a repeat."""
    words, at = [], 0
    for date in find_dates(path):
        words += [*_WORD.findall(path, at, date.start), path[date.start : date.end]]
        at = date.end
    return words + _WORD.findall(path, at)
