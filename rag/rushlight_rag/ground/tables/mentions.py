"""Where a question names a table's columns and the text in its cells."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rushlight_rag.ground.tables import cues
from rushlight_rag.ground.tables.columns import Column
from rushlight_rag.ground.wording import Phrase, Wording, are_akin, is_unspaced, singular, words_of
from rushlight_rag.index.words.stems import is_function_word
from rushlight_rag.index.words.tokens import fold

_SHORTEST_PART = 3
_UNTELLING = cues.QUALIFIERS | cues.FLOWS | cues.PREPOSITIONS | cues.ARTICLES | {"total"}


@dataclass(frozen=True)
class Mention:
    """Of a column; or, with `cells`, of those in it."""

    column: Column
    start: int
    end: int
    is_whole: bool = True
    cells: frozenset[str] = frozenset()


def whole_mentions(wording: Wording, columns: Sequence[Column]) -> list[Mention]:
    """They may overlap. A column that is only called Total is left out, as that word asks for a sum."""
    found = []
    for column in columns:
        names = [column.words, *((alias,) for alias in column.aliases)]
        found += [
            Mention(column, start, start + len(name))
            for name in names
            if cues.OPERATIONS.roles.get(name) != "sum"
            for start in _places(wording, name)
        ]
        cells: dict[tuple[int, int], set[str]] = {}
        for cell, words in _cells_near(wording, column):
            for start in _places(wording, words):
                cells.setdefault((start, start + len(words)), set()).add(cell)
        found += [Mention(column, *span, cells=frozenset(each)) for span, each in cells.items()]
    return found


def take_longest(wording: Wording, mentions: Sequence[Mention]) -> list[Mention]:
    """One stretch of words may stand in several columns. A column's name wins over a cell's."""
    taken: list[Mention] = []
    is_of_cells: dict[tuple[int, int], bool] = {}
    for mention in sorted(mentions, key=lambda each: (each.start - each.end, bool(each.cells))):
        span = mention.start, mention.end
        if wording.is_free(*span) or is_of_cells.get(span) == bool(mention.cells):
            wording.take(*span)
            is_of_cells[span] = bool(mention.cells)
            taken.append(mention)
    return taken


def take_parts_of_names(wording: Wording, columns: Sequence[Column]) -> list[Mention]:
    """ "Price" for Unit price. Of the columns that share a word, those with the most of theirs are meant."""
    free = [index for index in wording.left() if _may_name(wording.words[index])]
    hits = {
        column: [
            index for index in free if any(are_akin(wording.words[index], word) for word in column.words)
        ]
        for column in columns
    }
    found: list[Mention] = []
    for index in free:
        ranks = {
            column: (len(places), _is_whole(wording, column, places))
            for column, places in hits.items()
            if index in places and (len(places) > 1 or not is_unspaced(wording.words[index]))
        }
        best = max(ranks.values(), default=None)
        for column, rank in ranks.items():
            if rank == best:
                found.append(Mention(column, index, index + 1, rank[1]))
                wording.take(index, index + 1)
    return found


def take_parts_of_cells(wording: Wording, columns: Sequence[Column]) -> list[Mention]:
    """ "Coffee" for Coffee at the station."""
    cells: dict[tuple[Column, int, int], set[str]] = {}
    runs = [
        run for run in _runs(wording) if len("".join(wording.words[slice(*run)])) >= _shortest(wording, run)
    ]
    for column in columns if runs else ():
        for cell, words in _cells_near(wording, column):
            spaced = f" {' '.join(map(singular, words))} "
            for start, end in runs:
                if f" {' '.join(map(singular, wording.words[start:end]))} " in spaced:
                    cells.setdefault((column, start, end), set()).add(cell)
    return take_longest(wording, [Mention(*key, False, frozenset(each)) for key, each in cells.items()])


def _shortest(wording: Wording, run: tuple[int, int]) -> int:
    return 2 if is_unspaced(wording.words[run[0]]) else _SHORTEST_PART


def _runs(wording: Wording) -> Iterator[tuple[int, int]]:
    free = {index for index in wording.left() if singular(wording.words[index]) not in cues.FILLERS}
    for start in sorted(free):
        end = start + 1
        while end - 1 in free:
            yield start, end
            end += 1


def _cells_near(wording: Wording, column: Column) -> Iterator[tuple[str, Phrase]]:
    """Most cells of a long table have none of the question's words, and are not worth splitting."""
    stems = [
        singular(wording.words[at]).removesuffix("y") for at in wording.left() if _may_be_a_cell(wording, at)
    ]
    if column.kind == "text" and stems:
        search = re.compile("|".join(map(re.escape, stems))).search
        yield from ((cell, words_of(cell)) for cell in dict.fromkeys(column.cells) if search(fold(cell)))


def _places(wording: Wording, phrase: Phrase) -> Iterator[int]:
    for start in wording.places_of(phrase):
        if any(_may_be_a_cell(wording, index) for index in range(start, start + len(phrase))):
            yield start


def _may_be_a_cell(wording: Wording, index: int) -> bool:
    """The grade A and the team IT are told from the little words by their capitals."""
    word = wording.words[index]
    is_little = (
        is_function_word(word) or word in cues.PREPOSITIONS | cues.ARTICLES or word in ("no", "not", "all")
    )
    return not is_little or (wording.is_name(index) and word != "i")


def _may_name(word: str) -> bool:
    return not is_function_word(word) and word not in cues.PREPOSITIONS | cues.ARTICLES


def _is_whole(wording: Wording, column: Column, places: Sequence[int]) -> bool:
    telling = (word for word in column.words if word not in _UNTELLING)
    return all(any(are_akin(wording.words[index], word) for index in places) for word in telling)
