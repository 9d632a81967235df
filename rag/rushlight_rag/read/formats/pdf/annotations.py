"""What was added on top of a page: a form's values, typed notes, stamps, comments, files and strikes."""

import ctypes
import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium

from rushlight_rag.read.formats.lines import one_line
from rushlight_rag.read.formats.pdf.appearances import drawn_texts
from rushlight_rag.read.formats.pdf.geometry import moved_boxes
from rushlight_rag.read.formats.pdf.native import Floats, wide_text
from rushlight_rag.read.pages.model import Word
from rushlight_rag.read.pages.spelling import reordered

_UNSEEN = pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW
_SILENT = (pdfium.FPDF_ANNOT_LINK, pdfium.FPDF_ANNOT_POPUP)
_FIELD = pdfium.FPDF_ANNOT_WIDGET
_TYPED = (_FIELD, pdfium.FPDF_ANNOT_FREETEXT)
_WRITTEN = (pdfium.FPDF_FORMFIELD_TEXTFIELD, pdfium.FPDF_FORMFIELD_SIGNATURE)
_TICKED = (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON)
_CHOSEN = (pdfium.FPDF_FORMFIELD_COMBOBOX, pdfium.FPDF_FORMFIELD_LISTBOX)
_STAMPED = (pdfium.FPDF_ANNOT_STAMP, pdfium.FPDF_ANNOT_WATERMARK)
_COVERING = (pdfium.FPDF_ANNOT_SQUARE, pdfium.FPDF_ANNOT_FREETEXT, pdfium.FPDF_ANNOT_INK, *_STAMPED)
_DRAWS_TEXT = re.compile(r"T[jJ]|Do")
_FIGURES_ON_TWO_LINES = re.compile(r"(?<=\d) *[\r\n]\s*(?=\d)")
_FONT_SIZE = re.compile(r"(\d+\.?\d*) +Tf")


@dataclass(slots=True)
class Annotations:
    """In points on the page as it is shown."""

    words: list[Word] = field(default_factory=list)
    comments: list[tuple[str, Floats]] = field(default_factory=list)
    struck: list[Floats] = field(default_factory=list)
    covers: list[Floats] = field(default_factory=list)
    """What may hide the text below it."""
    files: list[Any] = field(default_factory=list)


def annotations_of(page: Any, number: int, form: Any, shown: Floats) -> Annotations:
    found = Annotations()
    only_drawn: dict[int, tuple[float, ...]] = {}
    kinds = []
    for index in range(pdfium.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium.FPDFPage_GetAnnot(page, index)
        try:
            kind = pdfium.FPDFAnnot_GetSubtype(annotation)
            if kind in _SILENT or pdfium.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
                continue
            rect = _rect(annotation)
            box = moved_boxes(np.array([rect]), shown)[0]
            if kind == pdfium.FPDF_ANNOT_STRIKEOUT:
                found.struck += list(moved_boxes(_marked(annotation), shown)) or [box]
            if kind in _COVERING:
                found.covers.append(box)
            if file := pdfium.FPDFAnnot_GetFileAttachment(annotation):
                found.files.append(pypdfium2.PdfAttachment(file, page.pdf))
            text = _value(annotation, form) if kind == _FIELD else _string(annotation, b"Contents")
            _add(found, text, kind in _TYPED, "Comment", box, _string(annotation, b"DA"))
            if (kind in _STAMPED or (kind in _TYPED and not text)) and _may_draw_text(annotation, kind, form):
                only_drawn[index] = rect
                kinds.append((kind, box))
        finally:
            pdfium.FPDFPage_CloseAnnot(annotation)
    for (kind, box), text in zip(kinds, drawn_texts(page, number, only_drawn) if kinds else (), strict=True):
        _add(found, text, kind in _TYPED, "Stamp", box)
    return found


def _add(
    found: Annotations, text: str, is_typed: bool, label: str, box: Floats, appearance: str = ""
) -> None:
    text = one_line(_FIGURES_ON_TWO_LINES.sub(", ", text))
    if text and not is_typed:
        found.comments.append((f"{label}: {text}", box))
    elif text and min(box[2:] - box[:2]) > 1:
        found.words.append(_typed(text, box, appearance))


def _rect(annotation: Any) -> tuple[float, ...]:
    rect = pdfium.FS_RECTF()
    pdfium.FPDFAnnot_GetRect(annotation, rect)
    (left, right), (bottom, top) = sorted((rect.left, rect.right)), sorted((rect.bottom, rect.top))
    return left, bottom, right, top


def _may_draw_text(annotation: Any, kind: int, form: Any) -> bool:
    if kind == _FIELD and (
        not form
        or pdfium.FPDFAnnot_GetFormFieldType(form, annotation) not in _WRITTEN
        or pdfium.FPDFAnnot_GetFormFieldFlags(form, annotation) & pdfium.FPDF_FORMFLAG_TEXT_PASSWORD
    ):
        return False
    drawing = wide_text(pdfium.FPDFAnnot_GetAP, annotation, pdfium.FPDF_ANNOT_APPEARANCEMODE_NORMAL)
    return _DRAWS_TEXT.search(drawing) is not None


def _string(annotation: Any, key: bytes) -> str:
    return wide_text(pdfium.FPDFAnnot_GetStringValue, annotation, key)


def _marked(annotation: Any) -> Floats:
    boxes, quad = [], pdfium.FS_QUADPOINTSF()
    for index in range(pdfium.FPDFAnnot_CountAttachmentPoints(annotation)):
        pdfium.FPDFAnnot_GetAttachmentPoints(annotation, index, ctypes.byref(quad))
        xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
        boxes.append((min(xs), min(ys), max(xs), max(ys)))
    return np.array(boxes).reshape(-1, 4)


def _value(widget: Any, form: Any) -> str:
    kind = pdfium.FPDFAnnot_GetFormFieldType(form, widget) if form else -1
    if kind < 0:  # Merging files often loses the form, and leaves its fields on the pages.
        is_text = _string(widget, b"FT") in ("Tx", "Ch")
        flags = ctypes.c_float()
        pdfium.FPDFAnnot_GetNumberValue(widget, b"Ff", flags)
        return (
            _string(widget, b"V")
            if is_text and not int(flags.value) & pdfium.FPDF_FORMFLAG_TEXT_PASSWORD
            else ""
        )
    if kind in _TICKED:
        return "☒" if pdfium.FPDFAnnot_IsChecked(form, widget) else "☐"
    if kind in _CHOSEN:
        options = range(pdfium.FPDFAnnot_GetOptionCount(form, widget))
        chosen = [n for n in options if pdfium.FPDFAnnot_IsOptionSelected(form, widget, n)]
        if chosen:
            return ", ".join(wide_text(pdfium.FPDFAnnot_GetOptionLabel, form, widget, n) for n in chosen)
    elif kind != pdfium.FPDF_FORMFIELD_TEXTFIELD:
        return ""
    if pdfium.FPDFAnnot_GetFormFieldFlags(form, widget) & pdfium.FPDF_FORMFLAG_TEXT_PASSWORD:
        return ""
    return wide_text(pdfium.FPDFAnnot_GetFormFieldValue, form, widget)


def _typed(text: str, box: Floats, appearance: str) -> Word:
    left, top, right, bottom = box.tolist()
    stated = _FONT_SIZE.search(appearance)
    size = min(bottom - top, (float(stated[1]) if stated else 0) or 10, 11)
    base = (top + bottom) / 2 + 0.3 * size if bottom - top < 3 * size else top + 1.2 * size
    return Word(reordered(text), left, min(right, left + 0.5 * size * len(text)), base, size, filled_in=True)
