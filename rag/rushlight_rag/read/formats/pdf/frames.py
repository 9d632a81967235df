"""Sorts a page's characters by the direction in which they run, and makes words of them."""

import unicodedata
from collections.abc import Iterator

import numpy as np

from rushlight_rag.read.formats.pdf.geometry import centres, moved, moved_boxes, then, turning, within_any
from rushlight_rag.read.formats.pdf.glyphs import Font, Glyphs
from rushlight_rag.read.formats.pdf.native import Flags, Floats, Ints
from rushlight_rag.read.formats.pdf.strikes import close_holes, struck_by
from rushlight_rag.read.pages.model import Frame, Rule, Word
from rushlight_rag.read.pages.spelling import RIGHT_TO_LEFT

_MOST_SKEW = 6


def frames_of(
    glyphs: Glyphs, fonts: list[Font], rules: Floats, strikes: Floats, size: tuple[float, float], ocr: Flags
) -> Iterator[Frame]:
    """`strikes` are the boxes of annotations. `ocr` marks the characters that another program recognised."""
    _turn_vertical_writing(glyphs)
    struck = within_any(centres(glyphs.boxes), strikes)
    square = np.round(glyphs.angles / 90) * 90
    off = glyphs.angles - square
    directions = np.where(abs(off) < _MOST_SKEW, square, np.round(glyphs.angles / 5) * 5) % 360
    for direction in np.unique(directions).tolist():
        own = directions == direction
        frame, matrix = empty_frame(
            direction + (float(np.median(off[own])) if direction % 90 == 0 else 0), size
        )
        if direction % 90 == 0:
            for left, top, right, bottom in moved_boxes(rules, matrix).tolist():
                if right - left > bottom - top:
                    frame.across.append(Rule((top + bottom) / 2, left, right))
                else:
                    frame.down.append(Rule((left + right) / 2, top, bottom))
        frame.words = _words(glyphs.only(own), fonts, matrix, frame.across, struck[own], ocr[own])
        yield frame


def empty_frame(degrees: float, size: tuple[float, float]) -> tuple[Frame, Floats]:
    matrix = turning(degrees)
    _, top, _, bottom = moved_boxes(np.array([(0, 0, *size)]), matrix)[0].tolist()
    back = then(turning(-degrees), np.array([(1 / size[0], 0), (0, 1 / size[1]), (0, 0)]))
    (a, b), (c, d), (e, f) = back.tolist()
    return Frame([], (a, b, c, d, e, f), top, bottom), matrix


def _turn_vertical_writing(glyphs: Glyphs) -> None:
    """Upright characters that follow each other downwards read as a line turned clockwise does."""
    wide = (glyphs.codes >= 0x2E80) & (glyphs.codes < 0xFFF0) & (abs(glyphs.angles) < 1)
    if wide.sum() < 4:
        return
    middles = centres(glyphs.boxes)
    across, down = (np.diff(middles, axis=0) / glyphs.sizes[1:, None]).T
    stacked = wide[1:] & wide[:-1] & (abs(across) < 0.35) & (down > 0.6) & (down < 1.25)
    long = stacked[1:] & stacked[:-1]
    if long.sum() > 0.4 * wide.sum():
        own = np.append(stacked, False) | np.append(False, stacked)
        glyphs.angles[own] = 90
        glyphs.origins[own] = middles[own] - glyphs.sizes[own, None] * (0.35, 0)


