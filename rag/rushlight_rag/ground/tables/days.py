"""Dates in cells and in questions, with whichever of year, month and day they give."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

from rushlight_rag.index.words.dates import find_dates, month_of

YEAR = re.compile(r"(?:19|20)\d\d")
_QUARTER = re.compile(r"(?:(?:FY ?)?\d{4} )?[QH][1-4](?:[ /-]\d{2,4})?|FY ?\d{2,4}", re.IGNORECASE)
_DATED = re.compile(r"\b(?:date|datum|fecha)\b", re.IGNORECASE)
_SERIAL = re.compile(r"[2-6]\d{4}(?:[.,]\d+)?")
_DAY_ZERO = date(1899, 12, 30)
_IN_FIGURES = re.compile(r"(\d\d?)[-/]\d\d?[-/]\d\d")
_MOST_CHARACTERS_BESIDE = 18  # For a weekday, or a time with its zone.
_MONTHS = "January February March April May June July August September October November December"


class Day(NamedTuple):
    """0 for what is not known."""

    year: int = 0
    month: int = 0
    day: int = 0

    def within(self, other: "Day") -> "Day":
        """Only as exact as the other."""
        return Day(*(mine if theirs else 0 for mine, theirs in zip(self, other, strict=True)))

    def __str__(self) -> str:
        month = _MONTHS.split()[self.month - 1] if self.month else ""
        return " ".join(str(part) for part in (self.day, month, self.year) if part)


@dataclass(frozen=True)
class Calendar:
    """How one column writes its dates."""

    day_first: bool = True
    doubtful: str = ""
    """A cell that could as well be read the other way round."""

    def read(self, cell: str) -> Day | None:
        days = _readings(cell)
        if len(days) > 1 and (opening := re.search(r"\d+", cell)):
            return next(day for day in days if (day.day == int(opening[0])) == self.day_first)
        return days[0] if days else None


def is_date(cell: str) -> bool:
    return bool(_readings(cell))


def is_a_period(name: str) -> bool:
    return is_date(name) or bool(_QUARTER.fullmatch(name))


def without_serials(name: str, cells: Sequence[str]) -> Sequence[str]:
    """A spreadsheet exports a date that has lost its format as a count of days."""
    if not (_DATED.match(name.rpartition(" ")[2]) and all(map(_SERIAL.fullmatch, filter(None, cells)))):
        return cells
    return [cell and str(_DAY_ZERO + timedelta(int(cell[:5]))) for cell in cells]


def calendar_of(cells: Iterable[str], *, is_american: bool) -> Calendar:
    votes: Counter[bool] = Counter()
    doubtful = ""
    for cell in cells:
        if opening := _IN_FIGURES.match(cell):
            days = _readings(cell)
            if len(days) > 1:
                doubtful = doubtful or cell
            elif days and days[0].day != days[0].month:
                votes[days[0].day == int(opening[1])] += 1
    return Calendar(votes.most_common(1)[0][0]) if votes else Calendar(not is_american, doubtful)


def _readings(cell: str) -> list[Day]:
    if YEAR.fullmatch(cell):
        return [Day(int(cell))]
    if month := month_of(cell.rstrip(".")):
        return [Day(month=month)]
    dates = find_dates(cell)
    if len(dates) != 1 or len(cell) - (dates[0].end - dates[0].start) > _MOST_CHARACTERS_BESIDE:
        return []
    if re.search(r"[^\W\d]\w*[-/]$", cell[: dates[0].start]):  # The end of a code, as in INV-2031-04.
        return []
    parts = (reading.replace("--", "0-").split("-") for reading in sorted(dates[0].readings))
    return [Day(*map(int, each)) for each in parts]
