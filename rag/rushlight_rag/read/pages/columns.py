"""Cuts a page into columns, in reading order.

A gutter is white space that runs down between lines. The gap between a table's columns is one too, so a
page is cut only where the text on both sides flows by itself.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import median

from rushlight_rag.read.pages.phrases import WIDE_GAP, Line, Phrase, bounds, lines_of
from rushlight_rag.read.pages.rows import Sheet
from rushlight_rag.read.pages.spelling import reads_right_to_left
from rushlight_rag.read.pages.wrapping import ends_sentence, is_full, is_wordy

Item = Phrase | Sheet
Strip = list[Item]
"""Items that no horizontal cut can part."""

_NARROWEST_COLUMN = 7
_MOST_GUTTERS_TRIED = 12
_DEEPEST = 12
_INDEX_ENTRY = re.compile(r"[,…] ?\d+$")


@dataclass(slots=True)
class _Gutter:
    left: float
    right: float
    start: int
    end: int
    """The strips that it runs through."""


def columns_of(items: Sequence[Item], depth: int = 0) -> Iterator[list[Item]]:
    """Each has no columns of its own, and is in order from top to bottom."""
    strips = _strips(items)
    sizes = [item.size for item in items if isinstance(item, Phrase)]
    em = median(sizes) if sizes else 10
    gutters = _gutters(strips, em) if depth < _DEEPEST else []
    gutters.sort(key=lambda g: strips[g.start][0].top - strips[g.end - 1][-1].bottom)
    for whole in gutters[:_MOST_GUTTERS_TRIED]:
        for gutter in _parts(whole, strips, em):
            left, right = _sides(gutter, strips)
            if left and right and _are_columns(left, right, em):
                text = "".join(item.text for item in left[:9] + right[:9] if isinstance(item, Phrase))
                sides = (right, left) if reads_right_to_left(text) else (left, right)
                for part in (_flat(strips[: gutter.start]), *sides, _flat(strips[gutter.end :])):
                    yield from columns_of(part, depth + 1)
                return
    if strips:
        yield _flat(strips)


def _flat(strips: Sequence[Strip]) -> list[Item]:
    return [item for strip in strips for item in strip]


def _strips(items: Sequence[Item]) -> list[Strip]:
    strips: list[Strip] = []
    bottom = 0.0
    for item in sorted(items, key=lambda item: item.top):
        if not strips or item.top > bottom:
            strips.append([])
            bottom = item.bottom
        strips[-1].append(item)
        bottom = max(bottom, item.bottom)
    return strips


def _gutters(strips: Sequence[Strip], em: float) -> list[_Gutter]:
    least = WIDE_GAP * em
    free = [_free(strip, least) for strip in strips]
    items = _flat(strips)
    lowest = min((item.left for item in items), default=0) + _NARROWEST_COLUMN * em
    highest = max((item.right for item in items), default=0) - _NARROWEST_COLUMN * em
    found: list[_Gutter] = []
    for index, gaps in enumerate(free):
        found_here = [g for g in found[-40:] if g.end > index]
        for left, right in gaps[1:-1]:
            if right < lowest or left > highest or any(g.left < right and left < g.right for g in found_here):
                continue
            gutter = _Gutter(left, right, index, index + 1)
            while gutter.end < len(strips) and _narrow(gutter, free[gutter.end], least):
                gutter.end += 1
            while gutter.start and _narrow(gutter, free[gutter.start - 1], least):
                gutter.start -= 1
            found.append(gutter)
    return found


def _free(strip: Strip, least: float) -> list[tuple[float, float]]:
    """The first and the last are the margins."""
    gaps, edge = [], -1e9
    for item in sorted(strip, key=lambda item: item.left):
        if item.left - edge >= least:
            gaps.append((edge, item.left))
        edge = max(edge, item.right)
    return [*gaps, (edge, 1e9)]


def _narrow(gutter: _Gutter, gaps: Sequence[tuple[float, float]], least: float) -> bool:
    """Whether the gutter goes on through a strip with these gaps. It keeps to the next column's edge."""
    parts = [(max(left, gutter.left), min(right, gutter.right)) for left, right in gaps]
    parts = [(left, right) for left, right in parts if right - left >= least]
    if len(parts) == 1:  # With two, something stands in the gutter: a centred title, perhaps.
        gutter.left, gutter.right = parts[0]
    return len(parts) == 1


