"""A page's passages and tables. They keep no words, so that a long document takes little memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple, TypeGuard

from rushlight_rag.layout import Box
from rushlight_rag.read.pages.aligned import tables_among
from rushlight_rag.read.pages.alignment import Span
from rushlight_rag.read.pages.columns import columns_of
from rushlight_rag.read.pages.grids import merged, ruled_tables
from rushlight_rag.read.pages.model import Frame, Rect
from rushlight_rag.read.pages.phrases import Phrase, bounds, lines_of, phrases_of
from rushlight_rag.read.pages.rows import Sheet
from rushlight_rag.read.pages.signs import with_blanks_filled, with_fractions, with_underscores
from rushlight_rag.read.pages.spelling import reads_right_to_left
from rushlight_rag.read.pages.wrapping import are_items, ends_sentence, runs_on


class TextLine(NamedTuple):
    text: str
    page: int
    box: Box


@dataclass(slots=True)
class Passage:
    lines: list[TextLine]
    size: float
    """0 for what stands outside the flow of the text."""
    bold: bool = False
    mono: bool = False
    ocr: bool = False
    stands_apart: bool = False
    """Whether it has space above it, or opens a column."""


@dataclass(slots=True)
class Grid:
    page: int
    rows: list[list[list[str]]]
    """Rows of cells of lines."""
    boxes: list[Box]
    columns: list[Span]
    has_bold_header: bool
    ocr: bool


Draft = Passage | Grid


class Ends(NamedTuple):
    """A passage's first and last line, with which to tell whether another goes on from it."""

    first: Phrase
    last: Phrase
    column: Rect
    opens_column: bool
    is_in_flow: bool = True


def drafts_of(frame: Frame, page: int, open_columns: Sequence[Span]) -> Iterator[tuple[Draft, Ends | None]]:
    """`open_columns` are those of a table that ended the page before."""
    across, down = merged(frame.across), merged(frame.down)
    words = with_fractions(with_underscores(with_blanks_filled(frame.words), frame.across), frame.across)
    sheets, words = ruled_tables(words, across, down)
    for items in columns_of([*sheets, *(phrase for phrase in phrases_of(words) if phrase.text)]):
        parts: list[Phrase | Sheet] = []
        for is_text, run in groupby(items, _is_text):
            if is_text:
                parts += tables_among(lines_of(filter(_is_text, run)), across, open_columns)
            else:
                parts += run
            open_columns = ()
        for number, (_, group) in enumerate(groupby(parts, _is_text)):
            own = list(group)
            yield from _passages(
                [line for line in own if _is_text(line) and line.text], frame, page, not number
            )
            for sheet in (sheet for sheet in own if isinstance(sheet, Sheet)):
                yield from _passages(sheet.title, frame, page, is_first=False)
                yield _grid(sheet, frame, page), None


def _is_text(item: Phrase | Sheet) -> TypeGuard[Phrase]:
    return isinstance(item, Phrase)


def _passages(lines: list[Phrase], frame: Frame, page: int, is_first: bool) -> Iterator[tuple[Passage, Ends]]:
    if not lines:
        return
    pitches = [(b.base - a.base) / max(a.size, b.size) for a, b in pairwise(lines)]
    wrapped = sorted(
        p for p, line in zip(pitches, lines[1:], strict=True) if line.text[0].islower() and p < 2.6
    )
    leading = max(1.15, wrapped[len(wrapped) // 2]) if wrapped else 1.3
    start, column = 0, bounds(lines)
    for end in range(1, len(lines) + 1):
        near = bounds(lines[max(start, end - 3) : end + 1])
        # A quotation or an abstract has margins of its own.
        own = near if end - start > 1 else column
        if (
            end < len(lines)
            and pitches[end - 1] < 1.25 * leading
            and _joins(lines[end - 1], lines[end], own, end - start)
        ):
            continue
        whole = lines[start:end]
        for run in [[line] for line in whole] if are_items(whole) else [whole]:
            passage = Passage(
                [TextLine(line.text, page, frame.box(line.rect)) for line in run],
                round(run[0].size, 1),
                all(line.bold for line in run),
                all(word.mono for word in run[0].words),
                any(word.ocr for line in run for word in line.words),
                stands_apart=not start or pitches[start - 1] > 1.1 * leading,
            )
            yield passage, Ends(run[0], run[-1], column, is_first and not start)
            start += len(run)


def _joins(line: Phrase, following: Phrase, column: Rect, lines_so_far: int) -> bool:
    is_indented = 0.8 < (following.left - line.left) / line.size < 5 and lines_so_far > 1
    return runs_on(line, following, column) and not (is_indented and ends_sentence(line.text))


def _grid(sheet: Sheet, frame: Frame, page: int) -> Grid:
    rows = [[[line.text for line in cell if line.text] for cell in row.cells] for row in sheet.rows]
    if reads_right_to_left("".join(line for cell in rows[0] for line in cell)):
        rows = [row[::-1] for row in rows]
    bold = [all(line.bold for cell in row.cells for line in cell) for row in sheet.rows[:2]]
    ocr = any(line.words[0].ocr for row in sheet.rows for cell in row.cells for line in cell)
    boxes = [frame.box(row.rect) for row in sheet.rows]
    return Grid(page, rows, boxes, sheet.columns, bold == [True, False], ocr)
