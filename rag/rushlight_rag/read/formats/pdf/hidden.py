"""Finds the text that a page holds and does not show.

PDFium does not tell whether a layer is on, or what covers what. So where there is cause for doubt, the place
is drawn with the text and without it: text that changes nothing is hidden.
"""

import ctypes
import math
from collections.abc import Iterator
from contextlib import closing
from itertools import repeat
from typing import Any

import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium
from numpy.typing import NDArray

from rushlight_rag.read.formats.pdf.drawing import Drawing
from rushlight_rag.read.formats.pdf.geometry import areas, centres, within, within_any
from rushlight_rag.read.formats.pdf.glyphs import Font, Glyphs
from rushlight_rag.read.formats.pdf.native import Flags, Floats, Ints, bare, each, filled

_SCALE = 1.5
_MOST_PIXELS = 3_000_000
_LEAST_CHANGE = 6
_MOST_PATCHES = 300
_SMALLEST_POINTS = 1


def hidden_glyphs(page: Any, glyphs: Glyphs, fonts: list[Font], drawing: Drawing, covers: Floats) -> Flags:
    """`covers` are the boxes of annotations that may be opaque."""
    handles, owner = np.unique(glyphs.objects, return_inverse=True)
    objects = handles.tolist()
    modes = each("FPDFTextObj_GetTextRenderMode", objects)[owner]
    hidden: Flags = (modes == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE) | (glyphs.sizes < _SMALLEST_POINTS)
    colours = filled("FPDFPageObj_GetFillColor", objects, np.uint32, 4)[owner]
    # PDFium forgets a clip that cuts nothing off.
    clips = each("FPDFClipPath_CountPaths", each("FPDFPageObj_GetClipPath", objects).tolist())[owner]
    doubtful = (colours[:, :3].min(axis=1) > 245) | (colours[:, 3] < 8) | (clips > 0)
    doubtful |= within_any(centres(glyphs.boxes), covers)
    groups = [layer[owner] for layer in _layers(objects, drawing)]
    if drawing.patches:
        middles = centres(glyphs.boxes)
        depths = np.array([drawing.depths.get(handle, 0) for handle in objects])[owner]
        for index in np.argsort(-areas(np.array([patch.box for patch in drawing.patches])))[:_MOST_PATCHES]:
            patch = drawing.patches[index]
            if (inside := within(middles, patch.box)).any():
                groups.append(inside & (depths < patch.depth))
                if patch.colour:
                    doubtful |= inside & (abs(colours[:, :3] - patch.colour).max(axis=1) < _LEAST_CHANGE)
    # A font that this machine lacks may draw nothing, although others would see it.
    drawable = np.array([font.embedded for font in fonts])[glyphs.fonts] | (glyphs.codes < 0x250)
    for group in groups:
        members = np.flatnonzero(group & ~hidden & drawable)
        sample = members[len(members) // 2 :][:3]
        if len(members) and not _shown(page, glyphs, sample).all():
            hidden[members] = ~_shown(page, glyphs, members)
    if len(members := np.flatnonzero(doubtful & ~hidden & drawable)):
        hidden[members] = ~_shown(page, glyphs, members)
    return hidden


def _layers(objects: list[int], drawing: Drawing) -> Iterator[Flags]:
    """The text objects of each layer, and of each form, which may be a layer's."""
    names = [""] * len(objects)
    for index, count in enumerate(each("FPDFPageObj_CountMarks", objects).tolist()):
        if count > 0 or objects[index] in drawing.forms:
            marks = (bare("FPDFPageObj_GetMark")(objects[index], n) for n in range(count))
            layers = "".join(f"/{_layer_name(mark)}" for mark in marks if _mark_text(mark) == "OC")
            names[index] = f"{drawing.forms.get(objects[index], '')}{layers}"
    labels = np.array(names)
    return (labels == name for name in sorted(set(names) - {""})[:_MOST_PATCHES])


def _layer_name(mark: int) -> str:
    """A layer that depends on others has no name, and is judged alone."""
    return _mark_text(mark, b"Name") or str(mark)


def _mark_text(mark: int, key: bytes = b"") -> str:
    buffer, size = ctypes.create_string_buffer(256), ctypes.c_ulong()
    where = ctypes.addressof(buffer), len(buffer), ctypes.addressof(size)
    if key:
        name = ctypes.create_string_buffer(key)
        bare("FPDFPageObjMark_GetParamStringValue")(mark, ctypes.addressof(name), *where)
    else:
        bare("FPDFPageObjMark_GetName")(mark, *where)
    return buffer.raw[: max(0, size.value - 2)].decode("utf-16-le", "replace")


def set_drawn(objects: Ints, drawn: bool) -> None:
    each("FPDFPageObj_SetIsActive", np.unique(objects).tolist(), repeat(drawn))


def _shown(page: Any, glyphs: Glyphs, chosen: Ints) -> Flags:
    boxes = np.clip(glyphs.boxes[chosen], 0, [*page.get_size()] * 2)
    corner, far = boxes[:, :2].min(axis=0) - 1, boxes[:, 2:].max(axis=0) + 1
    scale = min(_SCALE, math.sqrt(_MOST_PIXELS / np.prod(far - corner)))
    start, size = np.floor(corner * scale).astype(int), np.ceil((far - corner) * scale).astype(int) + 2
    before = _drawn(page, scale, start, size)
    set_drawn(glyphs.objects[chosen], False)
    changed = abs(before - _drawn(page, scale, start, size)) > _LEAST_CHANGE
    set_drawn(glyphs.objects[chosen], True)
    totals = np.zeros(size[::-1] + 1, np.int32)
    totals[1:, 1:] = (changed[..., 0] | changed[..., 1] | changed[..., 2]).cumsum(0, np.int32).cumsum(1)
    inset = (boxes[:, 2:] - boxes[:, :2]) * (0.2, 0.05)  # Clear of its neighbours' edges.
    x0, y0 = (np.floor((boxes[:, :2] + inset) * scale).astype(int) - start).T
    x1, y1 = (np.ceil((boxes[:, 2:] - inset) * scale).astype(int) - start).T
    shown: Flags = (totals[y1, x1] - totals[y0, x1] - totals[y1, x0] + totals[y0, x0] > 0) | (x1 - x0 < 2)
    return shown


def _drawn(page: Any, scale: float, start: Ints, size: Ints) -> NDArray[np.int16]:
    width, height = size.tolist()
    with closing(pypdfium2.PdfBitmap.new_native(width, height, pdfium.FPDFBitmap_BGRx)) as bitmap:
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
        whole = (round(side * scale) for side in page.get_size())
        pdfium.FPDF_RenderPageBitmap(bitmap, page, *(-start).tolist(), *whole, 0, pdfium.FPDF_ANNOT)
        return np.array(bitmap.to_numpy(), np.int16)
