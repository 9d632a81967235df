"""Reads what stamps, signatures and fields draw, where they store no text.

PDFium extracts only a page's own text. So they are merged into an otherwise empty copy of their page.
"""

from collections.abc import Collection
from contextlib import closing
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium


def drawn_texts(page: Any, number: int, boxes: dict[int, tuple[float, ...]]) -> list[str]:
    """`boxes` has each annotation's left, bottom, right and top, by its index."""
    with closing(pypdfium2.PdfDocument.new()) as copy:
        copy.import_pages(page.pdf, [number - 1])
        with closing(copy[0]) as emptied:
            _keep_only(emptied, boxes)
            pdfium.FPDFPage_Flatten(emptied, pdfium.FLAT_NORMALDISPLAY)
        with closing(copy[0]) as merged, closing(merged.get_textpage()) as layer:
            return [layer.get_text_bounded(*box) for box in boxes.values()]


def _keep_only(page: Any, annotations: Collection[int]) -> None:
    for index in reversed(range(pdfium.FPDFPage_GetAnnotCount(page))):
        if index not in annotations:
            pdfium.FPDFPage_RemoveAnnot(page, index)
    for index in range(pdfium.FPDFPage_CountObjects(page)):
        pdfium.FPDFPageObj_SetIsActive(pdfium.FPDFPage_GetObject(page, index), False)
    page.gen_content()
