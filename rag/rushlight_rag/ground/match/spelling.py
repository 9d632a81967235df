"""Puts a question in the passages' spelling, since a cross-encoder knows nothing of the search's rules."""

import re
from collections.abc import Callable, Iterator
from functools import cache, cached_property

from rushlight_rag.ground.match.reading import Reading
from rushlight_rag.ground.reach import Rerank
from rushlight_rag.index.words.dates import find_dates
from rushlight_rag.index.words.stems import ENGLISH_STOP_WORDS
from rushlight_rag.index.words.tokens import fold, is_unspaced, joinings, normalise, runs

_MONTH = re.compile(r"[^\W\d_]{3}")


class Spelling:
    def __init__(self, reading: Reading, is_rare: Callable[[str], bool]) -> None:
        self._reading, self._is_rare = reading, is_rare

    def given_to(self, rerank: Rerank) -> Rerank:
        respelt = cache(self._with_their_words)  # One query is judged against many lines.
        return lambda query, text: rerank(_with_dates_of(text, respelt(query)), text)

    def _with_their_words(self, query: str) -> str:
        for typed, written in self._changes.items():
            query = written.join(re.split(rf"(?<!\w){re.escape(typed)}(?!\w)", query))
        return query

    @cached_property
    def _changes(self) -> dict[str, str]:
        return {**dict(self._typos()), **dict(self._joints())}

    def _typos(self) -> Iterator[tuple[str, str]]:
        """A common word is meant as it stands, however like another it is. So is a name like a plain word."""
        for word in self._reading.words:
            if word.is_guessed and word.text.isalpha() and self._is_rare(word.text):
                is_plain = word.text.islower() or word.start == 0
                meant = [each for each in self._reading.guesses_at(word) if is_plain or not each.islower()]
                yield from ((word.text, each) for each in meant[:1])

    def _joints(self) -> Iterator[tuple[str, str]]:
        """As "wifi" is for "Wi-Fi", and "rua nova" for "RuaNova"."""
        written: dict[str, list[str]] = {}
        for passage in self._reading.passages:
            text = "\n".join([passage.path or passage.title, passage.heading, passage.text])
            for word, spelling in _stretches(normalise(text)):
                written.setdefault(word, []).append(spelling)
        for word, typed in _stretches(self._reading.question):
            spellings = written.get(word)
            if spellings and all(len(runs(each)) != len(runs(typed)) for each in spellings):
                yield typed, spellings[0]


def _stretches(normal: str) -> Iterator[tuple[str, str]]:
    """Each word, and each few that may be one, folded and as written. "A long" is not "along"."""
    found = runs(normal)
    yield from ((fold(run[0]), run[0]) for run in found if not is_unspaced(run))
    for word, first, after in joinings(found, over_spaces=True):
        if not any(run[0].lower() in ENGLISH_STOP_WORDS for run in found[first:after]):
            yield fold(word), normal[found[first].start() : found[after - 1].end()]


def _with_dates_of(text: str, query: str) -> str:
    """Where both name the month, the cross-encoder needs no help."""
    for asked in reversed(find_dates(query)):
        same = [text[date.start : date.end] for date in find_dates(text) if asked.readings & date.implied]
        month = _MONTH.findall(fold(query[asked.start : asked.end]))[:1]
        if same and not (month and any(month[0] in fold(each) for each in same)):
            query = f"{query[: asked.start]}{same[0]}{query[asked.end :]}"
    return query
