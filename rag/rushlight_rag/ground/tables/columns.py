"""A column, and what its cells turn out to be: figures, dates or text."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Literal

from rushlight_rag.ground.tables import cues
from rushlight_rag.ground.tables.amounts import Amount, Notation, is_amount, notation_of, unit_of
from rushlight_rag.ground.tables.days import YEAR, Calendar, Day, calendar_of, is_date
from rushlight_rag.ground.wording import singular, words_of

_NOTHING = re.compile(r"[$€£]? ?[-–—?]* ?[€%]?|#?n[/.]?a\.?|nan|null|none|nil", re.IGNORECASE)
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_SAMPLE = 200
_MOST_UNITS = 6


def is_blank(cell: str) -> bool:
    return bool(_NOTHING.fullmatch(cell))


def sample(cells: Sequence[str]) -> list[str]:
    filled = list(filter(None, cells))
    return [cell for cell in filled[:: len(filled) // _SAMPLE + 1] if not is_blank(cell)]


class Column:
    """Its cells are read only once a question needs them."""

    def __init__(
        self, name: str, cells: Sequence[str], mark: str | None = None, *, is_american: bool = False
    ) -> None:
        self.name = name
        self.cells = cells
        self.words = tuple(map(singular, words_of(_ASIDE.sub("", name)) or words_of(name)))
        self.aliases: tuple[str, ...] = ()
        """Single words that name it too."""
        self._mark = mark
        self._is_american = is_american

    @cached_property
    def kind(self) -> Literal["measure", "date", "text"]:
        """A number that only names its row, such as an id, is text."""
        cells = sample(self.cells)

        def mostly(test: Callable[[str], object]) -> bool:
            return 2 * sum(bool(test(cell)) for cell in cells) > len(cells)

        is_measured = any(self.means(meaning) for meaning in cues.MEANINGS)
        if mostly(YEAR.fullmatch):
            is_years = not is_measured and all(YEAR.fullmatch(cell) or not is_amount(cell) for cell in cells)
            if is_years and not self.is_identifier:
                return "date"
        elif mostly(lambda cell: not cell.isdigit() and is_date(cell)):
            return "date"
        if self.is_identifier or not mostly(is_amount):
            return "text"
        return "measure" if len(self.units) <= _MOST_UNITS else "text"

    @cached_property
    def units(self) -> set[str]:
        """Those of its cells, and any in brackets after its name."""
        named = {unit_of(aside[1:-1]) for aside in _ASIDE.findall(self.name)}
        return named | {amount.unit for cell in sample(self.cells) if (amount := Notation().read(cell))}

    def means(self, meaning: str) -> bool:
        is_per_unit = meaning == "quantity" and self.means("price")
        return not is_per_unit and not cues.MEANINGS[meaning][0].isdisjoint(self.words)

    @cached_property
    def notation(self) -> Notation:
        return notation_of(dict.fromkeys(self.cells), self._mark)

    @cached_property
    def amounts(self) -> Sequence[Amount | None]:
        """A figure without a unit has the column's, if that has only one."""
        read = {cell: self.notation.read(cell) for cell in set(self.cells)}
        if len(units := {amount.unit for amount in read.values() if amount and amount.unit}) == 1:
            unit = units.pop()
            read = {cell: amount and Amount(amount.value, unit) for cell, amount in read.items()}
        return [read[cell] for cell in self.cells]

    @cached_property
    def calendar(self) -> Calendar:
        return calendar_of(dict.fromkeys(self.cells), is_american=self._is_american)

    @cached_property
    def days(self) -> Sequence[Day | None]:
        read = {cell: self.calendar.read(cell) for cell in set(self.cells)}
        return [read[cell] for cell in self.cells]

    @cached_property
    def exactness(self) -> Day:
        """1 for each part that its dates give."""
        shapes = Counter(Day(1, 1, 1).within(day) for day in self.days if day)
        return shapes.most_common(1)[0][0] if shapes else Day()

    @cached_property
    def is_yes_or_no(self) -> bool:
        answers = {cell.casefold() for cell in sample(self.cells)}
        return bool(answers) and answers <= cues.YES | cues.NO and not all(map(str.isdigit, answers))

    @property
    def has_figures(self) -> bool:
        """Whether many cells of a text column are figures all the same."""
        cells = sample(self.cells)
        return self.kind == "text" and not self.is_identifier and 3 * sum(map(is_amount, cells)) > len(cells)

    @property
    def is_additive(self) -> bool:
        return cues.NOT_ADDITIVE.isdisjoint(self.words) or "total" in self.words or self.means("quantity")

    @property
    def is_identifier(self) -> bool:
        return bool(self.words) and self.words[-1] in cues.IDENTIFIERS
