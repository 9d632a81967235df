"""Turns what a question names into conditions on the rows."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from rushlight_rag.ground.tables import cues
from rushlight_rag.ground.tables.columns import Column, is_blank
from rushlight_rag.ground.tables.mentions import Mention
from rushlight_rag.ground.tables.plan import Condition
from rushlight_rag.ground.wording import Wording, listed, singular

_HAVING = frozenset(["have", "has", "had", "with", "mit", "avec", "con"])
_LINKING = cues.PREPOSITIONS | cues.ARTICLES | {"is", "are", "be", "been", "yet", "or", "and", "nor", "any"}
_MOST_LINKS = 4


def on_cells(wording: Wording, values: Sequence[Mention], columns: Sequence[Mention]) -> list[Condition]:
    """Several cells of one column are alternatives. Words that stand in several columns may be in any."""
    places: dict[tuple[tuple[Column, ...], bool], list[list[Mention]]] = {}
    was_negated, previous_end = False, -1
    for _, twins in groupby(sorted(values, key=lambda each: each.start), lambda each: each.start):
        meant = _in_the_named_column(wording, list(twins), columns)
        goes_on = was_negated and meant[0].start - previous_end <= 1
        was_negated, previous_end = (
            bool(take_negation(wording, meant[0].start, columns)) or goes_on,
            meant[0].end,
        )
        places.setdefault((tuple(each.column for each in meant), was_negated), []).append(meant)
    return [
        _condition(wording, alternatives, is_negated=negated)
        for (_, negated), mentions in places.items()
        for alternatives in _as_alternatives(wording, mentions)
    ]


def _as_alternatives(wording: Wording, places: list[list[Mention]]) -> list[list[list[Mention]]]:
    """Parts of cells must all be there, as in "oak garden table", unless they are listed."""
    between = wording.written(places[0][0].start, places[-1][0].end)
    is_listed = "," in between or not {"and", "or", "und", "oder"}.isdisjoint(between.split())
    return (
        [places] if is_listed or all(place[0].is_whole for place in places) else [[place] for place in places]
    )


def on_filling(wording: Wording, columns: Sequence[Mention]) -> Iterator[Condition]:
    """ "Are active", "have an email", "with no phone"."""
    for mention in columns:
        column, rows = mention.column, range(len(mention.column.cells))
        before = wording.at(mention.start - 1 - (wording.at(mention.start - 1) in cues.ARTICLES))
        if column.kind == "text" and column.is_yes_or_no:
            wanted = not take_negation(wording, mention.start, ())
            matching = {row for row in rows if (column.cells[row].casefold() in cues.YES) == wanted}
            yield Condition(column, f"{column.name} is {'yes' if wanted else 'not yes'}", matching)
        elif take_negation(wording, mention.start, ()):
            yield Condition(
                column, f"{column.name} is empty", {row for row in rows if is_blank(column.cells[row])}
            )
        elif before in _HAVING and any(map(is_blank, column.cells)):
            filled = {row for row in rows if not is_blank(column.cells[row])}
            yield Condition(column, f"{column.name} is filled in", filled)


def on_opposites(wording: Wording, columns: Sequence[Column]) -> Iterator[Condition]:
    """ "Unpaid", where a column or its cells say only Paid."""
    for index in wording.left():
        word = wording.words[index]
        bare = word[2:] if word.startswith(("un", "in")) else ""
        for column in columns if bare else ():
            is_named = column.words == (singular(bare),) and column.is_yes_or_no
            cells = {
                cell for cell in set(column.cells) if cell.casefold() in (cues.YES if is_named else [bare])
            }
            if cells and wording.free[index]:
                wording.take(index, index + 1)
                rows = {row for row, cell in enumerate(column.cells) if cell not in cells}
                yield Condition(column, f"{column.name} is not {min(cells)}", rows)


def take_negation(wording: Wording, start: int, columns: Sequence[Mention]) -> bool:
    """Whether one stands before the word at `start`, past little words and a column's name."""
    passed = {index for each in columns for index in range(each.start, each.end)}
    negations = {found.end: found for found in wording.find(cues.NEGATIONS)}
    for end in range(start, max(start - _MOST_LINKS, 0), -1):
        if found := negations.get(end):
            wording.take(found.start, found.end)
            return True
        if wording.at(end - 1) not in _LINKING and end - 1 not in passed:
            break
    return False


def _in_the_named_column(wording: Wording, twins: list[Mention], columns: Sequence[Mention]) -> list[Mention]:
    start, end = twins[0].start, twins[0].end
    near = {each.column for each in columns if 0 <= start - each.end <= 2 or each.start == end}
    named = [each for each in twins if each.column in near or each.column.words == (wording.at(start - 1),)]
    return named or twins


def _condition(wording: Wording, places: Sequence[Sequence[Mention]], *, is_negated: bool) -> Condition:
    mentions = [mention for place in places for mention in place]
    rows = {row for each in mentions for row, cell in enumerate(each.column.cells) if cell in each.cells}
    names, column = listed([each.column.name for each in places[0]], "or"), mentions[0].column
    firsts = [place[0] for place in places]
    if all(each.is_whole for each in firsts):
        verb, values = "is not" if is_negated else "is", [min(each.cells) for each in firsts]
    else:
        verb, values = (
            "lacks" if is_negated else "has",
            [f"“{wording.written(each.start, each.end)}”" for each in firsts],
        )
    said = f"{names} {verb} {listed(values, 'or')}"
    if is_negated:
        return Condition(column, said, set(range(len(column.cells))) - rows)
    return Condition(column, said, rows, True, len(places) if verb == "is" and len(places[0]) == 1 else 1)
