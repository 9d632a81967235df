"""Cuts a page into columns, in reading order.

A gutter is white space that runs down between lines. The gap between a table's columns is one too, so a
page is cut only where the text on both sides flows by itself.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

from rushlight_rag.read.pages.gutters import (
    NARROWEST_COLUMN,
    Item,
    crossings,
    flat,
    gutters_of,
    parts_of,
    sides_of,
    strips_of,
)
from rushlight_rag.read.pages.phrases import Line, Phrase, bounds, lines_of
from rushlight_rag.read.pages.spelling import reads_right_to_left
from rushlight_rag.read.pages.wrapping import ends_sentence, is_full, is_wordy

_MOST_GUTTERS_TRIED = 12
_DEEPEST = 12
_INDEX_ENTRY = re.compile(r"[,…] ?\d+$")


def columns_of(items: Sequence[Item], depth: int = 0) -> Iterator[list[Item]]:
    """Each has no columns of its own, and is in order from top to bottom."""
    strips = strips_of(items)
    sizes = [item.size for item in items if isinstance(item, Phrase)]
    em = median(sizes) if sizes else 10
    gutters = gutters_of(strips, em) if depth < _DEEPEST else []
    gutters.sort(key=lambda g: strips[g.start][0].top - strips[g.end - 1][-1].bottom)
    for whole in gutters[:_MOST_GUTTERS_TRIED]:
        for gutter in parts_of(whole, strips, em):
            left, right = sides_of(gutter, strips)
            if left and right and _are_columns(left, right, em):
                text = "".join(item.text for item in left[:9] + right[:9] if isinstance(item, Phrase))
                sides = (right, left) if reads_right_to_left(text) else (left, right)
                for part in (flat(strips[: gutter.start]), *sides, flat(strips[gutter.end :])):
                    yield from columns_of(part, depth + 1)
                return
    if strips:
        yield flat(strips)


def _are_columns(left: Sequence[Item], right: Sequence[Item], em: float) -> bool:
    sides = [lines_of(item for item in side if isinstance(item, Phrase)) for side in (left, right)]
    if not all(sides):
        return True  # One side is all tables.
    widths = [max(i.right for i in side) - min(i.left for i in side) for side in (left, right)]
    if min(widths) < NARROWEST_COLUMN * em:
        return False
    near = [[line[-1] for line in sides[0]], [line[0] for line in sides[1]]]
    flows = [_flows(lines) for lines in near]
    fewer, more = sorted(near, key=len)
    bases = {round(line.base / em * 4) + step for line in more for step in (-1, 0, 1)}
    aligned = sum(round(line.base / em * 4) in bases for line in fewer) > 0.75 * len(fewer)
    if crossings(left, right) != 1:
        if all(flows):
            return not _are_rows(*near)
        return (any(flows) and not aligned and len(fewer) > 5) or all(map(_is_index, near))
    if all(flows) or not aligned or all(map(_is_index, near)):
        return True
    if any(flows):
        return len(fewer) > 1 and min(widths) > 0.4 * max(widths)
    is_plain = all(sum(len(line) > 1 for line in side) < len(side) / 2 for side in sides)
    return is_plain and len(fewer) > 9 and min(widths) > 12 * em


def _flows(lines: Line) -> bool:
    """Whether sentences run from line to line."""
    if len(lines) < 2:
        return False
    column = bounds(lines)
    wraps = [
        (line.text, following.text)
        for line, following in pairwise(lines)
        if line.right - line.left > NARROWEST_COLUMN * line.size
        and following.base - line.base < 2.5 * line.size
        and is_full(line, following, column)
        and is_wordy(line.text)
    ]
    # A name or a figure may open a line too. Cells that are no sentences have no full stop.
    has_stop = lines[-1].text.endswith(".")
    broken = sum(
        not ends_sentence(a)
        and ((b[:1].isalpha() and not b[0].isupper()) or (has_stop and a.rpartition(" ")[2].islower()))
        for a, b in wraps
    )
    return len(wraps) >= 0.35 * (len(lines) - 1) and broken >= max(1, 0.2 * (len(lines) - 1))


def _are_rows(left: Line, right: Line) -> bool:
    """Whether the paragraphs on both sides keep beginning together, as cells do."""
    starts = []
    for lines in (left, right):
        column, leading = bounds(lines), min(b.base - a.base for a, b in pairwise(lines))
        starts.append(
            [
                b
                for a, b in pairwise(lines)
                if b.base - a.base > 1.25 * leading or (b.text[:1].isupper() and not is_full(a, b, column))
            ]
        )
    together = sum(any(abs(a.base - b.base) < 0.3 * a.size for b in starts[1]) for a in starts[0])
    return together > 1 and together > 0.7 * max(map(len, starts))


def _is_index(lines: Line) -> bool:
    return (
        len(lines) > 5 and sum(_INDEX_ENTRY.search(line.text) is not None for line in lines) > len(lines) / 2
    )
