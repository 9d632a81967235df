"""A page's characters, as arrays."""

import ctypes
import re
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from rushlight_rag.read.formats.pdf.geometry import moved, moved_boxes
from rushlight_rag.read.formats.pdf.native import Characters, Flags, Floats, Ints, bare, each, filled

_LINE_END_HYPHEN = 2
"""PDFium's mark for one."""
_SPACES = [0x20, 0xA0, 0x3000, 0x202F, 0xF020, *range(0x2000, 0x200B)]
_BOLD = re.compile(r"bold|black|heavy|demi|medi(?!um)|^(?:cm|sf|ec)\w*bx|^cmb\d|-b[dI]?$", re.IGNORECASE)
_MONO = re.compile(r"mono|cour|consol|typewriter|menlo|nimbusmon|^(?:cm|sf|ec|tx)\w*tt", re.IGNORECASE)
_FIXED_PITCH, _FORCE_BOLD = 1, 1 << 18


@dataclass(frozen=True, slots=True)
class Font:
    name: str
    bold: bool
    mono: bool
    embedded: bool


@dataclass(slots=True)
class Glyphs:
    """One entry for each character but spaces, in points on the page as it is shown."""

    codes: Ints
    boxes: Floats
    origins: Floats
    """A point on the baseline."""
    sizes: Floats
    angles: Floats
    """Clockwise, in degrees."""
    spaced: Flags
    detached: Flags
    unmapped: Flags
    """Its font does not say which character it is, and its code stands in."""
    objects: Ints
    fonts: Ints

    def __len__(self) -> int:
        return len(self.codes)

    def only(self, chosen: Flags) -> "Glyphs":
        if chosen.all():
            return self
        kept = Glyphs(*(getattr(self, field.name)[chosen] for field in fields(self)))
        # A space before what is left out still parts its neighbours.
        kept.spaced = np.diff(np.cumsum(self.spaced)[chosen], prepend=-1) > 0
        return kept


def glyphs_of(layer: Any, shown: Floats) -> tuple[Glyphs, list[Font]]:
    characters = Characters(layer)
    codes = characters.each("FPDFText_GetUnicode", range(max(0, layer.count_chars())))
    is_space = np.isin(codes, _SPACES)
    places = np.flatnonzero(~is_space)
    objects = characters.each("FPDFText_GetTextObject", places.tolist())
    places, objects = places[objects != 0], objects[objects != 0]  # PDFium's own line ends have none.
    codes = np.where(codes == _LINE_END_HYPHEN, ord("-"), codes)[places]
    boxes = characters.filled("FPDFText_GetLooseCharBox", places.tolist(), np.float32, 4)
    # The rest is the same throughout a text object.
    opens = np.diff(objects, prepend=0) != 0
    run, firsts, handles = np.cumsum(opens) - 1, places[opens].tolist(), objects[opens].tolist()
    detached = opens.copy()
    after_space = np.flatnonzero(opens & is_space[places - 1] & (places > 0))
    detached[after_space] = characters.each("FPDFText_IsGenerated", (places[after_space] - 1).tolist()) == 1
    matrices = characters.filled("FPDFText_GetMatrix", firsts, np.float32, 6)
    points = filled("FPDFTextObj_GetFontSize", handles, np.float32, 1)[:, 0]
    along, up = (matrices[:, columns] * points[:, None] for columns in (slice(0, 2), slice(2, 4)))
    length = np.maximum(np.hypot(*along.T), 1e-9)
    sizes = abs(along[:, 0] * up[:, 1] - along[:, 1] * up[:, 0]) / length  # Slanting makes it no larger.
    direction = moved(along, shown) - shown[2]
    origins = characters.filled("FPDFText_GetCharOrigin", firsts, np.float64, 2, pointers=2)
    font_handles, fonts = np.unique(each("FPDFTextObj_GetFont", handles), return_inverse=True)
    glyphs = Glyphs(
        codes=np.where(codes > 0x10FFFF, 0, codes),
        boxes=np.nan_to_num(moved_boxes(boxes, shown)),
        origins=np.nan_to_num(moved(origins, shown))[run],
        sizes=np.nan_to_num(sizes)[run],
        angles=np.nan_to_num(np.degrees(np.arctan2(direction[:, 1], direction[:, 0])))[run],
        spaced=np.diff(np.cumsum(is_space)[places], prepend=-1) > 0,
        detached=detached,
        unmapped=(characters.each("FPDFText_HasUnicodeMapError", firsts) == 1)[run],
        objects=objects,
        fonts=fonts[run],
    )
    doubtful = np.flatnonzero(glyphs.unmapped)
    glyphs.unmapped[doubtful] = characters.each("FPDFText_HasUnicodeMapError", places[doubtful].tolist()) == 1
    described = [_font(font) for font in font_handles.tolist()]
    _size_nameless_fonts(glyphs, described)
    return glyphs, described


def _font(handle: int) -> Font:
    buffer = ctypes.create_string_buffer(256)
    bare("FPDFFont_GetBaseFontName")(handle, ctypes.addressof(buffer), len(buffer))
    name = buffer.value.decode("latin-1").rpartition("+")[2]
    flags = max(0, bare("FPDFFont_GetFlags")(handle))
    return Font(
        name,
        bold=bool(flags & _FORCE_BOLD or _BOLD.search(name)),
        mono=bool(_MONO.search(name) or (flags & _FIXED_PITCH and "glyphless" not in name.lower())),
        embedded=bare("FPDFFont_GetIsEmbedded")(handle) == 1,
    )


def _size_nameless_fonts(glyphs: Glyphs, fonts: list[Font]) -> None:
    """A Type 3 font has a scale of its own, so its nominal size may mean nothing."""
    for number, font in enumerate(fonts):
        if not font.name and (own := glyphs.fonts == number).any():
            sides = glyphs.boxes[own, 2:] - glyphs.boxes[own, :2]
            measured = 1.35 * np.percentile(sides.max(axis=1), 85)
            nominal = np.median(glyphs.sizes[own])
            if nominal > 0 and not 0.4 < measured / nominal < 2.5:
                glyphs.sizes[own] *= measured / nominal
