"""What a page draws besides text: ruled lines, filled shapes and pictures."""

import ctypes
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any

import numpy as np
import pypdfium2.raw as pdfium

from rushlight_rag.read.formats.pdf.geometry import moved, moved_boxes, then
from rushlight_rag.read.formats.pdf.native import Floats, Ints, address, bare, each, filled

_THICKEST_RULE = 3.2
_MOST_SHAPES = 3000
_MOST_SEGMENTS = 20_000
"""Past these a page is a map or a plot, and its shapes are not looked into."""


@dataclass(frozen=True, slots=True)
class Patch:
    """An opaque shape or a picture, which may hide text."""

    box: Floats
    depth: int
    colour: tuple[float, ...] | None = None


@dataclass(slots=True)
class Drawing:
    """Boxes are on the page as it is shown. An object's depth is its place in the order of drawing."""

    rules: list[Floats] = field(default_factory=list)
    """Arrays of thin boxes."""
    patches: list[Patch] = field(default_factory=list)
    pictures: dict[int, Floats] = field(default_factory=dict)
    """By their objects."""
    depths: dict[int, int] = field(default_factory=dict)
    forms: dict[int, int] = field(default_factory=dict)
    """The reusable part that a text object is in, if any."""
    segments: int = 0
    """Of shapes that are no rules. Text that was turned into outlines has thousands."""


def drawing_of(page: Any, shown: Floats) -> Drawing:
    drawing, handle = Drawing(), address(page.raw)
    objects = each("FPDFPage_GetObject", repeat(handle), range(bare("FPDFPage_CountObjects")(handle)))
    _add(drawing, objects, shown, form=0, first_depth=0)
    return drawing


def _add(drawing: Drawing, objects: Ints, matrix: Floats, form: int, first_depth: int) -> int:
    """Returns the next depth. PDFium limits how deep forms nest."""
    kinds = each("FPDFPageObj_GetType", objects.tolist())
    depths = first_depth + np.arange(len(objects))
    nested = 0
    for index in np.flatnonzero(kinds == pdfium.FPDF_PAGEOBJ_FORM).tolist():
        inner = int(objects[index])
        parts = each("FPDFFormObj_GetObject", repeat(inner), range(bare("FPDFFormObj_CountObjects")(inner)))
        start = int(depths[index])
        count = _add(drawing, parts, then(_matrix(inner), matrix), inner, start) - start
        depths[index + 1 :] += count
        nested += count
    texts = objects[kinds == pdfium.FPDF_PAGEOBJ_TEXT].tolist()
    drawing.depths.update(zip(texts, depths[kinds == pdfium.FPDF_PAGEOBJ_TEXT].tolist(), strict=True))
    if form:
        drawing.forms.update(zip(texts, repeat(form)))
    if (is_picture := kinds == pdfium.FPDF_PAGEOBJ_IMAGE).any():
        own = objects[is_picture]
        for handle, box, depth in zip(own.tolist(), _bounds(own, matrix), depths[is_picture], strict=True):
            if min(box[2:] - box[:2]) <= 1.5 and max(box[2:] - box[:2]) > 3:  # As dvips draws a rule.
                drawing.rules.append(box[None])
            else:
                drawing.pictures[handle] = box
                drawing.patches.append(Patch(box, depth))
    if (is_path := kinds == pdfium.FPDF_PAGEOBJ_PATH).any():
        _add_paths(drawing, objects[is_path], depths[is_path], matrix)
    return first_depth + len(objects) + nested


def fingerprint(picture: int) -> bytes:
    """The same for a picture on whichever page it is drawn."""
    read = bare("FPDFImageObj_GetImageDataRaw")
    buffer = ctypes.create_string_buffer(read(picture, 0, 0))
    read(picture, ctypes.addressof(buffer), len(buffer))
    return hashlib.sha256(buffer).digest()


def _matrix(handle: int) -> Floats:
    return filled("FPDFPageObj_GetMatrix", [handle], np.float32, 6, as_struct=True).reshape(3, 2)


def _bounds(objects: Ints, matrix: Floats) -> Floats:
    return moved_boxes(filled("FPDFPageObj_GetBounds", objects.tolist(), np.float32, 4), matrix)


def _add_paths(drawing: Drawing, paths: Ints, depths: Ints, matrix: Floats) -> None:
    boxes = _bounds(paths, matrix)
    sides = boxes[:, 2:] - boxes[:, :2]
    counts = each("FPDFPath_CountSegments", paths.tolist())
    is_thin = (sides.min(axis=1) <= _THICKEST_RULE) & (counts <= 6)
    drawing.rules.append(boxes[is_thin & (sides.max(axis=1) > 2 * sides.min(axis=1))])
    drawing.segments += int(counts[~is_thin].sum())
    shapes = np.flatnonzero(~is_thin)
    if len(shapes) > _MOST_SHAPES or drawing.segments > _MOST_SEGMENTS:
        return
    handles = paths[shapes].tolist()
    modes = filled("FPDFPath_GetDrawMode", handles, np.int32, 2).tolist()
    colours = filled("FPDFPageObj_GetFillColor", handles, np.uint32, 4).tolist()
    for index, handle, (fills, strokes), colour in zip(shapes, handles, modes, colours, strict=True):
        if fills and colour[3] == 255:
            drawing.patches.append(Patch(boxes[index], depths[index], tuple(colour[:3])))
        if (strokes or counts[index] > 6) and sides[index].max() > 12:
            edges = np.array([*_edges(handle, int(counts[index]))]).reshape(-1, 4)
            own = then(_matrix(handle), matrix)
            extent = abs(moved(edges[:, 2:], own) - moved(edges[:, :2], own))
            drawing.rules.append(
                moved_boxes(edges[(extent.min(axis=1) < 0.6) & (extent.max(axis=1) > 4)], own)
            )


def _edges(path: int, count: int) -> Iterator[tuple[float, float, float, float]]:
    segment_of, point_of, kind_of = map(
        bare, ("FPDFPath_GetPathSegment", "FPDFPathSegment_GetPoint", "FPDFPathSegment_GetType")
    )
    point = (ctypes.c_float * 2)()
    x, last = ctypes.addressof(point), (0.0, 0.0)
    for index in range(count):
        segment = segment_of(path, index)
        point_of(segment, x, x + 4)
        here = point[0], point[1]
        if kind_of(segment) == pdfium.FPDF_SEGMENT_LINETO:  # PDFium adds the line that closes a shape.
            yield (*last, *here)
        last = here
