"""Fits the best units, with what they depend on, into the budget, and numbers the sources that result."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from rushlight_rag.errors import InputTooLongError
from rushlight_rag.ground.choose.pool import Place, Pool
from rushlight_rag.ground.shown import Limits, Shown
from rushlight_rag.ground.sources import Source, excerpt
from rushlight_rag.ground.units import Unit
from rushlight_rag.passage import Passage

_MOST_MISFITS = 3  # Each try counts the whole context again, so a passage that is full is soon left alone.

Chosen = dict[int, frozenset[int]]


def fit_sources(
    pool: Pool, places: Sequence[Place], keys: Mapping[Place, str] | None, most: int, limits: Limits
) -> Shown:
    """In the order of each passage's best place. Raises `InputTooLongError` if nothing at all fits.

    `keys` is None for a broad question, where no line may pass for the whole.
    """
    is_ranked, lines = keys is not None, keys or {}

    def sources(chosen: Chosen) -> list[Source]:
        return [
            replace(
                _source(number, pool.passages[index], pool.units[index], units),
                keys=tuple(line for at, line in lines.items() if at.passage == index and at.unit in units),
                is_best=is_ranked and number == 1,
            )
            for number, (index, units) in enumerate(chosen.items(), start=1)
        ]

    first = places[0]
    if not limits.admit(sources({first.passage: frozenset([first.unit, *pool.unit(first).needs])})):
        lines = {}  # There is no room to say anything twice.
    chosen: Chosen = {}
    misfits: Counter[int] = Counter()
    for place in places:
        if misfits[place.passage] >= _MOST_MISFITS or (place.passage not in chosen and len(chosen) >= most):
            continue
        held = chosen.get(place.passage, frozenset())
        for added in _widest_first(place.unit, pool.unit(place)):
            if added <= held:
                break
            if limits.admit(sources(trial := {**chosen, place.passage: held | added})):
                chosen = trial
                break
        else:
            if not chosen:
                return Shown([_start_of(pool.passages[place.passage], pool.unit(place), limits)])
            misfits[place.passage] += 1
    return Shown(sources(chosen))


def _widest_first(index: int, unit: Unit) -> list[set[int]]:
    """The unit with all that it needs; failing that, with ever less of it, from the far end."""
    needs, options = unit.needs, []
    while needs:
        options.append({index, *needs})
        needs = needs[: len(needs) * 3 // 4]
    return [*options, {index}]


def _start_of(passage: Passage, unit: Unit, limits: Limits) -> Source:
    def cut(end: int) -> Source:
        return _source(1, passage, [replace(unit, end=end)], frozenset([0]))

    ends = range(unit.start + 1, unit.end)
    if fitting := bisect_left(ends, True, key=lambda end: not limits.admit([cut(end)])):
        return cut(ends[fitting - 1])
    shortest = limits.count_tokens([Source(1, passage, "", ())])
    raise InputTooLongError("A source's label", shortest, limits.tokens, "tokens")


def _source(number: int, passage: Passage, units: Sequence[Unit], chosen: frozenset[int]) -> Source:
    spans = tuple((units[index].start, units[index].end) for index in sorted(chosen))
    quotes = tuple(passage.text[start:end] for start, end in spans)
    return Source(number, passage, excerpt(passage.text, units, chosen), quotes, spans)
