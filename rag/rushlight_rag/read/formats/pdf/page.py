"""Reads one page, and tells whether its text layer is the whole of it."""

import math
from contextlib import closing
from typing import Any, Literal

import numpy as np

from rushlight_rag.read.formats.pdf.annotations import Annotations, annotations_of
from rushlight_rag.read.formats.pdf.characters import mend
from rushlight_rag.read.formats.pdf.drawing import Drawing, drawing_of, fingerprint
from rushlight_rag.read.formats.pdf.frames import empty_frame, frames_of
from rushlight_rag.read.formats.pdf.geometry import areas, as_shown, centres, within, within_any
from rushlight_rag.read.formats.pdf.glyphs import Glyphs, glyphs_of
from rushlight_rag.read.formats.pdf.hidden import hidden_glyphs, set_drawn
from rushlight_rag.read.formats.pdf.native import Flags, Floats
from rushlight_rag.read.pages.model import Frame, Page, Rect, combined

Lack = Literal["scan", "picture", "garbled", "outlines"]
"""Why a page needs OCR."""

_LARGE_PICTURES, _SMALLEST_PICTURE = 0.2, 0.02
"""As shares of the page."""
_STAMP = 0.04
"""The most of a scan that typed text may cover. A page of print covers a third."""
_FEWEST_IN_A_LAYER = 20
_MOST_PICTURES = 400


def typed_page(page: Any, number: int, form: Any, met: set[bytes]) -> tuple[Page, Lack | None, list[Any]]:
    """Also gives the files pinned to the page, which afterwards draws only what this did not read.

    `met` gathers the file's small pictures, so that a logo goes to OCR once.
    """
    shown, size = as_shown(page), page.get_size()
    drawing, notes = drawing_of(page, shown), annotations_of(page, number, form, shown)
    with closing(page.get_textpage()) as layer:
        glyphs, fonts = glyphs_of(layer, shown)
    typed = glyphs.objects
    sheet = np.array([0, 0, *size])
    glyphs = glyphs.only(within(centres(glyphs.boxes), sheet))
    pictures = np.clip(np.array([*drawing.pictures.values()]).reshape(-1, 4), 0, [*size, *size])
    pictures = pictures[np.argsort(-areas(pictures))[:_MOST_PICTURES]]
    hidden = (
        hidden_glyphs(page, glyphs, fonts, drawing, np.array(notes.covers))
        if len(glyphs)
        else np.zeros(0, bool)
    )
    on_pictures = within_any(centres(glyphs.boxes), pictures)
    recognised = _recognised_layer(hidden, on_pictures, areas(pictures).sum() / math.prod(size))
    kept = ~hidden | recognised
    glyphs, recognised, on_pictures = glyphs.only(kept), recognised[kept], on_pictures[kept]
    garbled = _garbled(glyphs, mend(glyphs, fonts))
    lack = None if recognised.any() else _lack(glyphs, on_pictures, pictures, drawing, math.prod(size))
    if not lack and not recognised.any() and _has_new_picture(glyphs, drawing, math.prod(size), met):
        lack = "picture"
    if garbled.any():
        typed = np.setdiff1d(typed, np.setdiff1d(glyphs.objects[garbled], glyphs.objects[~garbled]))
        glyphs, recognised, lack = glyphs.only(~garbled), recognised[~garbled], "garbled"
    if lack:
        set_drawn(typed, False)
    rules = np.vstack([np.zeros((0, 4)), *drawing.rules])
    frames = list(frames_of(glyphs, fonts, rules, np.array(notes.struck), size, recognised))
    return _page(number, frames, notes, size), lack, notes.files


def _recognised_layer(hidden: Flags, on_pictures: Flags, pictured: float) -> Flags:
    """A scanner hides its text over or under the picture."""
    layer = hidden & on_pictures
    outweighs = layer.sum() >= max(_FEWEST_IN_A_LAYER, (~hidden & on_pictures).sum())
    return layer & (outweighs and pictured >= _LARGE_PICTURES)


def _garbled(glyphs: Glyphs, unknown: Flags) -> Flags:
    """The text to leave to OCR. A lone unknown symbol is a formula's; unknown words are a font's."""
    in_words = unknown[2:] & unknown[1:-1] & unknown[:-2] & ~glyphs.spaced[2:] & ~glyphs.spaced[1:-1]
    if in_words.sum() < 2:
        return np.zeros(len(glyphs), bool)
    counts = np.bincount(glyphs.fonts)
    is_bad = np.bincount(glyphs.fonts, unknown) > 0.3 * counts
    has_words = np.bincount(glyphs.fonts[2:], in_words, len(counts)) > 1
    garbled: Flags = (is_bad & has_words)[glyphs.fonts]
    return garbled


def _lack(glyphs: Glyphs, on_pictures: Flags, pictures: Floats, drawing: Drawing, area: float) -> Lack | None:
    pictured, printed = min(area, areas(pictures).sum()), areas(glyphs.boxes)
    is_bare = printed.sum() < _STAMP * area / 4
    is_large = pictured > (_LARGE_PICTURES if len(glyphs) else _SMALLEST_PICTURE) * area
    if is_large and printed[on_pictures].sum() < _STAMP * pictured:
        return "scan" if is_bare else "picture"
    return "outlines" if len(glyphs) < 40 and drawing.segments > 600 else None


def _has_new_picture(glyphs: Glyphs, drawing: Drawing, area: float, met: set[bytes]) -> bool:
    """Such as a table or a receipt that was pasted in. One that has text typed all over it is a ground."""
    known, middles, printed = len(met), centres(glyphs.boxes), areas(glyphs.boxes)
    for handle, box in drawing.pictures.items():
        own = math.prod(box[2:] - box[:2])
        if own > _SMALLEST_PICTURE * area and printed[within(middles, box)].sum() < _STAMP * own:
            met.add(fingerprint(handle))
    return len(met) > known


def _page(number: int, frames: list[Frame], notes: Annotations, size: tuple[float, float]) -> Page:
    upright, _ = empty_frame(0, size)
    upright.words = notes.words
    comments = [(text, upright.box(Rect(*box.tolist()))) for text, box in notes.comments]
    return Page(number, combined([*frames, upright]), comments)
