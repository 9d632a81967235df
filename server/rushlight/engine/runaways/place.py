"""Where a JSON text has got to: what is open, and the number being written. Pure."""

from typing import NamedTuple

QUOTE = b'"'
_MOST_DIGITS = 18  # before the point, which fits an int64, and after it
_LARGEST_EXPONENT = 290  # With those digits, that fits a double.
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


def is_sane(number: str) -> bool:
    mantissa, _, exponent = number.lower().partition("e")
    power = exponent.lstrip("+-")
    is_short = max(map(len, mantissa.split("."))) <= _MOST_DIGITS and len(power) <= 3
    return is_short and int(power or 0) <= _LARGEST_EXPONENT


def each_byte(text: bytes) -> list[bytes]:
    return [text[at : at + 1] for at in range(len(text))]
