"""Puts right the characters that a font misnames, and finds those that nothing can."""

import re

import numpy as np

from rushlight_rag.read.formats.model.symbols import as_drawn
from rushlight_rag.read.formats.pdf.glyphs import Font, Glyphs
from rushlight_rag.read.formats.pdf.native import Flags, Ints

UNKNOWN = 0xFFFD

_SYMBOL_FONT = re.compile(r"(symbol|webdings|wingdings)[ -]?([23])?(?:MT|PS|[-,].*)?", re.IGNORECASE)
# Where TeX's two text encodings have these. Its older fonts name no characters.
_TEX = dict(zip(b"\x0b\x0c\x0d\x0e\x0f\x1b\x1c\x1d\x1e\x1f\x10\x11\x15\x16", "ﬀﬁﬂﬃﬄﬀﬁﬂﬃﬄ“”–—", strict=True))
_DINGBATS = b"\x6e\x6f\x71\x75\x76\xa7\xa8\xd8\xe0\xfb\xfc\xfd\xfe"
"""The usual bullets, arrows and ticks."""
_ACCENTS = {
    ord(accent): mark
    for accent, mark in zip(
        "`´¨ˆ˜ˇ¸˚¯˘˙˝",
        "\u0300\u0301\u0308\u0302\u0303\u030c\u0327\u030a\u0304\u0306\u0307\u030b",
        strict=True,
    )
}


def mend(glyphs: Glyphs, fonts: list[Font]) -> Flags:
    """Changes the codes in place. Returns which characters stay unknown."""
    codes = glyphs.codes
    codes[codes == 0xAD] = ord("-")  # A soft hyphen that is drawn is a hyphen.
    for number, font in enumerate(fonts):
        if family := _symbol_family(font.name):
            is_letter = (codes | 0x20 >= ord("a")) & (codes | 0x20 <= ord("z"))
            own = (glyphs.fonts == number) & (glyphs.unmapped | is_letter | (codes >> 8 == 0xF0))
            codes[own] = [ord(as_drawn(chr(code), family)) for code in codes[own].tolist()]
            glyphs.unmapped[own] = False
    _leave_private_page(glyphs, fonts)
    is_tex = not any(fonts[number].name for number in set(glyphs.fonts[glyphs.unmapped].tolist()))
    if glyphs.unmapped.any() and _is_ascii(codes[glyphs.unmapped], is_tex):
        codes[glyphs.unmapped] = [ord(_TEX.get(c, chr(c))) for c in codes[glyphs.unmapped].tolist()]
        glyphs.unmapped[:] = False
    is_private = ((codes >= 0xE000) & (codes <= 0xF8FF)) | (codes >= 0xF0000)
    is_control = (codes < 0x20) | ((codes >= 0x7F) & (codes < 0xA0))
    unknown: Flags = glyphs.unmapped | is_private | (is_control & (codes != 9)) | (codes == UNKNOWN)
    codes[unknown] = UNKNOWN
    _attach_accents(glyphs)
    return unknown


def _leave_private_page(glyphs: Glyphs, fonts: list[Font]) -> None:
    """Other fonts there stand in for Symbol or Wingdings, as LibreOffice's does, or hide plain letters."""
    stands_alone = glyphs.spaced & np.append(glyphs.spaced[1:], True)
    for index in np.flatnonzero(glyphs.codes >> 8 == 0xF0).tolist():
        code = int(glyphs.codes[index]) & 0xFF
        if stands_alone[index] and code in _DINGBATS:
            glyphs.codes[index] = ord(as_drawn(chr(code), "wingdings"))
        elif "symbol" in fonts[glyphs.fonts[index]].name.lower() or code == 0xB7:
            glyphs.codes[index] = ord(as_drawn(chr(code), "symbol"))
        else:
            glyphs.codes[index], glyphs.unmapped[index] = code, True


def _symbol_family(name: str) -> str | None:
    match = _SYMBOL_FONT.fullmatch(name)
    return " ".join(filter(None, match.groups())) if match else None


def _is_ascii(codes: Ints, is_tex: bool) -> bool:
    """Many fonts that name no characters simply keep to ASCII. Others number their glyphs as they come."""
    text = "".join(map(chr, codes.tolist()))
    letters = re.findall("[a-z]", text.lower())
    if sum(character < " " for character in text) > 0.08 * len(text):
        return False
    if is_tex and sum(map(str.islower, text)) > 0.3 * len(text):  # A listing has too few vowels for the rest.
        return True
    if len(letters) < 30:
        return is_tex and sum(map(str.isalnum, text)) > 0.4 * len(text)
    return len(letters) > 0.35 * len(text) and 0.2 < sum(c in "aeiou" for c in letters) / len(letters) < 0.6


def _attach_accents(glyphs: Glyphs) -> None:
    """TeX draws an accent by itself, next to its letter in order and over it on the page."""
    codes, boxes = glyphs.codes, glyphs.boxes
    for index in np.flatnonzero(np.isin(codes, list(_ACCENTS))).tolist():
        middle = (boxes[index, :2] + boxes[index, 2:]) / 2
        for letter in (index + 1, index - 1):
            if (
                codes[index] not in _ACCENTS
                or not 0 <= letter < len(codes)
                or not chr(codes[letter]).isalpha()
            ):
                continue
            if (boxes[letter, :2] < middle).all() and (middle < boxes[letter, 2:]).all():
                first, second = sorted((index, letter))
                base = ord("i") if codes[letter] == ord("ı") else codes[letter]
                codes[first], codes[second] = base, ord(_ACCENTS[codes[index]])
                boxes[index], glyphs.origins[index] = boxes[letter], glyphs.origins[letter]
                glyphs.spaced[second] = False
