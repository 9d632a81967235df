"""Ties an answer to its sources: by the markers that the model wrote, and elsewhere by shared wording.

Shared wording cannot tell support from contradiction. A citation says where to look, and nothing more.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from rushlight_rag.ground.overlap import Keywords, Overlap
from rushlight_rag.ground.sources import Source
from rushlight_rag.layout import Region
from rushlight_rag.sentences import split_sentences

_MARKER = re.compile(r"\[(\d{1,3}(?:, ?\d{1,3}){0,15})\](?!\()")
_FENCED_CODE = re.compile(r"(```|~~~).*?(?:\1|\Z)", re.DOTALL)
_INLINE_CODE = re.compile(r"``[^\n]{1,200}?``|`[^`\n]+`")
_COPIED_CHARACTERS = 12
_LEAST_SHARE_OF_CLAIM = 0.3
_LEAST_SHARE_OF_ADDED = 0.5
_QUESTION_SHARE = 0.25


@dataclass(frozen=True)
class Citation:
    """The indexes are code points into the answer, the end exclusive."""

    start_index: int
    end_index: int
    source: Source
    quote: str
    method: Literal["marker", "attributed"]

    @property
    def regions(self) -> list[Region]:
        """The lines or the row on the page that the quote covers."""
        return self.source.regions_of_quote(self.quote)


@dataclass(frozen=True)
class Unsupported:
    """A sentence that the sources do not bear out. The indexes are as in a citation."""

    start_index: int
    end_index: int
    reason: str
    """A sentence to show to the user."""


@dataclass(frozen=True)
class Citations:
    attached: tuple[Citation, ...] = ()
    unresolved: int = 0
    """How many numbers in markers named no source."""


def cite(
    answer: str, question: str, sources: Sequence[Source], keywords: Keywords, markers: bool
) -> Citations:
    matcher = _Matcher(question, sources, keywords)
    prose = _FENCED_CODE.sub(_blank, answer)
    found = list(_markers(prose, sources)) if markers else []
    sentences = split_sentences(_without(prose, found))
    starts = [start for start, _ in sentences]
    claims = [set(keywords(_MARKER.sub(" ", prose[a:b]) if markers else prose[a:b])) for a, b in sentences]
    citations, marked, unresolved = [], set(), 0
    for marker in found:
        sentence = max(bisect_right(starts, marker.start()) - 1, 0)
        for number in dict.fromkeys(map(int, marker[1].split(","))):
            if 1 <= number <= len(sources):
                quote = matcher.best_quote(claims[sentence] if claims else set(), sources[number - 1])
                citations.append(Citation(*marker.span(), sources[number - 1], quote, "marker"))
                marked.add(sentence)
            else:
                unresolved += 1
    for sentence, ((start, end), claim) in enumerate(zip(sentences, claims, strict=True)):
        if sentence not in marked and (source := matcher.strong_source(claim)):
            citations.append(Citation(start, end, source, matcher.best_quote(claim, source), "attributed"))
    return Citations(tuple(sorted(citations, key=lambda citation: citation.start_index)), unresolved)


def _markers(prose: str, sources: Sequence[Source]) -> Iterator[re.Match[str]]:
    for marker in _MARKER.finditer(_INLINE_CODE.sub(_blank, prose)):
        # A document's own footnote, copied with its sentence, does not mean our source of that number.
        lead_in = prose[max(marker.start() - _COPIED_CHARACTERS, 0) : marker.end()]
        if marker.start() == 0 or not any(lead_in in source.text for source in sources):
            yield marker


def _blank(match: re.Match[str]) -> str:
    return " " * len(match.group())


def _without(text: str, markers: Sequence[re.Match[str]]) -> str:
    pieces, previous_end = [], 0
    for marker in markers:
        pieces += [text[previous_end : marker.start()], _blank(marker)]
        previous_end = marker.end()
    return "".join([*pieces, text[previous_end:]])


def _draws_on(source: set[str], claim: set[str], added: set[str]) -> bool:
    """Answers repeat the question in the asker's words, so what a sentence adds to it tells the most.

    One that adds nothing from the source, as in "I do not know who ...", does not draw on it. Words count
    alike here: among a few sentences on one subject, the rare words are those that the source lacks.
    """
    found = len((added or claim) & source)
    return found > 0 and (
        found >= _LEAST_SHARE_OF_ADDED * len(added or claim)
        or len(claim & source) >= _LEAST_SHARE_OF_CLAIM * len(claim)
    )


class _Matcher:
    def __init__(self, question: str, sources: Sequence[Source], keywords: Keywords) -> None:
        self._asked = set(keywords(question))
        self._quotes = {quote: set(keywords(quote)) for source in sources for quote in source.quotes}
        self._sources = [(s, set(keywords(f"{s.passage.heading}\n{s.text}"))) for s in sources]
        self._overlap = Overlap(self._quotes.values())

    def strong_source(self, claim: set[str]) -> Source | None:
        strong = [
            (self._affinity(claim, terms), source)
            for source, terms in self._sources
            if _draws_on(terms, claim, claim - self._asked)
        ]
        return max(strong, key=lambda entry: entry[0])[1] if strong else None

    def best_quote(self, claim: set[str], source: Source) -> str:
        return max(source.quotes, key=lambda quote: self._affinity(claim, self._quotes[quote]))

    def _affinity(self, claim: set[str], terms: set[str]) -> float:
        """The question breaks ties, which a one-word answer makes common."""
        return self._overlap.share(claim, terms) + _QUESTION_SHARE * self._overlap.share(self._asked, terms)
