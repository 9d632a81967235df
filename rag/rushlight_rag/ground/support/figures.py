"""The figures and dates in a text, by value, however they are spelt."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal

from rushlight_rag.ground.numbers.digits import PLAIN_SPACES, marks_of, value_of
from rushlight_rag.ground.numbers.fractions import find_fractions
from rushlight_rag.ground.numbers.measures import is_counter, is_money, may_be_one, measure_of
from rushlight_rag.ground.numbers.numerals import Numeral, find_numerals, power_of
from rushlight_rag.index.words.dates import find_dates

_DIGITS = re.compile(
    r"(?P<hour>[012]?\d):(?P<minute>[0-5]\d)(?!\d)"
    r"|(?P<spaced>\d{1,3}(?:[ \xa0\u2009\u202f]\d{3}(?!\d)){1,5}(?:[.,]\d{1,30})?)"
    r"|\d{1,60}(?:[.,'’]\d{1,30}){0,8}"
)
_SEPARATOR = re.compile(r"\D")
_SCALE = re.compile(r"\s?([百千万萬億亿천만억]{1,2}(?![克米])|[^\W\d_]+)")
_HALF_OF_THE_DAY = re.compile(r"\s?([ap])\.?m\b", re.IGNORECASE)
_MINUS = re.compile(r"(?:(?<![\w°])[-−]|\bminus )$", re.IGNORECASE)
_BELOW_ZERO = re.compile(r"\D{0,12} below\b")
_VERSION = re.compile(r"\b(?:version |release |v)$", re.IGNORECASE)
_MAY_STATE_A_SCALE = re.compile(r"\||illion|thousand|\b(?:000s?|mio|tsd|млн|тыс)\b|[万億亿]", re.IGNORECASE)
_ONE_OF = re.compile(r"\b(?:an?|ein(?:e[mnr]?)?|une?|una|uma?|een)(?= )", re.IGNORECASE)
_OUT_OF = re.compile(r"(?<![\d.,])([1-9]\d?) (?:out of|of|von|sur|de|su|из) ([1-9]\d?)(?![.,]?\d)")
_IN_A_FORMULA = re.compile(r"(?<=[A-Z]{2})\d\b|(?<=[A-Z])\d(?=[A-Z])|(?<=\bm)[23]\b|(?<=[\dkcm]m)[23]\b")
_YEAR = re.compile(r"1\d{3}|20\d\d")
_OTHER_SPELLING = re.compile(r"[^\D0-9]|[٫٬．]")
_SEPARATORS = {"٫": ".", "٬": ",", "．": "."}


@dataclass(frozen=True)
class Figure:
    start: int
    end: int
    kind: Literal["number", "year", "date"]
    values: frozenset[str]
    """More than one where the spelling allows it, as "1.500" does."""
    implied: frozenset[str] = frozenset()
    """What else it bears out: a date its year, for one."""
    bare: frozenset[str] = frozenset()
    """The values without the "million" that follows, which a table leaves to its heading."""
    measure: str | None = None
    is_doubtful: bool = False
    sense: str | None = None
    """What tells equal values apart: morning or evening, a temperature's sign, a version's spelling."""
    may_be_scaled: bool = False
    """Whether a heading may say that it is in millions."""
    part_of: str | None = None
    """The value of "4 out of 5", for each of the two."""

    def bears_out(self, claimed: "Figure") -> bool:
        if self.measure and claimed.measure and not may_be_one(self.measure, claimed.measure):
            return False
        if self.sense and claimed.sense and self.sense != claimed.sense:
            return False
        is_the_same_share = claimed.part_of in self.values or self.part_of in claimed.values
        if claimed.values & (self.values | self.implied) or is_the_same_share:
            return True
        if claimed.bare:
            return self.may_be_scaled and not self.bare and bool(claimed.bare & self.values)
        return not claimed.measure and bool(self.bare & claimed.values)


def find_figures(text: str) -> list[Figure]:
    """In their order in the text."""
    text = _OTHER_SPELLING.sub(lambda m: _SEPARATORS.get(m[0]) or str(unicodedata.decimal(m[0])), text)
    figures, taken = [], bytearray(len(text))
    may_be_scaled = _MAY_STATE_A_SCALE.search(text) is not None
    numerals = list(find_numerals(text))
    for figure in [*_dates(text), *_fractions(text, numerals), *_in_digits(text), *_in_words(text, numerals)]:
        if not any(taken[figure.start : figure.end]):
            figures.append(replace(figure, may_be_scaled=True) if may_be_scaled else figure)
            taken[figure.start : figure.end] = b"\1" * (figure.end - figure.start)
    return sorted(figures, key=lambda figure: figure.start)


def _dates(text: str) -> Iterator[Figure]:
    for date in find_dates(text):
        yield Figure(date.start, date.end, "date", date.readings, date.implied.union(date.words))


def _fractions(text: str, numerals: Sequence[Numeral]) -> Iterator[Figure]:
    for share in find_fractions(text, numerals):
        values = {_key(Decimal(share.value.numerator) / share.value.denominator), str(share.count or "")} - {
            ""
        }
        measure = measure_of(text, share.start, share.end)
        yield Figure(share.start, share.end, "number", frozenset(values), measure=measure)
    for score in _OUT_OF.finditer(text):
        ratio = Decimal(score[1]) / Decimal(score[2])
        for at in (1, 2) if ratio < 1 else ():
            measure = measure_of(text, *score.span(at))
            yield Figure(
                *score.span(at), "number", frozenset([score[at]]), measure=measure, part_of=_key(ratio)
            )


def _in_digits(text: str) -> Iterator[Figure]:
    for match in _DIGITS.finditer(text):
        (start, end), measure = match.span(), measure_of(text, *match.span())
        if not measure and _IN_A_FORMULA.match(text, start):  # CO2 and m2 count nothing.
            continue
        half = _HALF_OF_THE_DAY.match(text, end)
        if match["hour"] or (half and match[0].isdigit() and len(match[0]) <= 2):
            hour, minute = int(match["hour"] or match[0]), f":{match['minute'] or '00'}".replace(":00", "")
            sense, end = (half[1].lower(), half.end()) if half else (None, end)
            hours = {hour, hour % 12 + 12} if sense == "p" else {hour}
            yield Figure(start, end, "number", frozenset(f"{each}{minute}" for each in hours), sense=sense)
            continue
        numbers, following = _readings(match[0]), _SCALE.match(text, end)
        values = frozenset(map(_key, numbers)) or frozenset([match[0]])  # A version has no one value.
        if following and (power := power_of(following[1], of_money=is_money(measure))):
            scaled, end = frozenset(_key(number * 10**power) for number in numbers), following.end()
            yield Figure(start, end, "number", scaled, bare=values, measure=measure_of(text, start, end))
        elif _YEAR.fullmatch(match[0]) and measure in (None, "year"):
            yield Figure(start, end, "year", values)
        else:
            parts = _parts(match[0]) if match["spaced"] or not numbers else []
            if is_money(measure) and len(numbers) > 1:  # It has no three decimals.
                values = frozenset([_key(numbers[0])])
            sense = _sense(match, measure)
            yield Figure(start, end, "number", values, frozenset(parts), measure=measure, sense=sense)


def _parts(written: str) -> list[str]:
    """ "12 500" and "1,2,3" may be lists. Version 3.11.4 is a 3 and a 3.11, but no 11."""
    if "," not in written and len(parts := written.split(".")) > 2:
        return [".".join(parts[:count]) for count in range(1, len(parts))]
    is_one_number = written.translate(PLAIN_SPACES) != written or " 0" in written
    return [] if is_one_number else _SEPARATOR.split(written)


def _sense(digits: re.Match[str], measure: str | None) -> str | None:
    """Other figures lose their minus in an honest rewording, such as "a loss of 20"."""
    text, (start, end) = digits.string, digits.span()
    before = text[max(start - 10, 0) : start]
    if measure in ("°C", "°F"):
        return "-" if _MINUS.search(before) or _BELOW_ZERO.match(text, end) else "+"
    return digits[0].removesuffix(".0") if _VERSION.search(before) else None


def _in_words(text: str, numerals: Sequence[Numeral]) -> Iterator[Figure]:
    for numeral in numerals:
        start, end = numeral.start, numeral.end
        measure = measure_of(text, start, end)
        is_doubtful = numeral.is_doubtful and not measure
        is_doubtful &= numeral.value == 1 or not is_counter(text[end : end + 1])
        values = frozenset([str(numeral.value)])
        yield Figure(start, end, "number", values, measure=measure, is_doubtful=is_doubtful)
    for article in _ONE_OF.finditer(text):
        if measure := measure_of(text, *article.span()):
            yield Figure(*article.span(), "number", frozenset("1"), measure=measure, is_doubtful=True)


def _readings(written: str) -> list[Decimal]:
    """The largest first. In prose, a comma before three digits groups them."""
    digits = re.sub(r"^0+(?=\d)", "", written.translate(PLAIN_SPACES))
    marks = marks_of(digits)
    marks = "." if "." in marks and "," in digits else marks
    return sorted({value_of(digits, mark) for mark in marks}, reverse=True)


def _key(number: Decimal) -> str:
    written = f"{number:f}"
    return written.rstrip("0").rstrip(".") if "." in written else written
