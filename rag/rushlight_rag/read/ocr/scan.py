"""Sets a picture of a page upright and level, and places its words and ruled lines."""

import math
import re
from collections.abc import Iterator
from statistics import median

import cv2
import numpy as np
from numpy.typing import NDArray

from rushlight_rag.read.ocr.models import Grey, Reading, find_lines, read_line
from rushlight_rag.read.pages.model import Frame, Rule, Word

Points = NDArray[np.float64]

_LEAST_CONFIDENCE = 0.75
_MOST_LOST = 10
"""The length, in heights, that may be illegible before the page is a gap: a signature, but no sentence."""
_WIDEST_LINE = 120
"""In heights. The model's memory grows with it."""


def scanned(picture: Grey, size: tuple[float, float]) -> tuple[Frame, bool]:
    """The words, in points on a page of `size`, and whether all of the text was legible."""
    height, width = picture.shape
    quads = find_lines(picture) if np.ptp(picture) > 24 else np.zeros((0, 4, 2))
    degrees = _direction(picture, quads)
    matrix, level = _levelled(picture, degrees)
    points = size[0] / width
    back = cv2.invertAffineTransform(matrix).T * (1 / width, 1 / height) / [[points], [points], [1]]
    frame = Frame([], tuple(back.ravel().tolist()), 0, len(level) * points)
    lines: list[list[Word]] = []
    lost = 0.0
    for quad in quads @ matrix[:, :2].T + matrix[:, 2]:
        crop, corners = _cropped(level, quad)
        reading = read_line(crop)
        length = crop.shape[1] / crop.shape[0]
        if _is_legible(reading, length):
            lines.append(list(_words(reading, crop, corners * points)))
        elif length > 4:  # Shorter ones are specks, ticks and parts of drawings.
            lost += length
    frame.words = _in_few_sizes(lines)
    if frame.words:
        em = median(word.size for word in frame.words) / points
        frame.across, frame.down = _rules(level, em, points)
    return frame, lost <= _MOST_LOST


def _is_legible(reading: Reading, length: float) -> bool:
    """In a script that it does not know, the model is sure of a few letters and skips the rest."""
    return (
        reading.confidence >= _LEAST_CONFIDENCE
        and len(reading.places) > 0.6 * (length - 2)
        and bool(reading.places)
    )


