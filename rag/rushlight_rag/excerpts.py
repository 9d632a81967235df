"""A page or a span of a stored file, as running text under its headings."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from rushlight_rag.errors import RagError
from rushlight_rag.passage import Passage


@dataclass(frozen=True)
class Excerpt:
    """Offsets are characters of the whole file's text."""

    text: str
    start: int
    next_start: int | None
    """None at the end of the file, or of the page that was asked for."""
    total_characters: int
    page: int | None
    """The one that it starts on."""
    last_page: int | None
    """The file's last page that has text."""


def excerpt_of(
    passages: Sequence[Passage],
    length: int,
    start: int = 0,
    page: int | None = None,
    position: int | None = None,
) -> Excerpt:
    """Begins at the latest of `start`, the top of `page`, and the passage at `position`."""
    headings = ["", *(passage.heading for passage in passages)]
    pieces = [
        f"{passage.heading}\n{passage.text}\n" if passage.heading not in ("", before) else f"{passage.text}\n"
        for passage, before in zip(passages, headings, strict=False)
    ]
    starts = [0, *accumulate(map(len, pieces))]
    last_page = max((passage.page for passage in passages if passage.page), default=None)
    end = starts[-1]
    if page is not None:
        if not (on_page := [at for at, passage in enumerate(passages) if passage.page == page]):
            why = f"Its last is {last_page}." if last_page else "It has no pages: give start instead."
            raise RagError("invalid_request", f"This file has no text on a page {page}. {why}", param="page")
        start, end = max(start, starts[on_page[0]]), starts[on_page[-1] + 1]
    if position is not None:
        start = max(start, starts[max(sum(passage.position <= position for passage in passages) - 1, 0)])
    if start >= end:
        raise RagError("invalid_request", f"start is {start}, but the text ends at {end}.", param="start")
    stop = min(start + length, end)
    first = passages[sum(begins <= start for begins in starts) - 1]
    return Excerpt(
        "".join(pieces)[start:stop], start, stop if stop < end else None, starts[-1], first.page, last_page
    )
