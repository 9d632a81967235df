"""Reads a question against one table, striking out each word as it finds its meaning."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, field

from rushlight_rag.ground.tables import cues
from rushlight_rag.ground.tables.amounts import is_currency, unit_of
from rushlight_rag.ground.tables.bounds import Bound, figure_at, take_bounds
from rushlight_rag.ground.tables.columns import Column
from rushlight_rag.ground.tables.conditions import on_cells, on_filling, on_opposites
from rushlight_rag.ground.tables.limits import (
    asks_for_unread_figures,
    bounds_a_group,
    is_in_other_units,
    joins_by_or,
)
from rushlight_rag.ground.tables.mentions import (
    Mention,
    take_longest,
    take_parts_of_cells,
    take_parts_of_names,
    whole_mentions,
)
from rushlight_rag.ground.tables.periods import on_dates, take_periods
from rushlight_rag.ground.tables.plan import Condition
from rushlight_rag.ground.tables.table import Table
from rushlight_rag.ground.wording import Found, Wording, singular

_RANKING = ("highest", "lowest", "most", "fewest")
_MOST_PLACES = 50


@dataclass
class Reading:
    """What the words name. `plan_for` decides what they ask."""

    table: Table
    wording: Wording
    asks: list[Found] = field(default_factory=list)
    columns: list[Mention] = field(default_factory=list)
    """Those that are not used up by a condition."""
    values: list[Mention] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)
    compared: list[Column] = field(default_factory=list)
    places: range = range(1)
    fit: int = 0
    is_beyond: bool = False

    def has(self, *roles: str) -> Found | None:
        return next((found for found in self.asks if found.role in roles), None)

    def says(self, words: Collection[str]) -> bool:
        """Outside the cells that it names."""
        named = {index for value in self.values for index in range(value.start, value.end)}
        return any(singular(word) in words for at, word in enumerate(self.wording.words) if at not in named)

    def meant(self, words: Collection[str] | None = None) -> list[Column]:
        """The measures that a word hints at, as "earn" does at Salary."""
        asked = [
            meaning
            for meaning, (_, hints) in cues.MEANINGS.items()
            if (self.says(hints) if words is None else not hints.isdisjoint(map(singular, words)))
        ]
        return [column for column in self.table.of_kind("measure") if any(map(column.means, asked))]


def read(text: str, table: Table, context: Collection[str], subject: Collection[str]) -> Reading:
    """`context` are the words of the file's name and the table's title, and `subject` those that name it."""
    reading = Reading(table, wording := Wording(text))
    mentions = whole_mentions(wording, table.columns)
    mentions = [each for each in mentions if not each.cells or not _is_context(wording, each, context)]
    named = take_longest(wording, [m for m in mentions if m.end - m.start > 1 or m.column.kind == "measure"])
    dates = table.of_kind("date")
    periods = take_periods(wording, dates, {each.start for each in mentions if each.cells}, context)
    bounds = take_bounds(wording)
    reading.places = _take_places(wording)
    named += take_longest(
        wording, [each for each in mentions if each not in named and _is_no_cue(wording, each)]
    )
    reading.asks = wording.take_all(cues.OPERATIONS)
    reading.conditions += on_opposites(wording, table.of_kind("text"))
    named += take_parts_of_names(wording, table.columns)
    reading.fit = len({each.start for each in named}) + len(periods)
    reading.fit += sum(wording.words[at] not in cues.FILLERS for at in wording.take_akin(subject))
    wording.take_akin(context)
    reading.columns = sorted((each for each in named if not each.cells), key=lambda each: each.start)
    reading.values = [each for each in named if each.cells]
    _take_hints(reading)
    bounds += _take_equalities(reading)
    for bound in bounds:
        _apply(reading, bound)
    parts = take_parts_of_cells(wording, table.of_kind("text"))
    # Where each row is another thing, as in a balance sheet, rows that share a word do not belong together.
    is_a_statement = bool(table.periods or table.is_unfolded)
    reading.is_beyond |= is_a_statement and len({cell for part in parts for cell in part.cells}) > 1
    reading.values += parts
    reading.fit += len({part.start for part in parts})
    reading.conditions += on_cells(wording, reading.values, reading.columns)
    if periods:
        first = [each.column for each in reading.columns if each.column in dates]
        reading.conditions.append(on_dates(periods, [*first, *dates]))
    constrained = {each.column for each in reading.conditions} | {each.column for each in reading.values}
    free = [each for each in reading.columns if each.column not in constrained and each.is_whole]
    reading.conditions += on_filling(wording, free)
    filled = {each.column for each in reading.conditions} - constrained
    places: list[tuple[int, Hashable]] = [
        *((each.start, each.column) for each in [*reading.values, *(m for m in free if m.column in filled)]),
        *((each.start, each.comparison == "=" or each) for each in periods),
        *((each.start, (each.start, each.end)) for each in bounds),
    ]
    reading.is_beyond |= joins_by_or(wording, places)
    reading.is_beyond |= asks_for_unread_figures(reading.asks, [m for m in free if m.column not in filled])
    return reading


def _is_context(wording: Wording, value: Mention, context: Collection[str]) -> bool:
    """In sales.csv, "total sales" is not about the team called Sales. "In sales" is."""
    before = wording.at(value.start - 1 - (wording.at(value.start - 1) in cues.ARTICLES))
    words = wording.words[value.start : value.end]
    return before not in ("in", "for", "from", "on") and all(singular(word) in context for word in words)


def _is_no_cue(wording: Wording, mention: Mention) -> bool:
    is_cue = wording.words[mention.start : mention.end] in cues.OPERATIONS.roles
    return not is_cue or not mention.cells or wording.is_name(mention.start)


def _take_places(wording: Wording) -> range:
    """ "The top 3", "the five largest", "which two regions sold most", "the second highest"."""
    found = wording.find(cues.OPERATIONS)
    rankings = [each for each in found if each.role in _RANKING]
    for cue in rankings:
        if wording.at(cue.start - 1) in cues.ORDINALS and wording.is_free(cue.start - 1, cue.start):
            wording.take(cue.start - 1, cue.start)
            return range((place := cues.ORDINALS[wording.at(cue.start - 1)]) - 1, place)
    beside = [at for cue in rankings for at in (cue.end, cue.start - 1)]
    for at in [*beside, *(each.end for each in found if each.role == "which" and rankings)]:
        word = wording.at(at)
        count = int(word[:9]) if word.isdecimal() else cues.NUMBER_WORDS.get(word, 0)
        if 0 < count <= _MOST_PLACES and wording.is_free(at, at + 1):
            wording.take(at, at + 1)
            return range(count)
    return range(1)


def _take_hints(reading: Reading) -> None:
    """Words such as "spend" and "euros" are understood only in a table that has such a column."""
    wording, measures = reading.wording, reading.table.of_kind("measure")
    is_hinted = False
    for meaning, (_, hints) in cues.MEANINGS.items():
        is_general = meaning in ("amount", "quantity") and bool(measures)
        is_held = any(column.means(meaning) for column in measures)
        if is_general or is_held:
            wording.take_akin(hints)
        is_hinted |= is_held and reading.says(hints)
    reading.fit += is_hinted
    units = {unit.lower() for column in measures for unit in column.units}
    for index in wording.left():
        if (unit := unit_of(wording.words[index])) in units or (is_currency(unit) and units == {""}):
            wording.take(index, index + 1)


def _take_equalities(reading: Reading) -> list[Bound]:
    """ "A rating of 5", "3 bedrooms"."""
    wording, bounds = reading.wording, []
    for mention in (each for each in reading.columns if each.column.kind == "measure" and each.is_whole):
        after = mention.end + (wording.at(mention.end) in ("of", "is"))
        if bound := figure_at(wording, after, "=") or figure_at(wording, mention.start - 1, "="):
            wording.take(bound.start, bound.end)
            bounds.append(bound)
    return bounds


def _apply(reading: Reading, bound: Bound) -> None:
    """On the column that follows it, or that its words hint at, or that came before, or the only one."""
    wording, measures = reading.wording, reading.table.of_kind("measure")
    mentions = [each for each in reading.columns if each.column.kind == "measure"]
    following = [
        each for each in mentions if each.start - bound.end == (wording.at(bound.end) in ("in", "for"))
    ]
    before = [each for each in mentions if each.end <= bound.start]
    nearest = [each for each in before if each.start == before[-1].start]
    beside = [each for each in nearest if bound.start - each.end <= 2]
    summed = [
        c
        for c in measures
        if c.words == ("total",) and "total" in wording.words[max(bound.start - 2, 0) : bound.start]
    ]
    choices = (
        [each.column for each in following or beside],
        summed,
        reading.meant(wording.words[max(bound.start - 2, 0) : bound.end + 2]),
        [each.column for each in nearest],
        [column for column in measures if bound.unit and bound.unit in column.units],
        reading.meant(),
        [column for column in measures if column.means("amount")],
        measures,
    )
    if not (column := next((each[0] for each in choices if len(each) == 1), None)):
        reading.is_beyond = True
        return
    if summed == [column]:
        reading.asks = [each for each in reading.asks if not 0 <= bound.start - each.end <= 1]
    reading.is_beyond |= bounds_a_group(wording, bound, column, reading.asks)
    reading.is_beyond |= is_in_other_units(bound, column)
    used = (following or beside)[:1]
    reading.columns = [each for each in reading.columns if each not in used]
    reading.compared.append(column)
    reading.conditions.append(bound.on(column))
