"""A query's words, each with the terms by which some texts hold it, however either spells it."""

from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from itertools import islice

from rushlight_rag.index.terms import LONE_CHARACTER, language_mark, pairs
from rushlight_rag.index.words.dates import find_dates
from rushlight_rag.index.words.slips import begun_by, may_be_a_slip, typos
from rushlight_rag.index.words.stems import (
    ENGLISH,
    ENGLISH_STOP_WORDS,
    LATIN_LANGUAGES,
    is_function_word,
    language_of,
    script_of,
    stem,
    stems,
)
from rushlight_rag.index.words.tokens import Run, fold, is_unspaced, joinings, normalise, pieces, runs

Held = Callable[[Set[str]], Set[str]]
"""Those of some terms that the texts hold."""

_FUNCTION_WORD_WEIGHT = 0.25
_CHARACTER_WEIGHT = 0.6
_JOINED_WEIGHT = 0.5
_DATE_WEIGHT = 2.0
_GUESS_WEIGHT = 0.5
_MOST_GUESSED_WORDS = 4  # Each is hundreds of terms to look up.


@dataclass
class Word:
    text: str
    start: int
    """In the normalised query."""
    terms: set[str] = field(default_factory=set)
    """A text that holds any of these holds the word. Empty if none does."""
    is_guessed: bool = False
    """Whether the terms are those of words that it begins, or is a typo of."""


@dataclass(frozen=True)
class Query:
    words: Sequence[Word]
    """Without those that say little, unless there are no others."""
    weights: dict[str, float]


@dataclass(frozen=True)
class _Spelling:
    """A term, and the stretch of the query that it stands for. One of no length only helps to rank."""

    term: str
    weight: float
    start: int = 0
    end: int = 0


def read_query(text: str, held: Held) -> Query:
    found = runs(normal := normalise(text))
    asked_in = language_of(normal)
    spellings = list(_spellings(normal, found, ENGLISH, asked_in))
    marks = {language_mark(language): language for language in LATIN_LANGUAGES}
    known = set(held({each.term for each in spellings} | marks.keys()))
    if others := [language for mark, language in marks.items() if mark in known]:
        spellings += [each for other in others for each in _spellings(normal, found, other, asked_in)]
        known |= held({each.term for each in spellings} - known)

    words = [word for run in found for word in _words(run)]
    query = Query([word for word in words if not _says_little(word.text, asked_in)] or words, {})
    starting_at = {word.start: word for word in query.words}
    for each in spellings:
        if each.term in known:
            query.weights[each.term] = max(each.weight, query.weights.get(each.term, 0))
            for start in starting_at.keys() & range(each.start, each.end):
                starting_at[start].terms.add(each.term)
    _guess(query, [ENGLISH, *others], held)
    return query


def _words(run: Run) -> list[Word]:
    """Without spaces to go by, a word is a Han character, or else a pair of characters."""
    text = run[0]
    if not is_unspaced(run):
        return [] if text in ENGLISH_STOP_WORDS else [Word(text, run.start())]
    if script_of(text) == "HANGUL":
        return [Word(text, run.start())]
    return [
        Word(text[at] if is_lone else text[at : at + 2], run.start() + at)
        for at in range(len(text))
        if (is_lone := bool(LONE_CHARACTER.match(text[at])))
        or (at < max(len(text) - 1, 1) and not LONE_CHARACTER.search(text[at : at + 2]))
    ]


def _says_little(word: str, language: str | None) -> bool:
    return is_function_word(word, language) or script_of(word) == "HIRAGANA"


def _spellings(normal: str, found: Sequence[Run], language: str, asked_in: str | None) -> Iterator[_Spelling]:
    for run in found:
        if is_unspaced(run):
            yield from _unspaced_spellings(run)
        elif run[0] not in ENGLISH_STOP_WORDS:
            weight = _FUNCTION_WORD_WEIGHT if is_function_word(run[0], asked_in) else 1.0
            yield _Spelling(stem(run[0], language), weight, *run.span())
    for word, first, after in joinings(found, over_spaces=True):
        # "A long" is not "along".
        if any(map(str.isdigit, word)) or not any(run[0] in ENGLISH_STOP_WORDS for run in found[first:after]):
            weight = _JOINED_WEIGHT if word.isalpha() else 1.0
            yield _Spelling(stem(word, language), weight, found[first].start(), found[after - 1].end())
    for date in find_dates(normal):
        yield from (_Spelling(reading, _DATE_WEIGHT, date.start, date.end + 1) for reading in date.readings)
        yield from (_Spelling(coarser, _GUESS_WEIGHT) for coarser in date.implied - date.readings)


def _unspaced_spellings(run: Run) -> Iterator[_Spelling]:
    is_korean = script_of(run[0]) == "HANGUL"
    for at, pair in enumerate(pairs(run[0]), run.start()):
        yield _Spelling(pair, 1.0, *(run.span() if is_korean else (at, at + 1)))
    for lone in LONE_CHARACTER.finditer(run[0]):
        weight = _CHARACTER_WEIGHT * (_FUNCTION_WORD_WEIGHT if is_function_word(lone[0]) else 1.0)
        at = run.start() + lone.start()
        # The first syllable of a longer Korean word is shared by too many to stand for it.
        yield _Spelling(lone[0], weight, at, at if is_korean and run[0][2:] else at + 1)


def _guess(query: Query, languages: Sequence[str], held: Held) -> None:
    """For the words that no text holds as they are. The longest are the surest."""
    lost = sorted((word for word in query.words if not word.terms), key=lambda word: -len(word.text))
    guessable = ((word, found) for word in lost if (found := _guesses(word, languages)))
    guesses = list(islice(guessable, _MOST_GUESSED_WORDS))
    known = held(set().union(*(found for _, found in guesses))) if guesses else set()
    for word, found in guesses:
        word.terms = found & known
        word.is_guessed = bool(word.terms)
        query.weights.update({term: _GUESS_WEIGHT for term in word.terms if term not in query.weights})
        if not may_be_a_slip(fold(word.text)) and word.terms != found:
            word.terms, word.is_guessed = set(), False  # XJ alone does not make an XJ901.


def _guesses(word: Word, languages: Sequence[str]) -> set[str]:
    parts = [part for part in pieces(word.text) if part.isdigit() or part[1:]]
    found = set() if parts == [word.text] else {stem(part, ENGLISH) for part in parts}
    if may_be_a_slip(folded := fold(word.text)):
        found |= begun_by(folded)
        near = typos(folded)
        found.update(*(stems(near, language) for language in languages))
    return found
