"""Finds where a file says what was quoted, and gives that place with what surrounds it. Pure."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from rushlight_rag.layout import Layout, Region
from rushlight_rag.passage import Passage
from rushlight_rag.read.document import CELL_SEPARATOR

Span = tuple[int, int]

_LINE = re.compile(r"[^\n]+")


@dataclass(frozen=True)
class Run:
    text: str
    marked: bool


@dataclass(frozen=True)
class Row:
    cells: list[str]
    marked: bool


@dataclass(frozen=True)
class Block:
    """A paragraph has `runs`, and a table a `header` and `rows`."""

    heading: str
    page: int | None
    runs: list[Run] = field(default_factory=list)
    header: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)


@dataclass(frozen=True)
class Excerpt:
    heading: str
    regions: list[Region]
    blocks: list[Block]
    more_before: bool
    more_after: bool


def excerpt(
    passages: Sequence[Passage],
    quotes: Sequence[str],
    near: Sequence[str],
    page: int | None,
    before: int,
    after: int,
) -> Excerpt | None:
    """`near` and `page` choose among places that say the same. `before` and `after` count passages.

    With no quotes, it is the start of the file.
    """

    def likeness(at: int) -> tuple[int, int, bool, int]:
        passage = passages[at]
        text = f"{passage.heading}\n{passage.text}"
        held, nearby = (sum(piece in text for piece in pieces) for pieces in (quotes, near))
        return len(_spans(passage, quotes)), held, passage.page == page, nearby

    best = max(range(len(passages)), key=likeness, default=None)
    if best is None or (quotes and not any(quote in passages[best].text for quote in quotes)):
        return None
    spans = _spans(passages[best], quotes)
    first, last = max(best - before, 0), min(best + after + 1, len(passages))
    blocks: list[Block] = []
    for at in range(first, last):
        for block in _blocks(passages[at], spans if at == best else []):
            if blocks and block.header and _same_table(blocks[-1], block):
                blocks[-1].rows.extend(block.rows)
            else:
                blocks.append(block)
    layout = passages[best].layout or Layout()
    regions = list(dict.fromkeys(region for span in spans for region in layout.regions_of(*span)))
    return Excerpt(passages[best].heading, regions, blocks, first > 0, last < len(passages))


def _spans(passage: Passage, quotes: Sequence[str]) -> list[Span]:
    """A row is matched whole, since one may be a part of another. A header is never marked."""
    text, tables, spans = passage.text, (passage.layout or Layout()).tables, set()
    for quote in filter(text.__contains__, quotes):
        start = f"\n{text}\n".find(f"\n{quote}\n")
        if start < 0 and not (tables and CELL_SEPARATOR in quote):
            start = text.find(quote)
        if start >= 0:
            spans.add((start, start + len(quote)))
    headers = {(start, text.find("\n", start)) for start, _ in tables}
    return sorted(spans - headers)


def _blocks(passage: Passage, spans: Sequence[Span]) -> list[Block]:
    tables, blocks = (passage.layout or Layout()).tables, []
    for line in _LINE.finditer(passage.text):
        within = next((start for start, end in tables if start <= line.start() < end), None)
        if within is None:
            blocks.append(Block(passage.heading, passage.page, list(_runs(passage.text, line.span(), spans))))
        elif not (blocks and blocks[-1].header) or within == line.start():
            blocks.append(Block(passage.heading, passage.page, header=line[0].split(CELL_SEPARATOR)))
        else:
            marked = any(start < line.end() and line.start() < end for start, end in spans)
            blocks[-1].rows.append(Row(line[0].split(CELL_SEPARATOR, len(blocks[-1].header) - 1), marked))
    return blocks


def _runs(text: str, line: Span, spans: Sequence[Span]) -> Iterator[Run]:
    cuts = sorted({*line, *(at for span in spans for at in span if line[0] < at < line[1])})
    for start, end in pairwise(cuts):
        yield Run(text[start:end], any(first <= start < last for first, last in spans))


def _same_table(one: Block, other: Block) -> bool:
    return (one.heading, one.page, one.header) == (other.heading, other.page, other.header)
