"""Finds struck-out letters, and closes the holes that they leave."""

import numpy as np

from rushlight_rag.read.formats.pdf.native import Flags, Floats
from rushlight_rag.read.pages.model import Rule, Word
from rushlight_rag.read.pages.phrases import WIDE_GAP

_MOST_STRIKES = 2000


def struck_by(left: Floats, right: Floats, base: Floats, size: Floats, rules: list[Rule]) -> Flags:
    """A line through the middle of letters that ends where they do. A chart's or a table's runs on."""
    struck = np.zeros(len(left), bool)
    middle = (left + right) / 2
    for at, start, end in rules[:_MOST_STRIKES]:
        rise = base - at
        hit = (rise > 0.16 * size) & (rise < 0.46 * size) & (start < middle) & (middle < end)
        if hit.any():
            slack = 0.8 * size[hit].max()
            is_filled = (right[hit] - left[hit]).sum() > 0.5 * (end - start - slack)
            if is_filled and start > left[hit].min() - slack and end < right[hit].max() + slack:
                struck |= hit
    return struck


def close_holes(words: list[Word], left: Floats, right: Floats, base: Floats) -> None:
    """Stretches each word over the struck letters after it. A hole would read as a gap between cells."""
    for word, after in zip(words, [*words[1:], None], strict=True):
        slack, limit = 0.2 * word.size, np.inf
        if after and after.left > word.left and abs(after.base - word.base) < 0.5 * word.size:
            limit = after.left - slack  # Which leaves a space.
        own = (abs(base - word.base) < 0.5 * word.size) & (left > word.right - slack) & (left < limit)
        for start, end in sorted(zip(left[own].tolist(), right[own].tolist(), strict=True)):
            if start - word.right >= WIDE_GAP * word.size:
                break
            word.right = max(word.right, min(end, limit))
