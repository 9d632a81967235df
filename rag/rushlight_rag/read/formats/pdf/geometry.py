"""Points and boxes under a matrix. A matrix is 3 by 2, and a box is left, top, right and bottom."""

import math
from typing import Any

import numpy as np

from rushlight_rag.read.formats.pdf.native import Flags, Floats


def as_shown(page: Any) -> Floats:
    """From the page's own space to points from the top left corner of the page as it is shown."""
    left, bottom, right, top = page.get_bbox()
    return np.array(
        {
            0: [(1, 0), (0, -1), (-left, top)],
            90: [(0, 1), (1, 0), (-bottom, -left)],
            180: [(-1, 0), (0, 1), (right, -bottom)],
            270: [(0, -1), (-1, 0), (top, right)],
        }[page.get_rotation()],
        np.float64,
    )


def turning(degrees: float) -> Floats:
    """Makes level what runs at this angle."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.array([(cos, -sin), (sin, cos), (0, 0)])


def then(first: Floats, second: Floats) -> Floats:
    return np.vstack([first[:2] @ second[:2], moved(first[2:], second)])


def moved(points: Floats, matrix: Floats) -> Floats:
    result: Floats = points[:, :1] * matrix[0] + points[:, 1:2] * matrix[1] + matrix[2]
    return result


def moved_boxes(boxes: Floats, matrix: Floats) -> Floats:
    one, other = moved(boxes[:, :2], matrix), moved(boxes[:, 2:], matrix)
    return np.hstack([np.minimum(one, other), np.maximum(one, other)])


def centres(boxes: Floats) -> Floats:
    return (boxes[:, :2] + boxes[:, 2:]) / 2


def areas(boxes: Floats) -> Floats:
    return np.maximum(boxes[:, 2] - boxes[:, 0], 0) * np.maximum(boxes[:, 3] - boxes[:, 1], 0)


def within(points: Floats, box: Floats) -> Flags:
    x, y = points.T
    inside: Flags = (box[0] <= x) & (x <= box[2]) & (box[1] <= y) & (y <= box[3])
    return inside


def within_any(points: Floats, boxes: Floats) -> Flags:
    inside = np.zeros(len(points), bool)
    for box in boxes:
        inside |= within(points, box)
    return inside
