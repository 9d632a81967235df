"""Fits the best units, with what they depend on, into the budget, and numbers the sources that result."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from rushlight_rag.ground.ranking import Pick
from rushlight_rag.ground.sources import Source, excerpt
from rushlight_rag.ground.units import Unit
from rushlight_rag.passage import Passage

_MOST_MISFITS = 3  # Each try counts the whole context again, so a passage that is full is soon left alone.

Chosen = dict[int, frozenset[int]]


def fit_sources(
    passages: Sequence[Passage],
    units: Sequence[Sequence[Unit]],
    picks: Sequence[Pick],
    fits: Callable[[Sequence[Source]], bool],
) -> list[Source]:
    """In the order of each passage's best pick. Empty only if not even the start of one sentence fits."""

    def sources(chosen: Chosen) -> list[Source]:
        return [
            _source(number, passages[index], units[index], chosen[index])
            for number, index in enumerate(chosen, start=1)
        ]

    chosen: Chosen = {}
    misfits: Counter[int] = Counter()
    for pick in picks:
        if misfits[pick.passage] >= _MOST_MISFITS:
            continue
        held = chosen.get(pick.passage, frozenset())
        for added in _widest_first(pick.unit, units[pick.passage][pick.unit]):
            if added <= held:
                break
            if fits(sources(trial := {**chosen, pick.passage: held | added})):
                chosen = trial
                break
        else:
            if not chosen:
                return _start_of(passages[pick.passage], units[pick.passage][pick.unit], fits)
            misfits[pick.passage] += 1
    return sources(chosen)


def _widest_first(index: int, unit: Unit) -> list[set[int]]:
    """The unit with all that it needs; failing that, with ever less of it, from the far end."""
    needs, options = unit.needs, []
    while needs:
        options.append({index, *needs})
        needs = needs[: len(needs) * 3 // 4]
    return [*options, {index}]


def _start_of(passage: Passage, unit: Unit, fits: Callable[[Sequence[Source]], bool]) -> list[Source]:
    def cut(end: int) -> list[Source]:
        return [_source(1, passage, [replace(unit, end=end)], frozenset([0]))]

    ends = range(unit.start + 1, unit.end)
    fitting = bisect_left(ends, True, key=lambda end: not fits(cut(end)))
    return cut(ends[fitting - 1]) if fitting else []


def _source(number: int, passage: Passage, units: Sequence[Unit], chosen: frozenset[int]) -> Source:
    spans = tuple((units[index].start, units[index].end) for index in sorted(chosen))
    quotes = tuple(passage.text[start:end] for start, end in spans)
    return Source(number, passage, excerpt(passage.text, units, chosen), quotes, spans)
