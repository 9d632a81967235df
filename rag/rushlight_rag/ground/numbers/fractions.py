"""Fractions, as in "1/2", "2½", "two thirds" and 三分之二, whose parts are no figures of their own."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from rushlight_rag.ground.numbers.numerals import Numeral
from rushlight_rag.index.words.tokens import fold

# Other denominators, as in "50/60 Hz" and "9/11", more likely part two figures.
_IN_DIGITS = re.compile(
    r"(?<![\d/.,])(?:(?P<whole>\d{1,6}) ?(?P<sign>[¼-¾⅐-⅞])|(?P<alone>[¼-¾⅐-⅞])|(?:(?P<before>\d{1,2}) )?"
    r"(?P<above>[1-9]\d?)[/⁄](?P<below>[2-9]|1[026]|32|64)(?![\d/]|[.,]\d)|(?P<halved>\d{1,6}) and a half\b)"
)
_PARTS = {
    2: "half halves",
    3: "third thirds drittel tiers tercio tercios terço terços terzi трети",
    4: "quarter quarters fourths viertel quarts cuartos quartos quarti четверти",
    5: "fifth fifths fünftel",
    8: "eighths",
    10: "tenth tenths zehntel",
}
_DENOMINATORS = {fold(word): value for value, words in _PARTS.items() for word in words.split()}
_NEXT_WORD = re.compile(r"[- ]([^\W\d_]+)(?!-)\b")
_AND_A_HALF = re.compile(r" and a half\b")
_OF_PARTS = "分之"


@dataclass(frozen=True)
class Share:
    start: int
    end: int
    value: Fraction
    count: int | None = None
    """What it is if it is no fraction: "three quarters" may be nine months."""


def find_fractions(text: str, numerals: Sequence[Numeral]) -> Iterator[Share]:
    """`numerals` are the text's."""
    for match in _IN_DIGITS.finditer(text):
        whole = int(match["whole"] or match["before"] or match["halved"] or 0)
        if sign := match["sign"] or match["alone"]:
            part = Fraction(unicodedata.numeric(sign)).limit_denominator(10)
        else:
            part = Fraction(int(match["above"] or 1), int(match["below"] or 2))
        if part < 1:
            yield Share(*match.span(), whole + part)
    by_start = {numeral.start: numeral for numeral in numerals}
    for numeral in numerals:
        following = _NEXT_WORD.match(text, numeral.end)
        above = text.startswith(_OF_PARTS, numeral.end) and by_start.get(numeral.end + len(_OF_PARTS))
        if half := _AND_A_HALF.match(text, numeral.end):
            yield Share(numeral.start, half.end(), numeral.value + Fraction(1, 2))
        elif above and numeral.value:
            yield Share(numeral.start, above.end, Fraction(above.value, numeral.value))
        elif following and numeral.value < (below := _DENOMINATORS.get(fold(following[1]), 0)):
            is_a_count = following[0].startswith(" quarter")
            # "The first half" and "the third quarter" are no shares.
            if not numeral.is_ordinal:
                value = Fraction(numeral.value, below)
                yield Share(numeral.start, following.end(), value, numeral.value if is_a_count else None)
