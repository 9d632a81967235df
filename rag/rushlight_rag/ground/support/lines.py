"""The sources as sentences and rows, and what each figure and name in them is said of."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import PurePosixPath

from rushlight_rag.ground.names import Name, find_names
from rushlight_rag.ground.overlap import Keywords
from rushlight_rag.ground.sources import Source
from rushlight_rag.ground.support.figures import Figure, find_figures
from rushlight_rag.ground.support.spellings import Spellings
from rushlight_rag.ground.units import Unit, split_units
from rushlight_rag.read.document import CELL_SEPARATOR

Fact = Figure | Name

_CLAUSE_END = re.compile(r"[,;]\s|[，；、]|\s(?:and|but|while|und|et|y|и|а)\s")
_FOOTNOTE = re.compile(r"(?<=[\w.,])(?:\[\d{1,3}\])+")
_MOST_HEADER_ROWS = 3


@dataclass(frozen=True, eq=False)
class Line:
    """A sentence, an item or a row."""

    source: Source
    text: str
    keywords: Keywords
    label: str = ""
    lead: str = ""
    """The sentence that it leans on, or the row that opens its part of a table."""
    header: Sequence[str] = ()
    """The rows that name a row's columns."""

    @property
    def setting(self) -> str:
        return f"{self.label}\n{self.lead}"

    @property
    def is_a_key(self) -> bool:
        """Whether it was judged likeliest to hold the answer. A row is known by its first cell."""
        first_cell = _cell(self.text, 0) if self.header else ""
        return any(key == self.text or (first_cell and first_cell in key) for key in self.source.keys)

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(self.keywords(self.text))

    @cached_property
    def terms_around(self) -> frozenset[str]:
        return frozenset(self.keywords(self.setting))

    @cached_property
    def all_terms(self) -> frozenset[str]:
        return self.terms.union(self.terms_around, *map(self.keywords, self.header))

    @cached_property
    def figures(self) -> list[Figure]:
        return find_figures(_FOOTNOTE.sub(lambda match: " " * len(match[0]), self.text))

    @cached_property
    def names(self) -> list[Name]:
        dates = [figure for figure in self.figures if figure.kind == "date"]
        return [
            name
            for name in find_names(self.text)
            if (self.header or not name.is_doubtful)
            and not any(date.start <= name.start and name.end <= date.end for date in dates)
        ]

    @cached_property
    def subjects(self) -> list[Name]:
        """The names that another line may know it by. A row has only its first cell's."""
        if self.header:
            return [name for name in self.names if name.start < len(_cell(self.text, 0))]
        title = find_names(self.source.passage.heading.partition(" > ")[0])
        return [*self.names, *(name for name in title if not name.is_doubtful)]

    @cached_property
    def in_its_setting(self) -> "Line":
        """With all that a reader of it is shown."""
        parts = [*self.setting.splitlines(), *self.header, self.text]
        return Line(self.source, "\n".join(filter(None, parts)), self.keywords)

    @cached_property
    def spellings(self) -> Spellings:
        return Spellings(self.text, self.source.passage.text)

    def holds(self, fact: Fact) -> bool:
        if isinstance(fact, Name):
            return self.spellings.holds(fact)
        return any(figure.bears_out(fact) for figure in self.figures)

    def subject_of(self, fact: Fact) -> frozenset[str]:
        """The words that one of its facts is said of. For a cell, they are its row's and its column's."""
        if not self.header:
            return self.all_terms
        column = self.text.count(CELL_SEPARATOR.strip(), 0, fact.start)
        above = [_cell(row, column) for row in self.header]
        return self.terms.union(self.terms_around, *map(self.keywords, above))

    def clause_of(self, fact: Fact) -> frozenset[str]:
        return frozenset(self.keywords(self.text[slice(*clause_around(self.text, fact))]))


