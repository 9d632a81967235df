"""Draws one page of a PDF or a scan as a JPEG. Only the readers' process imports this."""

import io
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from PIL import Image, UnidentifiedImageError

from rushlight_rag.read.document import DrawnPage, ExtractionError
from rushlight_rag.read.formats.pdf.reader import open_pdf
from rushlight_rag.read.formats.picture import (
    MOST_PIXELS,
    TOO_MANY_PIXELS,
    as_seen,
    open_picture,
    turned_pages,
)
from rushlight_rag.read.source import failures_in_words

_LONGEST_SIDE = 2000
_QUALITY = 88


def draw_page(path: Path, number: int) -> DrawnPage:
    """The page as the reader saw it, so that a passage's regions fit it."""
    with failures_in_words(), path.open("rb") as stream:
        is_pdf = b"%PDF-" in stream.read(1024)
        stream.seek(0)
        picture, count = _of_pdf(stream, number) if is_pdf else _of_picture(stream, number)
        picture.save(saved := io.BytesIO(), "JPEG", quality=_QUALITY)
    return DrawnPage(saved.getvalue(), count)


def _of_pdf(stream: BinaryIO, number: int) -> tuple[Image.Image, int]:
    with closing(open_pdf(stream)) as document:
        _require_page(number, len(document))
        with closing(document[number - 1]) as page:
            return page.render(_LONGEST_SIDE / max(page.get_size())).to_pil().convert("RGB"), len(document)


def _of_picture(stream: BinaryIO, number: int) -> tuple[Image.Image, int]:
    try:
        opened = open_picture(stream)
    except UnidentifiedImageError:
        raise ExtractionError("unsupported", "Only the pages of a PDF or a scan can be drawn.") from None
    with opened as picture:
        _require_page(number, count := sum(1 for _ in turned_pages(picture)))
        picture.seek(0)
        next(islice(turned_pages(picture), number - 1, None))
        if picture.width * picture.height > MOST_PIXELS:
            raise ExtractionError("too_large", TOO_MANY_PIXELS)
        return as_seen(picture), count


def _require_page(number: int, count: int) -> None:
    if not 1 <= number <= count:
        raise ExtractionError("unsupported", f"There is no page {number}: the file has {count}.")
