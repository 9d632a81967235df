"""Groups words into phrases, which no wide gap divides, and phrases into lines."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from operator import attrgetter

from rushlight_rag.read.pages.model import Rect, Word
from rushlight_rag.read.pages.spelling import LONGEST_FULL_SIZE_POWER, spell

WIDE_GAP = 0.75
"""In ems: more than a typewriter's space, and less than the narrowest usual gutter."""
BULLET = re.compile(r"[•◦▪▫●○■□‣⁃∙·►▸▶➢➤✓✔❖◆◇–—*-]")
MARKER = re.compile(rf"{BULLET.pattern}|\(?(?:\d{{1,3}}|[a-zA-Z]|[ivxIVX]{{1,5}})[.)]|\[\d{{1,3}}\]")
YEAR = re.compile(r"(?:19|20)\d\d(?:[/–-]\d+)?")
_RIGHT, _SIZE = attrgetter("right"), attrgetter("size")
_FIGURE = re.compile(r"\W{0,3}(?:[A-Z]{3} ?)?\d[\d\s.,:/'’-]*\W{0,3}(?:[A-Z]{2,3})?")


class Phrase:
    """Words on one line, from left to right."""

    __slots__ = ("_text", "base", "bottom", "left", "order", "rect", "right", "size", "top", "words")

    def __init__(self, words: list[Word], order: int = 0) -> None:
        self.words = words
        self.order = order
        self.left, self.right = words[0].left, max(map(_RIGHT, words))
        main = _main_word(words)
        self.base, self.size = main.base, main.size
        # Without ascenders and descenders, so that close lines do not touch.
        self.top, self.bottom = main.base - 0.65 * main.size, main.base + 0.05 * main.size
        self.rect = Rect(self.left, main.base - 0.9 * main.size, self.right, main.base + 0.25 * main.size)
        self._text: str | None = None

    @property
    def text(self) -> str:
        if self._text is None:
            self._text = spell(self.words, self.base, self.size)
        return self._text

    @property
    def bold(self) -> bool:
        return all(word.bold or not word.text[0].isalnum() for word in self.words) and self.words[-1].bold


Line = list[Phrase]


def _main_word(words: Sequence[Word]) -> Word:
    """The size of most of the text, unless that is a superscript's."""
    if len(set(map(_SIZE, words))) == 1 and words[0].base == (middle := words[len(words) // 2]).base:
        return middle
    longest = max(words, key=lambda word: word.right - word.left)
    raised_from = (
        w for w in words if w.size > 1.1 * longest.size and 0.1 < abs(w.base - longest.base) / w.size < 0.6
    )
    return next(raised_from, longest)


def phrases_of(words: Iterable[Word]) -> list[Phrase]:
    phrases: list[Phrase] = []
    run: list[Word] = []
    for word in words:
        if run:
            last = run[-1]
            # Nearly every word passes the first test, which is the cheap one.
            is_next = word.base == last.base and 0 <= word.left - last.right < WIDE_GAP * word.size
            if not is_next and not _follows(run, word):
                phrases.append(Phrase(run, len(phrases)))
                run = []
        run.append(word)
    return [*phrases, Phrase(run, len(phrases))] if run else phrases


def _follows(run: list[Word], word: Word) -> bool:
    last = run[-1]
    size = max(last.size, word.size)
    is_bullet = len(run) == 1 and BULLET.fullmatch(last.text) and last.text not in "-–—"
    is_near = -0.6 < (word.left - last.right) / size < (3 if is_bullet else WIDE_GAP)
    most_rise = 0.3 * size if last.size == word.size else min(0.6 * size, 0.9 * min(last.size, word.size))
    is_short = min(len(word.text), len(last.text)) <= LONGEST_FULL_SIZE_POWER
    if is_short and abs(word.left - last.right) < 0.1 * size:
        most_rise = max(most_rise, 0.55 * min(last.size, word.size))
    return is_near and abs(word.base - last.base) < most_rise


def lines_of(phrases: Iterable[Phrase]) -> list[Line]:
    """From top to bottom. Phrases that nearly touch become one."""
    lines: list[Line] = []
    anchor: Phrase | None = None
    for phrase in sorted(phrases, key=attrgetter("base")):
        if anchor and phrase.base - anchor.base < _most_rise(anchor, phrase):
            lines[-1].append(phrase)
            if phrase.size > 1.1 * anchor.size:
                anchor = phrase
        else:
            lines.append([anchor := phrase])
    return [line if len(line) == 1 else _closed_up(line) for line in lines]


def _most_rise(upper: Phrase, lower: Phrase) -> float:
    small, large = sorted((upper.size, lower.size))
    return 0.4 * large if small > 0.9 * large else min(0.55 * large, 0.85 * small)


def _closed_up(line: Line) -> Line:
    line.sort(key=attrgetter("left"))
    runs, right = [[line[0]]], line[0].right
    for phrase in line[1:]:
        if phrase.left - right >= WIDE_GAP * max(phrase.size, runs[-1][-1].size):
            runs.append([])
        runs[-1].append(phrase)
        right = max(right, phrase.right)
    return [joined(run) for run in runs]


def joined(line: Sequence[Phrase]) -> Phrase:
    if len(line) == 1:
        return line[0]
    words = sorted((word for phrase in line for word in phrase.words), key=attrgetter("left"))
    once = [words[0], *(word for last, word in pairwise(words) if not _is_drawn_again(last, word))]
    return Phrase(once, min(phrase.order for phrase in line))


def _is_drawn_again(last: Word, word: Word) -> bool:
    """As a shadow is, or bold type where the font has none."""
    slack = min(0.15 * word.size, (word.right - word.left) / 2)
    return word.text == last.text and word.left - last.left < slack and abs(word.base - last.base) < slack


def bounds(phrases: Iterable[Phrase]) -> Rect:
    lefts, tops, rights, bottoms = zip(*(phrase.rect for phrase in phrases), strict=True)
    return Rect(min(lefts), min(tops), max(rights), max(bottoms))


def is_figure(text: str) -> bool:
    return len(text) < 32 and _FIGURE.fullmatch(text) is not None
