"""Where a JSON text has got to: what is open, and the number being written. Pure."""

import math
from collections.abc import Callable
from typing import NamedTuple

QUOTE = b'"'
_LARGEST_INTEGER = 2**63 - 1
_MOST_WHOLE_DIGITS = 32  # of any other number: the Sun's mass in kilograms has 31
_MOST_DECIMALS = 24
_CLOSER_OF = {b'"': QUOTE, b"[": b"]", b"{": b"}"}
_IN_A_NUMBER = b"0123456789.eE+-"


class Opened(NamedTuple):
    closer: bytes
    at: int


class Place(NamedTuple):
    at: int = 0  # bytes so far
    opened: tuple[Opened, ...] = ()  # the innermost last
    is_escaped: bool = False
    number: bytes = b""

    @property
    def in_string(self) -> bool:
        return bool(self.opened) and self.opened[-1].closer == QUOTE

    def after(self, byte: bytes) -> "Place":
        at, opened = self.at + 1, self.opened
        if self.is_escaped:
            return Place(at, opened)
        if opened and byte == opened[-1].closer:
            return Place(at, opened[:-1])
        if self.in_string:
            return Place(at, opened, is_escaped=byte == b"\\")
        if byte in _CLOSER_OF:
            return Place(at, (*opened, Opened(_CLOSER_OF[byte], self.at)))
        is_numeric = byte.isdigit() or (self.number and byte in _IN_A_NUMBER)
        return Place(at, opened, number=self.number + byte if is_numeric else b"")


def is_sane(number: str, may_be_fraction: Callable[[], bool]) -> bool:
    """Whether a typed client could read it, as an int64 or a double. It has no sign, and ends in a digit."""
    mantissa, _, exponent = number.lower().partition("e")
    whole, _, decimals = mantissa.partition(".")
    if len(whole) > _MOST_WHOLE_DIGITS or len(decimals) > _MOST_DECIMALS or len(exponent.lstrip("+-")) > 3:
        return False
    if number.isdigit():
        return int(number) <= _LARGEST_INTEGER or may_be_fraction()
    try:
        return math.isfinite(float(number))
    except ValueError:  # A version or a date, in a string that is not quoted as JSON's are.
        return True


def each_byte(text: bytes) -> list[bytes]:
    return [text[at : at + 1] for at in range(len(text))]
