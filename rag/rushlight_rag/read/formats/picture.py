"""Reads PNG, JPEG and TIFF files with OCR. Each picture of a TIFF is a page."""

import warnings
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, BinaryIO

from rushlight_rag.read.document import ExtractionError, Gap
from rushlight_rag.read.ocr import LONGEST_SIDE
from rushlight_rag.read.source import Part, Source

if TYPE_CHECKING:
    from PIL.Image import Image

    from rushlight_rag.read.pages.model import Page

MOST_PIXELS = 120_000_000
TOO_MANY_PIXELS = "It has over 120 million pixels. Scale it down."
_A4_WIDTH = 595
"""In points. Few pictures know their true size."""
_SUBFILE_TYPE, _THUMBNAIL = 254, 1


def read_picture(source: Source) -> Iterable[Part]:
    if not source.ocr:
        return [Gap("the picture", "It is waiting for OCR.", awaits_ocr=True)]
    from rushlight_rag.read.pages.turning import paged_parts

    with open_picture(source.stream) as picture:
        return paged_parts(source, (partial(_read_page, picture) for _ in turned_pages(picture)))


def open_picture(stream: BinaryIO) -> "Image":
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"):
            return Image.open(stream, formats=("PNG", "JPEG", "TIFF"))
    except Image.DecompressionBombError as error:
        raise ExtractionError("too_large", f"The picture is too large. {TOO_MANY_PIXELS}") from error


def turned_pages(picture: "Image") -> Iterator[None]:
    """The further pictures of other formats are previews, or the frames of an animation."""
    yield
    for index in range(1, getattr(picture, "n_frames", 1) if picture.format == "TIFF" else 1):
        picture.seek(index)
        if not picture.getexif().get(_SUBFILE_TYPE, 0) & _THUMBNAIL:
            yield


def _read_page(picture: "Image", number: int) -> Iterator["Page | Gap"]:
    import numpy as np

    from rushlight_rag.read.ocr.scan import scanned
    from rushlight_rag.read.pages.model import Page
    from rushlight_rag.read.pages.turning import ILLEGIBLE

    if picture.width * picture.height > MOST_PIXELS:
        yield Gap(f"page {number}", TOO_MANY_PIXELS, number)
        return
    grey = as_seen(picture)
    points = _A4_WIDTH / min(grey.size)
    frame, is_legible = scanned(np.asarray(grey), (grey.width * points, grey.height * points))
    if not is_legible:
        yield Gap(f"page {number}", ILLEGIBLE, number)
    yield Page(number, [frame])


def as_seen(picture: "Image") -> "Image":
    """Grey, on white, upright, and no larger than OCR needs."""
    from PIL import Image, ImageOps

    picture.draft("L", (LONGEST_SIDE, LONGEST_SIDE))
    dots = picture.info.get("dpi", (1, 1))
    seen = ImageOps.exif_transpose(picture)
    if seen.mode.startswith(("I", "F")):  # Converting would cut 16 bits off at 255.
        deep = seen.convert("F")
        brightest = max(1.0, float(deep.getextrema()[1]))  # type: ignore[arg-type]
        seen = deep.point(lambda value: value * (255 / brightest))
    if seen.has_transparency_data:
        layers = seen.convert("RGBA")
        seen = Image.new("L", seen.size, 255)
        seen.paste(layers.convert("L"), mask=layers.getchannel("A"))
    # A fax has half as many dots down as across.
    stretch = float(dots[0] / dots[1]) if dots[1] and 1.5 < dots[0] / dots[1] < 2.5 else 1
    width, height = seen.width, seen.height * stretch
    # By area, so that a long receipt stays legible.
    scale = min(1, (0.71 * LONGEST_SIDE**2 / (width * height)) ** 0.5, 8 * LONGEST_SIDE / max(width, height))
    return seen.convert("L").resize(
        (max(1, round(width * scale)), max(1, round(height * scale))), reducing_gap=2
    )
