"""Finds white space that runs down between a page's lines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from rushlight_rag.read.pages.phrases import WIDE_GAP, Phrase
from rushlight_rag.read.pages.rows import Sheet
from rushlight_rag.read.pages.wrapping import is_wordy

Item = Phrase | Sheet
Strip = list[Item]
"""Items that no horizontal cut can part."""

NARROWEST_COLUMN = 7


@dataclass(slots=True)
class Gutter:
    left: float
    right: float
    start: int
    end: int
    """The strips that it runs through."""


def flat(strips: Sequence[Strip]) -> list[Item]:
    return [item for strip in strips for item in strip]


def strips_of(items: Sequence[Item]) -> list[Strip]:
    strips: list[Strip] = []
    bottom = 0.0
    for item in sorted(items, key=lambda item: item.top):
        if not strips or item.top > bottom:
            strips.append([])
            bottom = item.bottom
        strips[-1].append(item)
        bottom = max(bottom, item.bottom)
    return strips


def gutters_of(strips: Sequence[Strip], em: float) -> list[Gutter]:
    least = WIDE_GAP * em
    free = [_free(strip, least) for strip in strips]
    items = flat(strips)
    lowest = min((item.left for item in items), default=0) + NARROWEST_COLUMN * em
    highest = max((item.right for item in items), default=0) - NARROWEST_COLUMN * em
    found: list[Gutter] = []
    for index, gaps in enumerate(free):
        found_here = [g for g in found[-40:] if g.end > index]
        for left, right in gaps[1:-1]:
            if right < lowest or left > highest or any(g.left < right and left < g.right for g in found_here):
                continue
            gutter = Gutter(left, right, index, index + 1)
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


def _narrow(gutter: Gutter, gaps: Sequence[tuple[float, float]], least: float) -> bool:
    """Whether the gutter goes on through a strip with these gaps. It keeps to the next column's edge."""
    parts = [(max(left, gutter.left), min(right, gutter.right)) for left, right in gaps]
    parts = [(left, right) for left, right in parts if right - left >= least]
    if len(parts) == 1:  # With two, something stands in the gutter: a centred title, perhaps.
        gutter.left, gutter.right = parts[0]
    return len(parts) == 1


def sides_of(gutter: Gutter, strips: Sequence[Strip]) -> tuple[list[Item], list[Item]]:
    items = flat(strips[gutter.start : gutter.end])
    return [i for i in items if i.left < gutter.left], [i for i in items if i.left >= gutter.left]


def parts_of(gutter: Gutter, strips: Sequence[Strip], em: float) -> list[Gutter]:
    """Where along a gutter there may be columns, the likeliest first."""
    stretches = list(_stretches(gutter, strips, em))
    sections = _sections(gutter, strips, em)
    if not stretches or 0 < crossings(*sides_of(gutter, strips)) <= 3:
        return [*sections, *stretches]
    shared_rows = sum(
        _is_row(strip, gutter, em) and _is_paired(strip, gutter) and not any(map(_is_prose, strip))
        for strip in strips[gutter.start : gutter.end]
    )
    return [*stretches, *sections] if shared_rows > 1 else [*sections, *stretches]


def _is_row(strip: Strip, gutter: Gutter, em: float) -> bool:
    return any(right <= gutter.left or left >= gutter.right for left, right in _free(strip, 2 * em)[1:-1])


def _is_paired(strip: Strip, gutter: Gutter) -> bool:
    return len({item.left < gutter.left for item in strip}) == 2


def _is_prose(item: Item) -> bool:
    return isinstance(item, Phrase) and item.right - item.left > 12 * item.size and is_wordy(item.text)


def _sections(gutter: Gutter, strips: Sequence[Strip], em: float) -> list[Gutter]:
    """Space across both columns may end them, unless the order of drawing says that they go on."""
    if crossings(*sides_of(gutter, strips)) == 1:
        return [gutter]
    cuts = [gutter.start]
    for index in range(gutter.start + 1, gutter.end):
        above, below = strips[index - 1], strips[index]
        space = (below[0].top - max(item.bottom for item in above)) / em
        one_sided = not (_is_paired(above, gutter) and _is_paired(below, gutter))
        if space > (1.8 if one_sided else 4):
            cuts.append(index)
    return [Gutter(gutter.left, gutter.right, *ends) for ends in pairwise([*cuts, gutter.end])]


def _stretches(gutter: Gutter, strips: Sequence[Strip], em: float) -> Iterator[Gutter]:
    """Columns may share their gutter with a table above or below them. These are the parts without rows."""
    for is_table, group in groupby(range(gutter.start, gutter.end), lambda n: _is_row(strips[n], gutter, em)):
        indexes = list(group)
        paired = [n for n in indexes if _is_paired(strips[n], gutter) and any(map(_is_prose, strips[n]))]
        if not is_table and len(paired) > 1 and (paired[0], indexes[-1] + 1) != (gutter.start, gutter.end):
            yield Gutter(gutter.left, gutter.right, paired[0], indexes[-1] + 1)


def crossings(left: Sequence[Item], right: Sequence[Item]) -> int:
    """How often the drawing changed sides: once for most columns, and 0 where that cannot be told."""
    drawn = sorted(
        (item.order, side)
        for side, items in enumerate((left, right))
        for item in items
        if isinstance(item, Phrase) and not (item.words[0].ocr or item.words[0].filled_in)
    )
    return sum(a[1] != b[1] for a, b in pairwise(drawn)) if len(drawn) > 3 else 0
