"""One source out of sentences and rows from all over a file, and the citations of an answer by code."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from rushlight_rag.errors import InputTooLongError
from rushlight_rag.ground.shown import Limits
from rushlight_rag.ground.sources import CUT_MARK, Source
from rushlight_rag.layout import Layout, Region
from rushlight_rag.passage import Passage


@dataclass(frozen=True, slots=True)
class Piece:
    passage: Passage
    start: int
    end: int
    kind: Literal["sentence", "row", "line"] = "sentence"

    @property
    def text(self) -> str:
        return self.passage.text[self.start : self.end]

    @staticmethod
    def beside(passage: Passage, text: str) -> "Piece":
        """A line that belongs to the passage without being in it, such as its heading."""
        return Piece(replace(passage, text=text, layout=None), 0, len(text), "line")


def join_pieces(number: int, pieces: Sequence[Piece]) -> Source:
    text, ocr = "", False
    spans: list[tuple[int, int]] = []
    tables: list[tuple[int, int]] = []
    regions: list[Region] = []
    for before, piece in zip([None, *pieces], pieces, strict=False):
        text += _glue(before, piece) if before else ""
        start, layout = len(text), piece.passage.layout or Layout()
        text += piece.text
        spans.append((start, len(text)))
        if piece.kind == "row":
            tables.append((tables.pop()[0] if before and before.kind == "row" else start, len(text)))
        for region in layout.regions_of(piece.start, piece.end):
            within = replace(region, start=max(region.start, piece.start), end=min(region.end, piece.end))
            regions.append(within.moved(start - piece.start))
        ocr |= layout.ocr
    origins = tuple(piece.passage for piece in pieces)
    heading = origins[0].heading if len({each.heading for each in origins}) == 1 else ""
    passage = replace(
        origins[0], text=text, heading=heading, layout=Layout(tuple(tables), tuple(regions), ocr)
    )
    return Source(number, passage, text, tuple(piece.text for piece in pieces), tuple(spans), origins=origins)


def _glue(before: Piece, piece: Piece) -> str:
    if piece.kind != "sentence" or before.kind != "sentence":
        return "\n\n" if (piece.kind == "row") != (before.kind == "row") else "\n"
    if piece.passage is not before.passage:
        return "\n"
    gap = piece.passage.text[before.end : piece.start]
    return f" {CUT_MARK} " if gap.strip() else gap


def most_that_fit(sources_of: Callable[[int], list[Source]], most: int, limits: Limits) -> list[Source]:
    """The sources for the largest count that fits. For a count of 1, as much of the start as does."""
    counts = range(1, min(most, limits.tokens) + 1)
    if fitting := bisect_left(counts, True, key=lambda count: not limits.admit(sources_of(count))):
        return sources_of(fitting)
    first = sources_of(1)[0]

    def cut(end: int) -> list[Source]:
        return [join_pieces(1, [Piece(first.passage, 0, end)])]

    ends = range(1, len(first.text) + 1)
    if fitting := bisect_left(ends, True, key=lambda end: not limits.admit(cut(end))):
        return cut(fitting)
    raise InputTooLongError("A source's label", limits.count_tokens(cut(0)), limits.tokens, "tokens")