def _direction(picture: Grey, quads: Points) -> float:
    """Clockwise, in degrees: along the longest lines, the way in which they read better."""
    if not len(quads):
        return 0
    tops, sides = quads[:, 1] - quads[:, 0], quads[:, 3] - quads[:, 0]
    along = np.where((np.hypot(*sides.T) > 1.5 * np.hypot(*tops.T))[:, None], sides, tops)
    longest = np.argsort(-np.hypot(*along.T))[:15]
    degrees = float(np.sort(np.degrees(np.arctan2(along[longest, 1], along[longest, 0])))[len(longest) // 2])
    degrees = _sharpest(picture, quads, degrees)
    scores = []
    for candidate in (degrees, degrees + 180):
        matrix, level = _levelled(picture, candidate)
        crops = [_cropped(level, quad)[0] for quad in quads[longest[:3]] @ matrix[:, :2].T + matrix[:, 2]]
        readings = [read_line(crop[:, : 10 * len(crop)]) for crop in crops]
        scores.append(sum(reading.confidence**4 * len(reading.places) for reading in readings))
        if candidate == degrees and abs(degrees) < 45 and min(r.confidence for r in readings) > 0.97:
            break
    return degrees + 180 * int(np.argmax(scores))


def _sharpest(picture: Grey, quads: Points, degrees: float) -> float:
    """The nearby angle at which the text falls into the fewest rows. Short lines' boxes hide it."""
    mask = np.zeros_like(picture)
    for quad in quads:
        cv2.fillConvexPoly(mask, quad.round().astype(np.int32), 255)
    y, x = np.nonzero(np.logical_and(cv2.Canny(picture, 40, 120), mask))
    if not len(x):
        return degrees
    x, y = x[:: 1 + len(x) // 30_000], y[:: 1 + len(y) // 30_000]

    def sharpness(angle: float) -> float:
        rows = (y * math.cos(math.radians(angle)) - x * math.sin(math.radians(angle))) / 3
        return float((np.bincount((rows - rows.min()).astype(int)) ** 2).sum())

    return float(max(degrees + np.linspace(-3, 3, 61), key=sharpness))


def _levelled(picture: Grey, degrees: float) -> tuple[Points, Grey]:
    height, width = picture.shape
    matrix = np.asarray(cv2.getRotationMatrix2D((0, 0), degrees, 1), np.float64)
    corners = np.array([(0, 0), (width, 0), (0, height), (width, height)]) @ matrix[:, :2].T
    matrix[:, 2] = -corners.min(axis=0)
    size = np.ceil(np.ptp(corners, axis=0)).astype(int).tolist()
    return matrix, np.asarray(
        cv2.warpAffine(picture, matrix, size, borderMode=cv2.BORDER_REPLICATE), np.uint8
    )


def _cropped(picture: Grey, quad: Points) -> tuple[Grey, Points]:
    """The line by itself, and its corners from the top left."""
    corners = np.roll(quad, -int(quad.sum(axis=1).argmin()), axis=0)
    height = max(2, round(math.dist(corners[0], corners[3])))
    width = min(_WIDEST_LINE * height, max(2, round(math.dist(corners[0], corners[1]))))
    target = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
    matrix = cv2.getPerspectiveTransform(corners.astype(np.float32), target)
    crop = cv2.warpPerspective(picture, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(crop, np.uint8), corners


def _words(reading: Reading, crop: Grey, corners: Points) -> Iterator[Word]:
    left, right = corners[[0, 3], 0].mean(), corners[[1, 2], 0].mean()
    top, bottom = corners[:2, 1].mean(), corners[2:, 1].mean()
    rise, foot = _extent(crop, reading.text)
    size, base = float(rise * (bottom - top)), float(top + foot * (bottom - top))
    middles = iter(float(left + place * (right - left)) for place in reading.places)
    last: Word | None = None
    for text in reading.text.split():
        own = [next(middles) for _ in text]
        word = Word(text, own[0] - 0.3 * size, own[-1] + 0.3 * size, base, size, ocr=True)
        if last and word.left - last.right < 1.1 * size:  # The places are too coarse to tell smaller gaps.
            word.left = min(word.left, last.right + 0.3 * size)
        yield (last := word)


def _extent(crop: Grey, text: str) -> tuple[float, float]:
    """The type's size and its baseline, as shares of the crop's height. The margin around it varies."""
    _, light = cv2.threshold(crop, 0, 1, cv2.THRESH_BINARY | cv2.THRESH_OTSU)
    ink = np.asarray(1 - light if light.mean() > 0.5 else light, np.uint8)
    boxes = cv2.connectedComponentsWithStats(ink)[2][1:, :4]
    _, top, width, height = boxes.T
    whole = (height > 0.2 * len(crop)) & (top > 0) & (top + height < len(crop)) & (width < 5 * len(crop))
    if not whole.any():
        return 0.7, 0.75
    foot = float(np.percentile((top + height)[whole], 40, method="nearest"))
    tall = 0.72 if re.search(r"[^acegmnopqrsuvwxyz\W]", text) else 0.5
    return max(0.3, (foot - top[whole].min()) / tall / len(crop)), foot / len(crop)


def _in_few_sizes(lines: list[list[Word]]) -> list[Word]:
    """Measured sizes scatter, so those near the usual one, or near a step above it, become that."""
    words = [word for line in lines for word in line]
    usual = median(word.size for word in words) if words else 0
    for word in words:
        scale = word.size / usual
        word.size = usual * (1 if scale < 1.25 else 1.4 if scale < 1.65 else 2)
    return words


def _rules(picture: Grey, em: float, points: float) -> tuple[list[Rule], list[Rule]]:
    ink = cv2.adaptiveThreshold(picture, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, 25, 20)
    found = []
    for turned, ems in ((ink, 3), (np.ascontiguousarray(ink.T), 1.6)):
        thick = cv2.dilate(turned, np.ones((3, 1), np.uint8))
        long = cv2.morphologyEx(thick, cv2.MORPH_OPEN, np.ones((1, max(9, int(ems * em))), np.uint8))
        boxes = cv2.connectedComponentsWithStats(long)[2][1:].tolist()
        found.append(
            [
                Rule((y + height / 2) * points, (x - 2) * points, (x + width + 2) * points)
                for x, y, width, height, area in boxes
                if area / width < 0.35 * em and (width > 6 * em or ems < 3)
            ]
        )
    return found[0], found[1]
