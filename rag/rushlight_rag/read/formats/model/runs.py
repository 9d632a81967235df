"""Joins runs of formatted text into what they show."""

import re
from itertools import groupby
from typing import NamedTuple

from rushlight_rag.read.formats.lines import tidy_lines
from rushlight_rag.read.formats.model.symbols import as_drawn

RAISED, LOWERED = "^", "_"
SCRIPTS = {"superscript": RAISED, "subscript": LOWERED}
APART = "\uffff"
"""Becomes a space only where two terms would otherwise fuse, as 2 and 1/2 would."""

_FUSED = re.compile(rf"(?<=[\w)]){APART}+(?=[\w(√∑∏∫])")
_ONE_TERM = re.compile(r"[-−+±]?(?:\d+(?:[.,]\d+)*|[^\W\d]+|.)[-−+]?|\([^()]*\)")
_ORDINAL = re.compile(r"(?:st|nd|rd|th|e|er|re|ère|ème|nde?)\b", re.IGNORECASE)
_EXPONENT = re.compile(r"[-−–‐‑+±(]{0,2} ?\w|[-−+]$")
_LONGEST_SCRIPT = 24  # More is small print.
_TYPED_FRACTION = re.compile(rf"\^(\d+){APART}([/⁄])_(\d+)")


class Look(NamedTuple):
    """The formatting that changes what text says."""

    hidden: bool = False
    struck: bool = False
    script: str = ""
    font: str = ""

    @property
    def is_current(self) -> bool:
        return not (self.hidden or self.struck)


PLAIN = Look()


def shifted(look: Look, half_points: int) -> Look:
    """Text that was moved off the line by hand. Less than this only nudges it into place."""
    return look if abs(half_points) < 6 else look._replace(script=RAISED if half_points > 0 else LOWERED)


class Runs:
    def __init__(self) -> None:
        self._pieces: list[tuple[str, str]] = []
        self.left_some_out = self.has_text = False

    def add(self, text: str, look: Look = PLAIN) -> None:
        if look.hidden or look.struck:
            self.left_some_out = True
        elif text:
            self.has_text = self.has_text or not text.isspace()
            self._pieces.append((look.script, as_drawn(text, look.font) if look.font else text))

    def take(self) -> str:
        """The text so far, which is then forgotten."""
        pieces, self._pieces = self._pieces, []
        self.left_some_out = self.has_text = False
        parts: list[str] = []
        for script, group in groupby(pieces, lambda piece: piece[0]):
            text = "".join(piece[1] for piece in group)
            before = parts[-1][-1] if parts else ""
            if script:
                text = _off_the_line(before, script, text)
            elif before.isdigit() and text[0].isdigit():  # The logarithm of 8 to base 2 is not log28.
                text = APART + text
            parts.append(text)
        text = "".join(parts)
        if APART in text:
            text = _FUSED.sub(" ", _TYPED_FRACTION.sub(rf"{APART}\1/\3", text))
        return tidy_lines(text)


def scripted(script: str, text: str) -> str:
    """`^6`, `^(n+1)` or `_i`."""
    text = text.strip(f"{APART} ")
    return text and f"{script}{text if _ONE_TERM.fullmatch(text) else f'({text})'}{APART}"


def _off_the_line(before: str, script: str, text: str) -> str:
    """Ten to the sixth must not read as 106. But 1st, CO2 and [3] are searched for as they are typed."""
    core = text.partition("[")[0].strip()
    if (
        len(core) > _LONGEST_SCRIPT
        or not _EXPONENT.match(core)
        or (before.isdigit() and _ORDINAL.fullmatch(core))
    ):
        return text
    if script == LOWERED and core.isdigit() and (before.isalpha() or before == ")"):
        return text
    if not before.strip() and not core.isdigit():
        return text
    return text.replace(core, scripted(script, core), 1)
