"""Reads a PDF a page at a time. A page that cannot be read is a gap, and the rest is kept."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from typing import Any, BinaryIO

import pypdfium2
import pypdfium2.raw as pdfium

from rushlight_rag.read.document import Gap, encrypted
from rushlight_rag.read.formats.pdf.page import Lack, typed_page
from rushlight_rag.read.ocr import LONGEST_SIDE
from rushlight_rag.read.pages.model import Page, combined
from rushlight_rag.read.pages.turning import ILLEGIBLE, PageReader, paged_parts
from rushlight_rag.read.source import Part, Source

_PAGES_AN_OPENING = 250
"""PDFium keeps what it has parsed until the file is closed, so a long one is opened anew now and then."""
_MOST_DOTS_A_POINT = 300 / 72
_AWAITED: dict[Lack, str] = {
    "scan": "It is a scan or a picture, and is waiting for OCR.",
    "picture": "A picture on it may hold text, and is waiting for OCR.",
    "garbled": "Its fonts do not say which letters they draw, so it is waiting for OCR.",
    "outlines": "It is a drawing that may hold text, and is waiting for OCR.",
}


@dataclass(slots=True)
class _Gathered:
    """From the pages so far."""

    files: list[tuple[str, bytes | None]] = field(default_factory=list)
    """Each name, with nothing if the file is damaged."""
    pictures: set[bytes] = field(default_factory=set)


def read_pdf(source: Source) -> Iterator[Part]:
    gathered = _Gathered()
    with closing(open_pdf(source.stream)) as document:
        count = len(document)
        is_dynamic = document.get_formtype() == pdfium.FORMTYPE_XFA_FULL
        gathered.files += (
            _unpacked(document.get_attachment(n), source) for n in range(document.count_attachments())
        )
    if is_dynamic:
        yield Gap("the form", "Only Adobe's programs show this kind of form. Print it to a PDF from one.")
    yield from paged_parts(source, _readers(source, count, gathered), has_more=lambda: bool(gathered.files))
    for name, content in dict.fromkeys(gathered.files):
        if content is None:
            yield Gap(f"the attachment {name}", "It is damaged.")
        else:
            yield from source.nested(content, name, f"the attachment {name}")


def open_pdf(stream: BinaryIO) -> Any:
    try:
        document = pypdfium2.PdfDocument(stream)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise encrypted() from error
        raise
    if document.get_formtype() != pdfium.FORMTYPE_NONE:
        # A configuration of our own has no script engine, so nothing in the form can run.
        document.init_forms(pdfium.FPDF_FORMFILLINFO(version=2, xfa_disabled=True))
    return document


def _unpacked(attachment: Any, source: Source) -> tuple[str, bytes | None]:
    try:
        content = bytes(attachment.get_data())
    except pypdfium2.PdfiumError:
        return attachment.get_name(), None
    source.spend(len(content))
    return attachment.get_name(), content


def _readers(source: Source, count: int, gathered: _Gathered) -> Iterator[PageReader]:
    for first in range(0, count, _PAGES_AN_OPENING):
        with closing(open_pdf(source.stream)) as document:
            for _ in range(first, min(count, first + _PAGES_AN_OPENING)):
                yield partial(_read_page, document, source, gathered)


def _read_page(document: Any, source: Source, gathered: _Gathered, number: int) -> Iterator[Page | Gap]:
    with closing(document[number - 1]) as drawn:
        page, lack, files = typed_page(drawn, number, document.formenv, gathered.pictures)
        gathered.files += (_unpacked(file, source) for file in files)
        if lack and source.ocr:
            from rushlight_rag.read.ocr.scan import scanned

            size = drawn.get_size()
            scale = min(LONGEST_SIDE / max(size), _MOST_DOTS_A_POINT)
            picture = drawn.render(scale, grayscale=True, draw_annots=False, may_draw_forms=False)
            frame, is_legible = scanned(picture.to_numpy(), size)
            page.frames = combined([*page.frames, frame])
            if not is_legible or (lack == "garbled" and not frame.words):
                yield Gap(f"page {number}", ILLEGIBLE, number)
        elif lack:
            yield Gap(f"page {number}", _AWAITED[lack], number, awaits_ocr=True)
    yield page
