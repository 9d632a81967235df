"""A page as words and ruled lines. X grows along the text, and y down the lines."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from rushlight_rag.layout import Box


@dataclass(slots=True)
class Word:
    """Characters of one size on one baseline, with no gap. Right-to-left ones are in the order shown."""

    text: str
    left: float
    right: float
    base: float
    size: float
    spaced: bool = True
    """Whether a space is known to come before it. A gap is a space too."""
    bold: bool = False
    mono: bool = False
    ocr: bool = False
    detached: bool = False
    """It was placed by itself, with no space drawn before it, as a cell's text is."""
    filled_in: bool = False
    """A form's value."""


class Rect(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float


class Rule(NamedTuple):
    """A line at `at` on one axis, from `start` to `end` on the other."""

    at: float
    start: float
    end: float


Matrix = tuple[float, float, float, float, float, float]


@dataclass(slots=True)
class Frame:
    """The words of a page that run in one direction, in the order in which they were drawn."""

    words: list[Word]
    to_shares: Matrix
    """From this frame to shares of the page as it is shown."""
    top: float
    bottom: float
    across: list[Rule] = field(default_factory=list)
    down: list[Rule] = field(default_factory=list)

    def box(self, rect: Rect) -> Box:
        a, b, c, d, e, f = self.to_shares
        left, top, right, bottom = rect
        x, y, wide, tall = (left + right) / 2, (top + bottom) / 2, (right - left) / 2, (bottom - top) / 2
        x, y = a * x + c * y + e, b * x + d * y + f
        wide, tall = abs(a * wide) + abs(c * tall), abs(b * wide) + abs(d * tall)
        return _share(x - wide), _share(y - tall), _share(x + wide), _share(y + tall)


@dataclass(slots=True)
class Page:
    number: int
    frames: list[Frame]
    """The one with most of the text comes first."""
    comments: list[tuple[str, Box]] = field(default_factory=list)


def combined(frames: Iterable[Frame]) -> list[Frame]:
    """The fullest first. Those that run the same way become one, as a scan and what was typed on it do."""
    kept: list[Frame] = []
    for frame in sorted(frames, key=lambda frame: -sum(len(word.text) for word in frame.words)):
        for fuller in kept:
            a, b, c, d, e, f = _between(frame, fuller)
            if a > 0 and abs(b) < 0.1 * a:
                for word in frame.words:
                    left, base = a * word.left + c * word.base + e, b * word.left + d * word.base + f
                    fuller.words.append(
                        replace(word, left=left, right=left + word.right - word.left, base=base)
                    )
                break
        else:
            kept += [frame] if frame.words else []
    return kept


def _between(source: Frame, target: Frame) -> Matrix:
    a, b, c, d, e, f = source.to_shares
    p, q, r, s, t, u = target.to_shares

    def back(x: float, y: float) -> tuple[float, float]:
        return (s * x - r * y) / (p * s - q * r), (p * y - q * x) / (p * s - q * r)

    return (*back(a, b), *back(c, d), *back(e - t, f - u))


def _share(value: float) -> float:
    return 0.0 if value < 0 else 1.0 if value > 1 else round(value, 4)
