"""Follows the text from column to column and from page to page, past what stands in its way."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, islice, pairwise
from statistics import median

from rushlight_rag.read.pages.alignment import Span
from rushlight_rag.read.pages.drafts import Draft, Ends, Grid, Passage, TextLine, drafts_of
from rushlight_rag.read.pages.margins import without_margins
from rushlight_rag.read.pages.model import Frame, Page, Word
from rushlight_rag.read.pages.wrapping import ends_sentence, runs_on

_MOST_LINES_PASSED = 3
_APART = 2.6
"""In ems, between the baselines of the body and of a head or foot that was kept."""
_WATERMARK_SCALE = 2.2
_MOST_WATERMARK_WORDS = 20


def joined_drafts(pages: Iterable[Page]) -> list[Draft]:
    drafts: list[Draft] = []
    column: list[tuple[Passage, Ends]] = []
    open_columns: Sequence[Span] = ()
    for page in without_margins(pages):
        frames = [*_without_watermark(page.frames[0]), *page.frames[1:]] if page.frames else []
        own = list(drafts_of(frames[0], page.number, open_columns)) if frames else []
        for draft, ends in _rest_of_sentence_first(own, column, page.number):
            open_columns = draft.columns if isinstance(draft, Grid) else ()
            if isinstance(draft, Grid) or ends is None:
                column = []
            else:
                if ends.opens_column:
                    broken, column = _broken_off(column, ends, page.number), []
                    if broken:
                        broken.lines += draft.lines
                        broken.ocr |= draft.ocr
                        column.append((broken, ends))
                        continue
                if ends.is_in_flow:
                    column.append((draft, ends))
            drafts.append(draft)
        for draft, _ in chain.from_iterable(drafts_of(frame, page.number, ()) for frame in frames[1:]):
            # A watermark is large, and no heading.
            drafts.append(replace(draft, size=0) if isinstance(draft, Passage) else draft)
        drafts += (Passage([TextLine(text, page.number, box)], 0) for text, box in page.comments)
    return drafts


def _without_watermark(frame: Frame) -> list[Frame]:
    """The frame, and then one of the large words that lie across its lines."""
    least = _WATERMARK_SCALE * median(word.size for word in frame.words) if frame.words else 0
    large = [word for word in frame.words if word.size > least]
    if not 0 < len(large) <= _MOST_WATERMARK_WORDS:
        return [frame]
    small = [word for word in frame.words if word.size <= least]
    bases = {word.base for word in large if sum(_lies_on(word, other) for other in small) > 1}
    over = [word for word in large if word.base in bases]
    if not over:
        return [frame]
    under = [word for word in frame.words if word.size <= least or word.base not in bases]
    return [replace(frame, words=under), replace(frame, words=over, across=[], down=[])]


def _lies_on(large: Word, small: Word) -> bool:
    return large.left < (small.left + small.right) / 2 < large.right and (
        -0.6 * small.size < large.base - small.base < 0.65 * large.size
    )


def _rest_of_sentence_first(
    page: list[tuple[Draft, Ends | None]], column: Sequence[tuple[Passage, Ends]], number: int
) -> list[tuple[Draft, Ends | None]]:
    """A head that stayed on the page is put after the sentence that it would part."""
    heads: list[tuple[Draft, Ends]] = []
    for index, (draft, ends) in enumerate(page[: _MOST_LINES_PASSED + 1]):
        if ends is None:
            break
        goes_on = ends.first.text[0].islower()
        if goes_on or ends.first is not ends.last or ends_sentence(ends.last.text):
            is_titled = any(h.first.bold or h.first.size > 1.1 * ends.first.size for _, h in heads)
            is_below = heads and _is_apart(heads[-1][1], ends) and (goes_on or not is_titled)
            if is_below and _broken_off(column, ends, number):
                return [(draft, ends._replace(opens_column=True)), *heads, *page[index + 1 :]]
            break
        heads.append((draft, ends._replace(opens_column=False, is_in_flow=False)))
    return page


def _broken_off(column: Sequence[tuple[Passage, Ends]], following: Ends, page: int) -> Passage | None:
    """The passage of the column before that ends in mid-sentence. Footnotes or a foot may stand below it."""
    body = [(passage, ends) for passage, ends in column if ends.last.size > 0.93 * following.first.size]
    candidates = body[-1:]
    for below, above in islice(pairwise(reversed(body)), _MOST_LINES_PASSED):
        if len(below[0].lines) > 1:
            break
        if _is_apart(above[1], below[1]):
            # What stands alone is a foot, unless it opens a sentence that plainly goes on.
            candidates = [above] * (not above[1].last.bold) + candidates * following.first.text[0].islower()
            break
    for passage, ends in candidates:
        goes_on = not ends_sentence(ends.last.text) and runs_on(ends.last, following.first, ends.column)
        if goes_on and passage.lines[-1].page >= page - 1:
            return passage
    return None


def _is_apart(upper: Ends, lower: Ends) -> bool:
    return lower.first.base - upper.last.base > _APART * lower.first.size
