"""Finds a cycle at the end of a growing text. Pure."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from string import digits

from rushlight.engine.messages import Asked
from rushlight.engine.runaways.allowance import NUMBER, Allowance, words_of

_ANCHOR_CHARACTERS = 24
_LONGEST_UNIT_CHARACTERS = 4000
# "12. ", "**Step 12:**", "[Verse 12]" or "| 12 |", where a line starts
_COUNTER = re.compile(r"^([^\w\n]{0,8}(?:[^\W\d]+ )?)\d{1,4}(?=[.:)\]*]| *\||$)", re.MULTILINE)
_DIGITS = re.compile(r"\d+")
_BETWEEN_PIECES = re.compile(r"\n+|(?<=[^\W\d][.!?]) +")  # lines and sentences
_SHUFFLED_PIECES = 60
_MOST_DIFFERENT_PIECES = 8


@dataclass(frozen=True)
class Cycle:
    unit: str
    repeats: int  # at least


class CycleWatch:
    def __init__(self, asked: Asked) -> None:
        self._allowance = Allowance(asked)
        self._text = ""
        self._next_look = 0

    def feed(self, text: str, *, in_data: bool = False) -> Cycle | None:
        """`in_data` says that this is JSON's own structure, and neither prose nor a long string."""
        self._text += text
        if len(self._text) < self._next_look:
            return None
        # A look reads the whole text, so looks grow rarer as that grows longer.
        self._next_look = len(self._text) + max(32, len(self._text) // 64)
        written = self._text[:-4] + self._text[-4:].rstrip(digits)  # A counter may be half written.
        return (
            self._find(written, _without_counters, _fewest_alike)
            or self._find(
                written, _without_numbers, self._fewest_records if in_data else _fewest_but_for_numbers
            )
            or self._find_shuffle(written)
        )

    def _fewest_records(self, unit: str) -> int:
        return max(32, 600 // len(unit), self._allowance.series)

    def _find_shuffle(self, text: str) -> Cycle | None:
        """Sampling can draw the same few lines for ever, in no fixed order."""
        *pieces, _unfinished = _BETWEEN_PIECES.split(_without_counters(text))
        last = pieces[-_SHUFFLED_PIECES:]
        few = set(last)
        if len(last) < _SHUFFLED_PIECES or len(few) > _MOST_DIFFERENT_PIECES or not all(map(_is_prose, few)):
            return None
        if any(last[period:] == last[:-period] for period in range(1, _SHUFFLED_PIECES // 2)):
            return None  # A true cycle has limits of its own.
        repeats = max(len(last), sum(self._allowance.repeats(piece, _without_counters) for piece in few))
        is_cycle = len(pieces) >= repeats and few.issuperset(pieces[-repeats:])
        return Cycle(min(few, key=len), repeats) if is_cycle else None

    def _find(self, text: str, plain: Callable[[str], str], fewest: Callable[[str], int]) -> Cycle | None:
        text = plain(text)
        if unit := _repeated_end(text, fewest):
            repeats = max(fewest(unit), self._allowance.repeats(unit, plain))
            if _ends_in(text, unit, repeats):
                return Cycle(unit, repeats)
        return None


def _without_counters(text: str) -> str:
    return _COUNTER.sub(rf"\1{NUMBER}", text.replace("\\n", "\n"))  # A JSON string has lines too.


def _without_numbers(text: str) -> str:
    return _DIGITS.sub(NUMBER, text)


def _is_prose(piece: str) -> bool:
    """Or a table's row. Labels, drawings and indented code are made of a few lines by nature."""
    return len(piece) >= 16 and not piece[0].isspace() and len(words_of(piece)) >= 2


def _fewest_alike(unit: str) -> int:
    """A refrain comes a few times, a rule of dashes fills a line, and an empty grid has many rows."""
    is_row = 1 <= unit.count("\n") <= 2 and not unit.isspace() and ("|" in unit or not words_of(unit))
    return max(4 + 400 // len(unit), min(40, 2400 // len(unit)) if is_row else 0)


def _fewest_but_for_numbers(unit: str) -> int:
    """Any table of figures repeats in this way, so only a very long run counts."""
    rows = unit.count("\n") if "|" in unit else 0
    if len(words_of(unit)) >= (2 if rows else 4):
        return max(120 // (rows or 1), 8)
    return max(400, 2400 // len(unit))


def _repeated_end(text: str, fewest: Callable[[str], int]) -> str:
    """A unit that the text ends in as often as `fewest` asks, or nothing."""
    anchor = text[-_ANCHOR_CHARACTERS:]
    start, end = max(len(text) - len(anchor) - _LONGEST_UNIT_CHARACTERS, 0), len(text) - 1
    while anchor and (at := text.rfind(anchor, start, end)) >= 0:
        end = at + len(anchor) - 1
        unit = text[end + 1 :]
        # Three rows of a table are no passage of their own, with a passage's lower limit.
        is_whole = _ends_in(text, unit, 4) and (unit * 2).find(unit, 1) == len(unit)
        if is_whole and _ends_in(text, unit, fewest(unit)):
            return unit
    return ""


def _ends_in(text: str, unit: str, repeats: int) -> bool:
    return len(unit) * repeats <= len(text) and text.endswith(unit * repeats)