class Reading:
    """One source, read."""

    def __init__(self, source: Source, keywords: Keywords) -> None:
        passage = source.passage
        self.source = source
        self.label = "\n".join([source.title if passage.title else "", passage.path, passage.heading])
        self.lines = list(_lines(source, self.label, keywords))
        page = "" if passage.page is None else passage.page
        # Its text may hold more than its quotes: a total that was worked out from them, for one.
        self.shown = Line(source, f"{self.label}\n{page}\n{source.text}", keywords)
        self.whole = Line(source, f"{self.label}\n{passage.text}", keywords)

    def holds_in_parts(self, fact: Fact) -> bool:
        """A date whose year stands apart from its day, as in a table's header or a diary."""
        if isinstance(fact, Name) or fact.kind != "date":
            return False
        figures = self.whole.figures
        return any(
            value[:4] in self._years_for(at)
            for value in fact.values
            for at, figure in enumerate(figures)
            if f"-{value[4:]}" in figure.values
        )

    def _years_for(self, day: int) -> set[str]:
        """Any in a table or the label. In prose, the last before that figure, or else the first after it."""
        years = [
            (at, figure, named)
            for at, figure in enumerate(self.whole.figures)
            if figure.kind != "number"
            and (named := {value[:4] for value in figure.values if value[0] != "-"})
        ]
        in_prose = [(at, named) for at, figure, named in years if figure.start >= len(self.label)]
        before = [named for at, named in in_prose if at < day]
        nearest = before[-1:] or [named for _, named in in_prose[:1]]
        is_a_table = CELL_SEPARATOR in self.whole.text
        return set().union(*nearest, *(n for _, f, n in years if is_a_table or f.start < len(self.label)))

    def speaks_of(self, other: "Reading") -> bool:
        """Whether it is of the same file, or names what the other's file is about."""
        mine, theirs = self.source.passage, other.source.passage
        if self is other or (mine.file_id or mine.path or mine.title or 0) == (
            theirs.file_id or theirs.path or theirs.title
        ):
            return True
        titles = [PurePosixPath(theirs.title).stem, theirs.heading.partition(" > ")[0]]
        named = [tuple(re.findall(r"[^\W_]+", re.sub(r"\(.*", "", title))) for title in titles]
        text = self.whole.spellings
        return any(len("".join(words)) > 2 and text.holds(Name(0, 0, words)) for words in named)


def clause_around(text: str, fact: Fact) -> tuple[int, int]:
    cuts = [cut.end() for cut in _CLAUSE_END.finditer(text)]
    start = max((cut for cut in cuts if cut <= fact.start), default=0)
    return start, min((cut for cut in cuts if cut > fact.end), default=len(text))


def _lines(source: Source, label: str, keywords: Keywords) -> Iterator[Line]:
    text, units = source.passage.text, split_units(source.passage)
    by_start = {unit.start: unit for unit in units}
    for at, quote in enumerate(source.quotes):
        unit = by_start.get(source.spans[at][0]) if at < len(source.spans) else None
        if unit is None:
            yield Line(source, quote, keywords, label)
            continue
        leads = unit.needs[:1] if unit.header is None else [unit.section] if unit.section else []
        lead = "".join(
            text[units[index].start : units[index].end] for index in leads if units[index] is not unit
        )
        header = () if unit.header is None else _header(text, units, unit.header, unit)
        yield Line(source, quote, keywords, label, lead, header)


def _header(text: str, units: Sequence[Unit], first: int, row: Unit) -> list[str]:
    """The header, and the rows after it that go on naming columns, as "2019 | 2018" under "Year ended"."""
    top, *rows = (
        text[u.start : u.end] for u in units[first : first + _MOST_HEADER_ROWS] if u.start < row.start
    )
    return [top, *takewhile(lambda each: not _cell(each, 0), rows)]


def _cell(row: str, column: int) -> str:
    return "".join(row.split(CELL_SEPARATOR.strip())[column : column + 1]).strip()