def _words(
    glyphs: Glyphs, fonts: list[Font], matrix: Floats, rules: list[Rule], struck: Flags, ocr: Flags
) -> list[Word]:
    left, _, right, _ = moved_boxes(glyphs.boxes, matrix).T
    base, size = moved(glyphs.origins, matrix)[:, 1], glyphs.sizes
    if (
        is_slanted := abs(matrix[0]).min() > 0.12
    ):  # Upright boxes around slanted letters give only their middles.
        left, right = (moved(centres(glyphs.boxes), matrix)[:, 0] + side * size for side in (-0.45, 0.45))
    struck = struck | struck_by(left, right, base, size, rules)
    holes, order = (left[struck], right[struck], base[struck]), np.flatnonzero(~struck)
    if not len(order):
        return []
    spaced = glyphs.spaced[order]
    is_bidirectional = RIGHT_TO_LEFT.search(_text(glyphs.codes)) is not None
    if is_bidirectional:  # PDFium's order for these is neither as drawn nor as read.
        order = _as_shown(order, glyphs.codes, left, right, base, size)
        spaced = np.zeros(len(order), bool)
    left, right, base, size = left[order], right[order], base[order], size[order]
    is_mark = np.isin(glyphs.codes[order], _marks(glyphs.codes))
    reach = np.maximum(
        right[:-1], np.where(is_mark[:-1], np.append(right[0], right[:-2])[: len(left) - 1], -np.inf)
    )
    gap = (left[1:] - reach) / size[1:]
    # Ghostscript kerns with spaces of no width, and parts words by spacing their letters.
    is_f = glyphs.codes[order[:-1]] == ord("f")
    spaced[1:] &= (
        (abs(gap) > 0.04) | is_f | is_slanted | ocr[order[1:]] | (np.diff(glyphs.objects[order]) != 0)
    )
    gap -= 0 if is_bidirectional else _letter_spacing(gap, glyphs.objects[order])
    opens = np.append(
        True,
        ~is_mark[1:]
        & (
            spaced[1:]
            | (gap > 0.15)
            | (left[1:] < left[:-1] - 0.5 * size[1:])
            | (~is_mark[:-1] & (abs(np.diff(base)) > 0.12 * size[1:]))
            | (abs(np.diff(size)) > 0.08 * size[1:])
        ),
    )
    starts, text = np.flatnonzero(opens), _text(glyphs.codes[order])
    texts = [
        text[start:end] for start, end in zip(starts.tolist(), [*starts[1:].tolist(), None], strict=True)
    ]
    if not text.isascii():
        texts = [_tidied(each, is_bidirectional) for each in texts]
    styles = np.array([(font.bold, font.mono) for font in fonts])[glyphs.fonts[order[starts]]]
    columns = (
        np.minimum.reduceat(left, starts),
        np.maximum.reduceat(right, starts),
        base[starts],
        size[starts].round(2),
        spaced[starts],
        *styles.T,
        ocr[order[starts]],
        glyphs.detached[order[starts]],
    )
    words = list(map(Word, texts, *(column.tolist() for column in columns)))
    if struck.any():
        close_holes(words, *holes)
    return words


def _letter_spacing(gaps: Floats, objects: Ints) -> Floats:
    """For each gap inside a text object of several letters, the least gap in that object."""
    inside = np.append(np.diff(objects) == 0, False)
    starts = np.flatnonzero(np.diff(objects, prepend=0))
    lengths = np.diff(starts, append=len(objects))
    least = np.minimum.reduceat(np.where(inside, np.append(gaps, 0), np.inf), starts)
    spacing: Floats = (
        np.repeat(np.where((lengths > 3) & (least > 0) & (least < 0.45), least, 0), lengths) * inside
    )
    return spacing[:-1]


def _text(codes: Ints) -> str:
    return codes.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")


def _marks(codes: Ints) -> list[int]:
    return [code for code in set(codes[codes >= 0x300].tolist()) if unicodedata.category(chr(code)) == "Mn"]


def _tidied(text: str, is_bidirectional: bool) -> str:
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # PDFium gives halves.
    if is_bidirectional:  # Arabic's joined forms become its letters, in the order shown like the rest.
        return "".join(
            unicodedata.normalize("NFKC", c)[::-1] if "\ufb1d" <= c <= "\ufefc" else c for c in text
        )
    return text


def _as_shown(order: Ints, codes: Ints, left: Floats, right: Floats, base: Floats, size: Floats) -> Ints:
    """Each line from left to right. Letters that share a glyph, as lam and alef do, stay together."""
    middle = (left + right) / 2
    is_mark = np.isin(codes, _marks(codes))
    letters, base = order[~is_mark[order]], base.copy()
    if not len(letters):
        return order
    for mark in order[is_mark[order]].tolist():
        owner = letters[np.argmin(abs(middle[letters] - middle[mark]) + abs(base[letters] - base[mark]) / 2)]
        side = -1 if RIGHT_TO_LEFT.match(chr(codes[owner])) else 1
        middle[mark], base[mark] = middle[owner] + side * 0.01, base[owner]
        left[mark], right[mark] = left[owner], right[owner]
    by_height = order[np.argsort(base[order], kind="stable")]
    line = np.cumsum(np.diff(base[by_height], prepend=-np.inf) > 0.3 * size[by_height])
    is_lam = codes[by_height] == ord("ل")
    return by_height[np.lexsort((by_height, is_lam, middle[by_height], line))]
