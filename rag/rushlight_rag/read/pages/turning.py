"""Goes through a file's pages. One that fails is a gap, and the others are read."""

from collections.abc import Callable, Iterable, Iterator

from rushlight_rag.read import progress
from rushlight_rag.read.document import ExtractionError, Gap
from rushlight_rag.read.pages.blocks import blocks_of
from rushlight_rag.read.pages.model import Page
from rushlight_rag.read.source import Part, Source

PageReader = Callable[[int], Iterable[Page | Gap]]
"""Given the page's number."""

ILLEGIBLE = (
    "OCR could not make out some or all of its text: it may be blurred, handwritten, or in a script other "
    "than Latin, Greek, Chinese or Japanese."
)
_DAMAGED = "It is damaged. Save or scan it again."
_TOO_HARD = "Reading it takes too much time or memory, or crashes the reader. Save or scan it again."


def paged_parts(
    source: Source, readers: Iterable[PageReader], has_more: Callable[[], bool] = lambda: False
) -> list[Part]:
    """`has_more` tells, once they are read, whether the file has text besides its pages."""
    gaps: list[Gap] = []

    def pages() -> Iterator[Page]:
        for number, read in enumerate(readers, start=1):
            for result in _attempt(read, number):
                if isinstance(result, Gap):
                    gaps.append(result)
                else:
                    source.spend(sum(len(word.text) for frame in result.frames for word in frame.words))
                    yield result
        progress.begin_step()  # The last page is not to blame for what follows.

    blocks = list(blocks_of(pages()))
    # Inside another file, a picture with no text is no loss.
    if (
        not blocks
        and not has_more()
        and not any(gap.awaits_ocr for gap in gaps)
        and (gaps or not source.depth)
    ):
        raise _failure(gaps)
    return [*blocks, *gaps]


def _attempt(read: PageReader, number: int) -> list[Page | Gap]:
    if not progress.begin_step():
        return [Gap(f"page {number}", _TOO_HARD, number)]
    try:
        return list(read(number))
    except ExtractionError:
        raise
    except Exception as error:  # PDFium, Pillow and OCR each fail in their own ways.
        return [Gap(f"page {number}", _TOO_HARD if isinstance(error, MemoryError) else _DAMAGED, number)]


def _failure(gaps: list[Gap]) -> ExtractionError:
    if not gaps:
        return ExtractionError(
            "no_text_layer", "No text was found in the file: it is blank, or only pictures."
        )
    if gaps[0].reason == ILLEGIBLE:
        return ExtractionError("no_text_layer", f"No text could be read. {ILLEGIBLE}")
    return ExtractionError(
        "damaged" if gaps[0].reason == _DAMAGED else "too_large", f"No page could be read. {gaps[0].reason}"
    )
