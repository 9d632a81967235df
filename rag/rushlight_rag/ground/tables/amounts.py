"""Figures as people write them: with either decimal mark, a currency or a unit, and brackets for a loss."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal, localcontext

from rushlight_rag.ground.numbers.digits import PLAIN_SPACES, marks_of, value_of
from rushlight_rag.ground.numbers.measures import sign_of
from rushlight_rag.ground.numbers.numerals import SCALE_WORDS, power_of

_CODES = "EUR USD GBP CHF JPY CNY RMB CAD AUD NZD SEK NOK DKK PLN CZK HUF INR BRL MXN ZAR RUB KRW TRY SGD HKD"
_SIGNS = "$€£¥₹₽₩₺₪"
_CURRENCY = rf"[A-Z]{{0,2}}[{_SIGNS}]|{_CODES.replace(' ', '|')}|kr\.?|Fr\.|Rs\.?|zł|Kč|руб\.?|[元円]"
_AMOUNT = re.compile(
    rf"(?P<minus>[-−–(])?\+? ?(?P<before>{_CURRENCY})? ?(?P<late_minus>[-−–(])? ?"
    r"(?P<digits>\d(?:[\d.,'’ ]{0,30}\d)?|[.,]\d{1,12})(?:[eE](?P<power>[-+]?\d{1,2}))?(?:[.,][-–])?\)?"
    rf"(?: ?(?P<scale>(?i:{'|'.join(SCALE_WORDS)}))(?![^\W\d])\.?)?"
    r"(?: ?(?P<after>[^\s\d()*\[†-]{1,12}))?\)?(?P<last_minus>-)?(?: ?(?:[*†]+|\[\w{1,3}\]))?"
)
_IS_CURRENCY = re.compile(_CURRENCY)
_HAS_A_POINT = re.compile("[$£¥₹]")
_PLAIN = PLAIN_SPACES | {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # With full-width forms.
_GROUPING = re.compile(r"\d([.,'’ ])\d{3}(?!\d)")


@dataclass(frozen=True, slots=True)
class Amount:
    value: Decimal
    unit: str = ""


@dataclass(frozen=True)
class Notation:
    """How one column writes its figures."""

    mark: str = "."
    grouping: str = ""
    sign_leads: bool = True
    doubtful: str = ""
    """A cell that could as well be read by the other mark."""

    def read(self, cell: str) -> Amount | None:
        if not (found := _match(cell)) or not (marks := marks_of(found["digits"])):
            return None
        mark = self.mark if self.mark in marks else marks[0]
        value = value_of(found["digits"], mark)
        power, unit = int(found["power"] or 0), found["after"] or ""
        power += power_of(found["scale"]) if found["scale"] else 0
        if unit.lower() in ("cr", "dr"):  # Which of them is the minus depends on whose books they are.
            return None
        if found["before"]:
            power += power_of(unit, of_money=True) if unit else 0
        elif unit == "M" and found.end("digits") == found.start("after"):
            power, unit = power + 6, ""
        is_negative = found["minus"] or found["late_minus"] or found["last_minus"]
        return Amount((-value if is_negative else value).scaleb(power), unit_of(found["before"] or unit))

    def write(self, value: Decimal, unit: str = "", places: int | None = None) -> str:
        if places is not None:
            with localcontext(prec=200):
                value = value.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP)
        digits = f"{abs(value):,f}".translate({ord(","): self.grouping, ord("."): self.mark})
        sign = "-" if value < 0 else ""
        if is_currency(unit) and self.sign_leads:
            return f"{sign}{unit}{' ' * unit[-1].isalpha()}{digits}"
        return f"{sign}{digits}{' ' * (unit not in ('', '%'))}{unit}"


def is_amount(cell: str) -> bool:
    return bool((found := _match(cell)) and marks_of(found["digits"]))


def is_currency(unit: str) -> bool:
    return bool(_IS_CURRENCY.fullmatch(unit))


def unit_of(word: str) -> str:
    return sign_of(word) or word


def proven_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark, if any cell can be read in only one way."""
    readings = (marks_of(found["digits"]) for cell in cells if (found := _match(cell)))
    votes = Counter(marks for marks in readings if len(marks) == 1)
    return votes.most_common(1)[0][0] if votes else None


def notation_of(cells: Iterable[str], mark_nearby: str | None) -> Notation:
    """`mark_nearby` is what the other columns prove."""
    cells = [cell for cell in cells if is_amount(cell)]
    found = [each for cell in cells if (each := _match(cell))]
    mark, doubtful = proven_mark(cells) or mark_nearby, ""
    if mark is None and (dotted := [each for each in found if "." in each["digits"]]):
        # Money has no three decimals, and measurements seldom stand among whole numbers.
        is_money = is_currency(unit_of(dotted[0]["before"] or dotted[0]["after"] or ""))
        mark, doubtful = "," if is_money or len(dotted) < len(found) else ".", dotted[0].string
    elif mark is None:  # A file with semicolons may mean 1,250 as a fraction, but not in dollars or pounds.
        commas = (each for each in found if "," in each["digits"] and not _HAS_A_POINT.search(each.string))
        doubtful = next((each.string for each in commas), "")
    mark = mark or "."
    groupings = (group for each in found for group in _GROUPING.findall(each["digits"]) if group != mark)
    return Notation(mark, next(groupings, ""), any(each["before"] for each in found), doubtful)


def _match(cell: str) -> re.Match[str] | None:
    return _AMOUNT.fullmatch(cell.translate(_PLAIN))
