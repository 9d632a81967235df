"""Lays a number that is not negative over the placeholders of a format code."""

from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from typing import NamedTuple

_EXACT = Context(prec=1000, rounding=ROUND_HALF_UP)


class Token(NamedTuple):
    kind: str
    text: str


def general(value: float) -> str:
    text = f"{value:.15g}"
    return f"{Decimal(text):f}" if "e" in text and 1e-9 <= abs(value) < 1e20 else text


def shown_digits(value: float, tokens: list[Token]) -> str:
    kinds = [token.kind for token in tokens]
    if "digit" not in kinds or "general" in kinds:
        return "".join(general(value) if kind == "general" else text for kind, text in tokens)
    number = Decimal(f"{value:.15g}").scaleb(2 * kinds.count("%"))
    if "exponent" in kinds:
        return _scientific(number, tokens, kinds.index("exponent"))
    if (
        "/" in kinds
        and (at := kinds.index("/"))
        and kinds[at - 1] == "digit"
        and _count(tokens[at + 1 :][:1])
    ):
        return _fraction(number, tokens, at)
    return _decimal(number, tokens)


def _count(tokens: list[Token]) -> int:
    """How many digits they stand for. A fixed denominator is written in its own."""
    return sum(kind == "digit" or text.isdecimal() for kind, text in tokens)


def _decimal(number: Decimal, tokens: list[Token]) -> str:
    kinds = [token.kind for token in tokens]
    point = kinds.index(".") if "." in kinds else len(kinds)
    places = [index for index, kind in enumerate(kinds) if kind == "digit"]
    whole_places = [index for index in places if index < point]
    is_grouped = bool(whole_places) and "," in kinds[whole_places[0] : whole_places[-1]]
    for last in {*whole_places[-1:], *places[-1:]}:  # Each comma after the digits divides by a thousand.
        while (last := last + 1) < len(kinds) and kinds[last] == ",":
            number = number.scaleb(-3)
    decimals = len(places) - len(whole_places)
    whole, _, part = f"{_EXACT.quantize(number, Decimal(1).scaleb(-decimals)):f}".partition(".")
    return _whole(whole, tokens[:point], is_grouped) + _part(part, tokens[point:])


def _whole(digits: str, tokens: list[Token], is_grouped: bool = False) -> str:
    placeholders = "".join(text for kind, text in tokens if kind == "digit")
    digits = digits.lstrip("0").zfill(len(placeholders.lstrip("#?")))
    left = [
        digit + ("," if is_grouped and after and after % 3 == 0 else "")
        for after, digit in zip(range(len(digits) - 1, -1, -1), digits, strict=True)
    ]
    shown, unfilled = [], len(placeholders)
    for kind, text in reversed(tokens):
        if kind == "digit":
            unfilled -= 1
            taken = left[-1:] if unfilled else left
            shown.append("".join(taken))
            left = left[: len(left) - len(taken)]
        elif kind != ",":
            shown.append(text)
    return "".join(reversed(shown)) + "".join(left)


def _part(digits: str, tokens: list[Token]) -> str:
    placeholders = "".join(text for kind, text in tokens if kind == "digit")
    left = iter(digits.rstrip("0").ljust(len(placeholders.rstrip("#?")), "0"))
    return "".join(next(left, "") if kind == "digit" else text for kind, text in tokens if kind != ",")


def _scientific(number: Decimal, tokens: list[Token], at: int) -> str:
    kinds = [token.kind for token in tokens[:at]]
    point = kinds.index(".") if "." in kinds else at
    step, last_place = max(_count(tokens[:point]), 1), Decimal(1).scaleb(-_count(tokens[point:at]))
    power = number.adjusted() // step * step if number else 0
    if _EXACT.quantize(number.scaleb(-power), last_place) >= 10**step:
        power += step
    letter, sign = tokens[at].text[0], tokens[at].text[1]
    sign = "-" if power < 0 else sign.strip("-")
    exponent = _whole(str(abs(power)), tokens[at + 1 :]) or "0"
    return f"{_decimal(number.scaleb(-power), tokens[:at])}{letter}{sign}{exponent}"


def _fraction(number: Decimal, tokens: list[Token], at: int) -> str:
    start, end = at, at + 1
    while start and tokens[start - 1].kind == "digit":
        start -= 1
    while _count(tokens[end : end + 1]):
        end += 1
    written = "".join(token.text for token in tokens[at + 1 : end])
    fixed = int(written) if written.isdecimal() else 0
    below = fixed or Fraction(number).limit_denominator(10 ** len(written) - 1).denominator
    above = int(_EXACT.to_integral_value(number * below))
    has_whole = any(token.kind == "digit" for token in tokens[:start])
    whole, above = divmod(above, below) if has_whole else (0, above)
    before = _whole(str(whole), tokens[:start], any(token.kind == "," for token in tokens[:start]))
    after = "".join(token.text for token in tokens[end:])
    if has_whole and not above:
        return (before.rstrip(" -") if whole else f"{before.strip(' -0')}0") + after
    return f"{before}{above}/{below}{after}"
