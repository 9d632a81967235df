"""Picks sentences from the start of a file to its end, so that one short prompt stands for all of it.

Reading every part with the model would take minutes on a CPU. This costs one ordinary answer.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, groupby, pairwise

from rushlight_rag.ground.overlap import Keywords
from rushlight_rag.ground.pieces import Piece, join_pieces
from rushlight_rag.ground.sources import Source
from rushlight_rag.ground.tables.grids import table_spans
from rushlight_rag.passage import Passage
from rushlight_rag.sentences import split_sentences

_BACK_MATTER = re.compile(
    r"(?:^|> )[\d. ]*(?:references|bibliography|see also|external links|further reading|citations|footnotes|"
    r"acknowledge?ments?|(?:table of )?contents|index)(?:$| >)",
    re.IGNORECASE,
)
_SIGNPOST = re.compile(
    r"§|\b(?:Table|Figure|Appendix|Section) \w?\d|\b[Tt]his (?:section|part|chapter)\b|http"
)
_POINT = re.compile(r"\(?(?:\d{1,2}(?:\.\d{1,2})*|[IVX]{1,4})[.)] +\w|[\d一二三四五六七八九十]{1,2}、")
_OPENING_SECTIONS = 2
_USUAL_LENGTHS = range(30, 300)
_OPENING_FACTOR = 2.0
_PARAGRAPH_FACTOR = 1.2
_POOR_FACTOR = 0.3
_REPEAT_FACTOR = 0.5


@dataclass(frozen=True)
class Line:
    """A sentence or a row."""

    piece: Piece
    header: Piece | None = None

    @property
    def is_a_point(self) -> bool:
        """Whether it opens an item of a numbered list, or is a numbered heading in plain text."""
        return self.header is None and bool(_POINT.match(self.piece.text))


def lines_of(passages: Sequence[Passage]) -> list[Line]:
    lines = []
    for passage in passages:
        text, previous_end = passage.text, 0
        for start, end in [*table_spans(passage), (len(text), len(text))]:
            spans = split_sentences(text[previous_end:start])
            lines += [Line(Piece(passage, previous_end + a, previous_end + b)) for a, b in spans]
            rows = [
                Piece(passage, *row.span(), "row") for row in re.compile(r"[^\n]+").finditer(text, start, end)
            ]
            lines += [Line(row, rows[0]) for row in rows[1:]]
            previous_end = end
    return lines


class Digest:
    def __init__(self, lines: Sequence[Line], keywords: Keywords, most_weighed: int) -> None:
        body = [line for line in lines if not _BACK_MATTER.search(line.piece.passage.heading)] or lines
        sections = [list(run) for _, run in groupby(body, lambda line: line.piece.passage.heading)]
        step = len(body) // most_weighed + 1
        self._sections = [section[::step] for section in sections[:: len(sections) // most_weighed + 1]]
        self._terms = {id(line): set(keywords(line.piece.text)) for each in self._sections for line in each}
        holding = Counter(term for terms in self._terms.values() for term in terms)
        # A word tells most that recurs, without being everywhere.
        self._weights = {
            term: (1 + math.log(count)) * math.log(len(self._terms) / count + 0.1)
            for term, count in holding.items()
        }

    def pick(self, count: int) -> list[Line]:
        weights, picked = dict(self._weights), []
        openings = {id(section[0]) for section in self._sections}

        def worth(line: Line) -> float:
            terms = sorted(self._terms[id(line)])
            standing = _standing(line) * (_OPENING_FACTOR if id(line) in openings else 1)
            return standing * sum(weights[term] for term in terms) / math.pow(max(len(terms), 1), 0.75)

        # Numbered points are the author's own outline. Where all cannot be kept, some would mislead.
        keeps_points = len(self._by_point) <= count
        for stretch in _stretches(self._by_point if keeps_points else self._sections, count):
            best = stretch[0] if keeps_points and stretch[0].is_a_point else max(stretch, key=worth)
            picked.append(best)
            for term in self._terms[id(best)]:
                weights[term] *= _REPEAT_FACTOR
        return picked

    @cached_property
    def _by_point(self) -> list[Sequence[Line]]:
        return [part for section in self._sections for part in _split_at_points(section)]


def _split_at_points(section: Sequence[Line]) -> list[Sequence[Line]]:
    starts = [at for at, line in enumerate(section) if at == 0 or line.is_a_point]
    return [section[start:end] for start, end in pairwise([*starts, len(section)])]


def _stretches(sections: Sequence[Sequence[Line]], count: int) -> Iterator[Sequence[Line]]:
    """A section has one of its own if there are enough, and a long one more than a short one."""
    if count < len(sections) and count > _OPENING_SECTIONS * 2:  # A title and an abstract say the most.
        yield from sections[:_OPENING_SECTIONS]
        sections, count = sections[_OPENING_SECTIONS:], count - _OPENING_SECTIONS
    if count < len(sections):
        ends = list(accumulate(math.sqrt(len(section)) for section in sections))
        starts = [0.0, *ends]
        for _, run in groupby(range(len(sections)), lambda at: int(count * starts[at] / ends[-1])):
            yield [line for at in run for line in sections[at]]
        return
    for section, share in zip(sections, shares(count, [len(each) for each in sections]), strict=True):
        edges = [len(section) * at // share for at in range(share + 1)]
        yield from (section[start:end] for start, end in pairwise(edges) if start < end)


def shares(count: int, sizes: Sequence[float]) -> list[int]:
    """One each, and the rest by size."""
    spare, total = count - len(sizes), sum(sizes)
    edges = [round(spare * end / total) for end in accumulate(sizes, initial=0.0)]
    return [1 + end - start for start, end in pairwise(edges)]


def _standing(line: Line) -> float:
    piece, text = line.piece, line.piece.text
    is_wordy = 3 * sum(map(str.isalpha, text)) > 2 * len(text)
    is_a_sentence = len(text.encode()) in _USUAL_LENGTHS and text.rstrip('"”’)]0123456789[')[-1:] in tuple(
        ".!。！"
    )
    opens_a_paragraph = piece.passage.text[: piece.start][-1:] == "\n"
    factor = _PARAGRAPH_FACTOR if opens_a_paragraph else 1.0
    faults = (line.header, not is_wordy, not is_a_sentence, _SIGNPOST.search(text))
    return factor * _POOR_FACTOR ** sum(map(bool, faults))


def as_sources(lines: Sequence[Line], first_number: int, most_characters: int) -> list[Source]:
    """One file's lines under their headings, in as few sources as will hold them."""
    groups: list[list[Piece]] = []
    length, heading, header = 0, "", ""
    has_sections = len({line.piece.passage.heading for line in lines}) > 1
    for line in lines:
        passage, pieces = line.piece.passage, [line.piece]
        if line.header and line.header.text != header:
            pieces.insert(0, line.header)
        if has_sections and passage.heading not in (heading, ""):
            pieces.insert(0, Piece.beside(passage, passage.heading.rpartition(" > ")[2]))
        heading, header = passage.heading, line.header.text if line.header else ""
        added = sum(piece.end - piece.start + 3 for piece in pieces)
        if not groups or length + added > most_characters:
            pieces = pieces if not line.header or line.header in pieces else [line.header, *pieces]
            groups.append([])
            length, added = 0, sum(piece.end - piece.start + 3 for piece in pieces)
        groups[-1] += [
            _within(piece, most_characters // len(pieces) - 3) if added > most_characters else piece
            for piece in pieces
        ]
        length += added
    return [join_pieces(number, pieces) for number, pieces in enumerate(groups, first_number)]


def _within(piece: Piece, most_characters: int) -> Piece:
    return replace(piece, end=min(piece.end, piece.start + max(most_characters, 1)))
