"""Conditions on dates: "in March", "before 2020", "in the first quarter", "between May and July"."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from rushlight_rag.ground.tables import cues
from rushlight_rag.ground.tables.columns import Column
from rushlight_rag.ground.tables.days import YEAR, Calendar, Day
from rushlight_rag.ground.tables.plan import Condition
from rushlight_rag.ground.wording import Wording, listed, singular
from rushlight_rag.index.words.dates import find_dates, month_of

_SAID = {">": "after", ">=": "in or after", "<": "before", "<=": "in or before"}
_DURING = frozenset(["in", "during", "im", "en"])


@dataclass(frozen=True)
class Period:
    start: int
    end: int
    first: Day
    last: Day
    comparison: str = "="

    def holds(self, day: Day) -> bool:
        is_before, is_after = day.within(self.first) < self.first, day.within(self.last) > self.last
        tests = {">": is_after, ">=": not is_before, "<": is_before, "<=": not is_after}
        return tests.get(self.comparison, not is_before and not is_after)

    def __str__(self) -> str:
        if self.comparison != "=":
            return f"{_SAID[self.comparison]} {self.last if self.comparison in ('>', '<=') else self.first}"
        return (
            f"{'on' if self.first.day else 'in'} {self.first}"
            if self.first == self.last
            else f"from {self.first} to {self.last}"
        )


def take_periods(
    wording: Wording, dates: Sequence[Column], cells_at: Collection[int], context: Collection[str]
) -> list[Period]:
    """`cells_at` are words that are also cells, as the name April is. The year may be in the `context`."""
    known = Day(*(max(parts) for parts in zip(Day(), *(column.exactness for column in dates), strict=True)))
    periods = []
    for period in _joined(wording, _single(wording, dates[0].calendar, cells_at) if dates else []):
        if not known.year and str(period.first.year) in context:
            period = replace(period, first=period.first.within(known), last=period.last.within(known))
        if any(period.first) and period.first.within(known) == period.first:
            wording.take(period.start, period.end)
            periods.append(period)
    return periods


def on_dates(periods: Sequence[Period], dates: Sequence[Column]) -> Condition:
    """The first of `dates` that is exact enough decides; or else several together, as Year and Month do."""
    exact = [c for c in dates if all(each.first.within(c.exactness) == each.first for each in periods)]
    columns = exact[:1] or dates
    spans = [period for period in periods if period.comparison == "="]
    limits = [period for period in periods if period.comparison != "="]
    rows = set()
    for row, parts in enumerate(zip(*(column.days for column in columns), strict=True)):
        day = Day(*(max(each) for each in zip(Day(), *filter(None, parts), strict=True)))
        if (
            any(day)
            and all(each.holds(day) for each in limits)
            and (not spans or any(each.holds(day) for each in spans))
        ):
            rows.add(row)
    said = listed([*filter(None, [listed(list(map(str, spans)), "or")]), *map(str, limits)])
    name = columns[0].name if exact else "the date"
    first = periods[0].first
    is_one_cell = len(periods) == len(spans) == 1 and first == periods[0].last
    is_lookup = is_one_cell and columns[0].exactness.within(first) == columns[0].exactness
    return Condition(columns[0], f"{name} is {said}", rows, is_lookup)


def _single(wording: Wording, calendar: Calendar, cells_at: Collection[int]) -> list[Period]:
    found = []
    for date in find_dates(wording.text):
        inside = [
            at for at, (start, end) in enumerate(wording.spans) if start < date.end and date.start < end
        ]
        if (day := calendar.read(wording.text[date.start : date.end])) and wording.is_free(
            inside[0], inside[-1] + 1
        ):
            found.append(Period(inside[0], inside[-1] + 1, day, day))
    for at in wording.left():
        if not any(each.start <= at < each.end for each in found):
            is_a_cell = at in cells_at and wording.at(at - 1) not in _DURING
            found += filter(
                None, [None if is_a_cell else _quarter(wording, at) or _month_or_year(wording, at)]
            )
    return sorted(found, key=lambda period: period.start)


def _month_or_year(wording: Wording, at: int) -> Period | None:
    word, end = wording.words[at], at + 1
    if YEAR.fullmatch(word):
        day = Day(int(word))
    elif word.isdigit() and wording.at(end) == "月" and 1 <= int(word) <= 12:
        day = Day(month=int(word))
    elif (month := month_of(word)) and (
        word != "may" or wording.is_name(at) or wording.at(at - 1) in cues.PREPOSITIONS
    ):
        day = Day(month=month)
    else:
        return None
    return Period(at, end + (wording.at(end) in ("年", "月")), day, day)


def _quarter(wording: Wording, at: int) -> Period | None:
    word, following = wording.words[at], wording.at(at + 1)
    if word == "q" and following in ("1", "2", "3", "4"):
        months, number = 3, int(following)
    elif word in cues.ORDINALS and following in ("quarter", "half"):
        months, number = 3 if following == "quarter" else 6, cues.ORDINALS[word]
    else:
        return None
    year_at = at + 2 + (wording.at(at + 2) == "of")
    year = int(wording.words[year_at]) if YEAR.fullmatch(wording.at(year_at)) else 0
    first, last = Day(year, months * (number - 1) + 1), Day(year, months * number)
    return Period(at, year_at + 1 if year else at + 2, first, last) if last.month <= 12 else None


def _joined(wording: Wording, singles: Sequence[Period]) -> list[Period]:
    """With the words before them. Where those compare figures, as in "over 2000", it is no period."""
    comparisons = {found.end: found for found in wording.find(cues.COMPARISONS)}
    periods: list[Period] = []
    for period, following in zip(singles, [*singles[1:], None], strict=False):
        if periods and period.start < periods[-1].end:
            continue
        found = comparisons.get(period.start - (wording.at(period.start - 1) == "the"))
        if following and following.start - period.end == 1 and not period.first.year:
            year = following.first.year  # As in "March and April 2031".
            period = replace(
                period, first=period.first._replace(year=year), last=period.last._replace(year=year)
            )
        if found and found.role == "between" and following and following.start - period.end <= 1:
            periods.append(Period(found.start, following.end, period.first, following.last))
        elif not found or found.role == "between":
            periods.append(period)
        elif period.first.month or singular(wording.words[found.start]) in cues.TEMPORAL:
            periods.append(replace(period, start=found.start, comparison=found.role))
    return periods
