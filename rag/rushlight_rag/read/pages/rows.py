"""A table on a page, and how its lines make rows where cells wrap."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from rushlight_rag.read.pages.model import Rect, Rule
from rushlight_rag.read.pages.phrases import Phrase, bounds, is_figure
from rushlight_rag.read.pages.wrapping import ends_sentence

_AMOUNT = re.compile(r"\d[.,]\d\d\b")

Cell = list[Phrase]
"""Its lines."""
Placed = dict[int, Phrase]
"""A line's phrases, by column."""


@dataclass(slots=True)
class Row:
    cells: list[Cell]
    rect: Rect


class Sheet:
    def __init__(self, rows: list[Row], columns: list[tuple[float, float]]) -> None:
        has_title = (
            len(rows) > 2 and len(columns) > 1 and not any(rows[0].cells[1:]) and all(rows[1].cells[1:])
        )
        self.title: Cell = rows[0].cells[0] if has_title else []
        self.rows, self.columns = rows[bool(self.title) :], columns
        self.left, self.right = columns[0][0], columns[-1][1]
        self.top, self.bottom = rows[0].rect.top, rows[-1].rect.bottom


def rows_of(lines: Sequence[Placed], width: int, rules: Sequence[Rule]) -> list[Row]:
    bases = [max(phrase.base for phrase in line.values()) for line in lines]
    ruled = [any(upper < rule.at < lower for rule in rules) for upper, lower in pairwise(bases)]
    pitches = [lower - upper for upper, lower in pairwise(bases)]
    body = sorted(pitches[1:] or pitches)
    row_pitch = body[len(body) * 4 // 5] if body else 0
    if body and body[-1] > 1.5 * row_pitch and _mostly_wraps(lines):
        row_pitch = body[-1]  # Rows so tall that the spaces between them are few.
    is_ruled = sum(ruled) > 2 and sum(ruled) >= len(ruled) / 4
    has_capitals = any(not line[0].text[:1].islower() for line in lines[1:] if 0 in line)
    rows: list[list[Cell]] = []
    for index, line in enumerate(lines):
        continues = (
            index > 0
            and not ruled[index - 1]
            and (is_ruled or not _leads_the_next(lines[index : index + 2], pitches[index - 1 : index + 1]))
            and _continues(rows[-1], line, pitches[index - 1], row_pitch, is_ruled, has_capitals)
        )
        if not continues:
            rows.append([[] for _ in range(width)])
        for column, phrase in line.items():
            rows[-1][column].append(phrase)
    return [Row(cells, bounds(line for cell in cells for line in cell)) for cells in rows]


def _mostly_wraps(lines: Sequence[Placed]) -> bool:
    """Whether cells open with a capital, and yet many lines do not."""
    cells = [phrase.text for line in lines[2:] for phrase in line.values()]
    opening = sum(phrase.text[:1].isupper() for phrase in lines[1].values())
    return opening == len(lines[1]) and sum(text[:1].islower() for text in cells) > 0.4 * len(cells)


def _leads_the_next(lines: Sequence[Placed], pitches: Sequence[float]) -> bool:
    """Where cells are set to the middle or the foot of their row, one that wraps begins above the rest."""
    return len(lines) > 1 and len(lines[0]) < len(lines[1]) and pitches[1] < 0.9 * pitches[0]


def _continues(
    row: list[Cell], line: Placed, pitch: float, row_pitch: float, is_ruled: bool, has_capitals: bool
) -> bool:
    """`has_capitals` says that rows open with a capital or a figure, so that a small letter tells."""
    ems = pitch / max(phrase.size for phrase in line.values())
    below = [(row[column][-1].text, phrase.text) for column, phrase in line.items() if row[column]]
    if ems > 1.7 or any(is_figure(above) and is_figure(text) for above, text in below):
        return False
    if 0 in line and row[0] and not is_ruled and _opens_row(row, line, ems):
        return False
    is_partial = len(line) < sum(map(bool, row))
    is_uneven = is_partial or (len(below) < len(line) and not row[0])
    if ems < 0.8 and len(below) == len(line) > 2:
        return False  # A formula's tall sign made a line between two rows.
    if ems < 0.8 or is_ruled or (pitch < 0.85 * row_pitch and (is_uneven or pitch < 0.75 * row_pitch)):
        return True
    if 0 in line and not has_capitals:
        return False
    if len(below) < len(line):
        # Figures set against the last line of a label that wraps.
        return len(below) == 1 == sum(map(bool, row)) and _goes_on(*below[0])
    if not is_partial:
        return all(_goes_on(above, text) and " " in above for above, text in below)
    if any(is_figure(text) for _, text in below):
        return False
    if 0 not in line:
        return True
    return _goes_on(row[0][0].text, line[0].text) and not any(text[:1].isupper() for _, text in below)


def _opens_row(row: list[Cell], line: Placed, ems: float) -> bool:
    """Empty rows between groups make the rows within one seem as close as a cell's lines."""
    above, text = row[0][-1].text, line[0].text
    has_amount = any(n and row[n] and _AMOUNT.search(p.text) and is_figure(p.text) for n, p in line.items())
    return not text[:1].islower() and (ems > 1.45 or has_amount or (above[:1] + text[:1]).isdigit())


def _goes_on(above: str, text: str) -> bool:
    return (text[0].islower() or text[0] == "(") and not above[0].islower() and not ends_sentence(above)
