"""Makes the blocks of a whole document: lines become text, and headings are ranked."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from rushlight_rag.layout import Region
from rushlight_rag.read.document import Block, Heading, Paragraph, Table
from rushlight_rag.read.pages.drafts import Draft, Grid, Passage
from rushlight_rag.read.pages.flow import joined_drafts
from rushlight_rag.read.pages.hyphens import Hyphens
from rushlight_rag.read.pages.model import Page
from rushlight_rag.read.pages.phrases import MARKER
from rushlight_rag.read.pages.spelling import LEADER
from rushlight_rag.read.pages.tables import table_of
from rushlight_rag.read.pages.wrapping import ends_sentence
from rushlight_rag.sentences import split_sentences

_CAPTION = re.compile(r"(?:Table|Fig(?:ure|\.)|Tabelle|Abbildung) \d")
_HEADING_SCALE = 1.12
_LONGEST_HEADING = 140
_LONGEST_OVERHANG = 500
"""How many characters of a page may be cited as the page before, to keep a sentence whole."""


def blocks_of(pages: Iterable[Page]) -> Iterator[Block]:
    drafts = joined_drafts(pages)
    hyphens = Hyphens(lines for draft in drafts for lines in _texts(draft))
    levels = _heading_levels(drafts)
    above: tuple[Grid, Table] | None = None
    for index, draft in enumerate(drafts):
        if isinstance(draft, Grid):
            yield (table := table_of(draft, hyphens, above))
            above = (draft, table) if isinstance(table, Table) else None
            continue
        text, spans = hyphens.join([line.text for line in draft.lines])
        regions = tuple(
            Region(*span, line.page, line.box) for span, line in zip(spans, draft.lines, strict=True)
        )
        if level := levels.get(index):
            yield Heading(text, level, regions[0].page, regions, draft.ocr)
        else:
            yield from _by_page(Paragraph(text, regions[0].page, regions, draft.ocr))
        # Below a table, a footnote or "continued" does not end it.
        if above and (level or regions[0].page > above[0].page or len(text) > 200):
            above = None


def _texts(draft: Draft) -> list[list[str]]:
    if isinstance(draft, Grid):
        return [cell for row in draft.rows for cell in row]
    return [[line.text for line in draft.lines]]


def _heading_levels(drafts: Sequence[Draft]) -> dict[int, int]:
    """By the draft's index. Larger type ranks higher, and bold type of the body's size lowest."""
    passages = {n: draft for n, draft in enumerate(drafts) if isinstance(draft, Passage) and draft.size}
    characters: dict[int, Counter[float]] = defaultdict(Counter)
    for passage in passages.values():
        characters[_scale_of(passage)][passage.size] += sum(len(line.text) for line in passage.lines)
    body = {key: counts.most_common(1)[0][0] for key, counts in characters.items()}
    scales: dict[int, float] = {}
    for index, passage in passages.items():
        scale, after = passage.size / body[_scale_of(passage)], passages.get(index + 1)
        opens_text = not after.bold if after else index + 1 < len(drafts)
        if scale < 0.95 or not _could_be_heading(passage):
            continue
        if scale > _HEADING_SCALE:
            scales[index] = round(scale, 1)
        elif passage.bold and passage.stands_apart and opens_text:
            text = passage.lines[-1].text
            if len(passage.lines) < 3 and not ends_sentence(text) and text[-1].isalpha() and not passage.mono:
                scales[index] = 1
    ranks = {scale: rank for rank, scale in enumerate(sorted(set(scales.values()), reverse=True), start=1)}
    return {index: ranks[scale] for index, scale in scales.items()}


def _scale_of(passage: Passage) -> int:
    """Typed sizes compare across a document, and measured ones only within their page."""
    return passage.lines[0].page if passage.ocr else 0


def _could_be_heading(passage: Passage) -> bool:
    text = " ".join(line.text for line in passage.lines[:5])
    first = text.partition(" ")[0]
    return (
        len(text) <= _LONGEST_HEADING
        and len(passage.lines) < 5
        and sum(map(str.isalpha, text)) > max(1, 0.4 * len(text))
        and not _CAPTION.match(text)
        and LEADER not in text
        and not (len(first) == 1 and MARKER.fullmatch(first))
        and not (text.endswith((".", ",", ";")) and text.count(" ") > 5)
    )


def _by_page(paragraph: Paragraph) -> Iterator[Paragraph]:
    """Cuts a paragraph that runs over pages, each time after the sentence that crosses."""
    text, regions = paragraph.text, paragraph.regions
    if regions[0].page == regions[-1].page:
        yield paragraph
        return
    ends = iter([end for _, end in split_sentences(text)])
    start = first = end = 0
    for index, region in enumerate([*regions, Region(len(text), len(text), -1, regions[-1].box)]):
        if region.page == regions[first].page or region.start < start:
            continue
        while end < region.start - 1:
            end = next(ends, len(text))
        cut = end if end - region.start <= _LONGEST_OVERHANG else region.end
        last = index
        while last < len(regions) and regions[last].start < cut:
            last += 1
        own = (
            replace(r, start=max(r.start, start), end=min(r.end, cut)).moved(-start)
            for r in regions[first:last]
        )
        yield replace(paragraph, text=text[start:cut], page=regions[first].page, regions=tuple(own))
        start = cut + text.startswith(" ", cut)
        if start >= len(text):
            return
        first = last - 1 if regions[last - 1].end > start else last
