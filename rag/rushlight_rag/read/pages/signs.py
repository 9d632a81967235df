"""Reads the signs that are drawn as lines: a fraction's bar, TeX's underscore, and a form's blank."""

import re
from collections.abc import Sequence

import numpy as np

from rushlight_rag.read.pages.model import Rule, Word
from rushlight_rag.read.pages.phrases import Phrase

_LONGEST_BAR = 220
_LONGEST_UNDERSCORE = 14
_MOST_BARS = 200
_AFTER_A_BLANK = re.compile(r"_{3,}([^_]+)$")


def with_blanks_filled(words: list[Word]) -> list[Word]:
    """What is printed right after a blank, such as a comma or a unit, follows the value typed on it."""
    values = [word for word in words if word.filled_in]
    for word in words if values else ():
        if after := _AFTER_A_BLANK.search(word.text):
            for value in values:
                if (
                    word.left <= value.left + value.size < word.right
                    and abs(value.base - word.base) < word.size
                ):
                    value.text += f" {after[1]}" if after[1][0].isalnum() else after[1]
                    word.text = word.text[: after.start(1)]
                    break
    return words


def with_underscores(words: list[Word], rules: Sequence[Rule]) -> list[Word]:
    dashes = [rule for rule in rules if rule.end - rule.start < _LONGEST_UNDERSCORE]
    if not words or not 0 < len(dashes) <= _MOST_BARS:
        return words
    left, right, base, size = np.array([(w.left, w.right, w.base, w.size) for w in words]).T
    for at, start, end in dashes:
        level = (abs(base - at) < 0.12 * size) & (end - start < 0.8 * size)
        before, after = (
            np.flatnonzero(level & (abs(gap) < 0.25 * size)) for gap in (start - right, left - end)
        )
        if len(before) and len(after):
            first, second = words[before[0]], words[after[0]]
            first.text, first.right, second.spaced = f"{first.text}_", second.left, False
    return words


def with_fractions(words: list[Word], rules: Sequence[Rule]) -> list[Word]:
    """Line by line, a stacked fraction's halves would land in different sentences."""
    bars = [rule for rule in rules if rule.end - rule.start < _LONGEST_BAR]
    if not words or not 0 < len(bars) <= _MOST_BARS:
        return words
    left, right, base, size = np.array([(w.left, w.right, w.base, w.size) for w in words]).T
    unused = np.ones(len(words), bool)
    fractions: dict[int, Word] = {}
    for bar in sorted(bars, key=lambda bar: bar.end - bar.start):
        drop = (base - bar.at) / size
        across = unused & (right > bar.start) & (left < bar.end)
        over, under = across & (drop > -1.1) & (drop < 0), across & (drop > 0.5) & (drop < 1.4)
        if not over.any() or not under.any():
            continue
        em = size[over | under].max()
        slack = [(left[half].min() - bar.start, bar.end - right[half].max()) for half in (over, under)]
        if (
            min(map(min, slack)) < -0.25 * em
            or min(map(sum, slack)) > em
            or any(abs(a - b) > 0.4 * em for a, b in slack)
        ):
            continue
        # An underlined word or a sum has neighbours on its own baseline, and none on the bar's.
        distance = np.maximum(left - bar.end, bar.start - right)
        beside = ~across & (drop > 0.05) & (drop < 0.5) & (distance < 1.5 * em)
        in_line = ~across & (
            (abs(base - base[over].max()) < 0.1 * em) | (abs(base - base[under].max()) < 0.1 * em)
        )
        if not beside.any() and (in_line.any() or (across & ~over & ~under & (abs(drop) < 2)).any()):
            continue
        text = "/".join(_half([words[i] for i in half.nonzero()[0]]) for half in (over, under))
        line = words[int(beside.argmax())] if beside.any() else Word("", 0, 0, bar.at + 0.3 * em, float(em))
        fractions[int((over | under).argmax())] = Word(text, bar.start, bar.end, line.base, line.size)
        unused &= ~(over | under)
    return [fractions.get(i, word) for i, word in enumerate(words) if unused[i] or i in fractions]


def _half(words: list[Word]) -> str:
    text = Phrase(sorted(words, key=lambda word: word.left)).text
    return f"({text})" if any(sign in text[1:] for sign in " +-−/") else text