def _sides(gutter: _Gutter, strips: Sequence[Strip]) -> tuple[list[Item], list[Item]]:
    items = _flat(strips[gutter.start : gutter.end])
    return [i for i in items if i.left < gutter.left], [i for i in items if i.left >= gutter.left]


def _parts(gutter: _Gutter, strips: Sequence[Strip], em: float) -> list[_Gutter]:
    """Where along a gutter there may be columns, the likeliest first."""
    stretches = list(_stretches(gutter, strips, em))
    is_mixed = bool(stretches) and _crossings(*_sides(gutter, strips)) > 3
    sure = [part for part in stretches if is_mixed and _crossings(*_sides(part, strips)) == 1]
    return [*sure, *_sections(gutter, strips, em), *(part for part in stretches if part not in sure)]


def _sections(gutter: _Gutter, strips: Sequence[Strip], em: float) -> list[_Gutter]:
    """Space across both columns may end them, unless the order of drawing says that they go on."""
    if _crossings(*_sides(gutter, strips)) == 1:
        return [gutter]
    cuts = [gutter.start]
    for index in range(gutter.start + 1, gutter.end):
        above, below = strips[index - 1], strips[index]
        space = (below[0].top - max(item.bottom for item in above)) / em
        one_sided = any(len({item.left < gutter.left for item in strip}) == 1 for strip in (above, below))
        if space > (1.8 if one_sided else 4):
            cuts.append(index)
    return [_Gutter(gutter.left, gutter.right, *ends) for ends in pairwise([*cuts, gutter.end])]


def _stretches(gutter: _Gutter, strips: Sequence[Strip], em: float) -> Iterator[_Gutter]:
    """Columns may share their gutter with a table above or below them. These are the parts without rows."""

    def is_row(index: int) -> bool:
        gaps = _free(strips[index], 2 * em)[1:-1]
        return any(right <= gutter.left or left >= gutter.right for left, right in gaps)

    for is_table, group in groupby(range(gutter.start, gutter.end), is_row):
        indexes = list(group)
        paired = [n for n in indexes if len({item.left < gutter.left for item in strips[n]}) == 2]
        if not is_table and len(paired) > 2 and (paired[0], indexes[-1] + 1) != (gutter.start, gutter.end):
            yield _Gutter(gutter.left, gutter.right, paired[0], indexes[-1] + 1)


def _crossings(left: Sequence[Item], right: Sequence[Item]) -> int:
    """How often the drawing changed sides: once for most columns, and 0 where that cannot be told."""
    drawn = sorted(
        (item.order, side)
        for side, items in enumerate((left, right))
        for item in items
        if isinstance(item, Phrase) and not (item.words[0].ocr or item.words[0].filled_in)
    )
    return sum(a[1] != b[1] for a, b in pairwise(drawn)) if len(drawn) > 3 else 0


def _are_columns(left: Sequence[Item], right: Sequence[Item], em: float) -> bool:
    sides = [lines_of(item for item in side if isinstance(item, Phrase)) for side in (left, right)]
    if not all(sides):
        return True  # One side is all tables.
    widths = [max(i.right for i in side) - min(i.left for i in side) for side in (left, right)]
    if min(widths) < _NARROWEST_COLUMN * em:
        return False
    near = [[line[-1] for line in sides[0]], [line[0] for line in sides[1]]]
    flows = [_flows(lines) for lines in near]
    fewer, more = sorted(near, key=len)
    bases = {round(line.base / em * 4) + step for line in more for step in (-1, 0, 1)}
    aligned = sum(round(line.base / em * 4) in bases for line in fewer) > 0.75 * len(fewer)
    if _crossings(left, right) != 1:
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
        if line.right - line.left > _NARROWEST_COLUMN * line.size
        and following.base - line.base < 2.5 * line.size
        and is_full(line, following, column)
        and is_wordy(line.text)
    ]
    broken = sum(not ends_sentence(a) and b[:1].isalpha() and not b[0].isupper() for a, b in wraps)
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
