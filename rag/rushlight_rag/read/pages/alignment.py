"""Tells how far lines keep to the same columns."""

import re
from collections.abc import Sequence
from itertools import pairwise

from rushlight_rag.read.pages.phrases import MARKER, YEAR, Line, Phrase, is_figure

Span = tuple[float, float]

_SECTION_NUMBER = re.compile(r"\d+(?:\.\d+)+\.?")
_FARTHEST_ROW, _FARTHEST_ALIGNED_ROW = 3.4, 4.6
_MOST_LONE_LINES = 8


def run_from(lines: Sequence[Line], start: int) -> tuple[list[Line], set[Phrase]]:
    """The lines from `start` that keep to the same columns, and their cells that spill into empty ones."""
    run, kept = [lines[start]], 1
    spilling: set[Phrase] = set()
    columns = spans_of(run[0])
    for index in range(start + 1, len(lines)):
        line, above = parted(lines[index], columns), run[-1][0]
        size = line[0].size
        pitch = (line[0].base - above.base) / max(size, above.size)
        farthest = _FARTHEST_ALIGNED_ROW if _is_next_row(line, run, columns) else _FARTHEST_ROW
        if pitch > farthest or size > 1.15 * max(phrase.size for phrase in run[kept - 1]):
            break
        if kept == len(run) > 1 and _is_a_label(line, lines[index + 1 : index + 2], columns):
            spilling.add(line[0])
            run.append(line)
            continue
        bridges = [phrase for phrase in line if len(overlapped(phrase, columns)) > 1]
        if kept > 1 and _spills(bridges, line, run[0]):
            spilling.add(bridges.pop())
        grown = spans_of([phrase for phrase in line if phrase not in spilling], columns)
        # A name and its figures may have seemed two columns, if no line has both.
        if bridges and (len(line) == 1 or any(_used(row, grown) < _used(row, columns) for row in run)):
            break
        if len(line) > 1 and _opens_another(line, run, kept):
            break
        run.append(line)
        is_inner = line[0].left > columns[0][1]
        is_wrapped = pitch < 1.7 and (is_inner or line[0].text[:1].islower())
        is_in_cell = is_inner and len(columns) > 2 and len(grown) == len(columns)
        is_sum = is_in_cell and is_figure(line[0].text) and pitch < 2.5
        if len(line) > 1 or ((is_wrapped or is_sum) and kept == len(run) - 1):
            kept, columns = len(run), grown
        elif len(run) - kept > _MOST_LONE_LINES or (line[0].right > columns[1][0] and not is_in_cell):
            break
    return run[:kept], spilling


def _is_next_row(line: Line, run: Sequence[Line], columns: Sequence[Span]) -> bool:
    """Whether it keeps so well to the columns and to the rows' pitch that it may stand farther off."""
    pitch = line[0].base - run[-1][0].base
    is_even = len(run) == 1 or pitch < 1.2 * (run[-1][0].base - run[-2][0].base)
    return is_even and _fits(line, columns)


def _is_a_label(line: Line, following: Sequence[Line], columns: Sequence[Span]) -> bool:
    """Whether a long line only names the group of rows that follows."""
    is_long = len(line) == 1 and line[0].left < columns[0][1] and line[0].right > columns[1][0]
    return is_long and any(_fits(row, columns) and not row[-1].bold for row in following)


def _fits(line: Line, columns: Sequence[Span]) -> bool:
    return (
        len(columns) > 2
        and any(is_figure(phrase.text) and not YEAR.fullmatch(phrase.text) for phrase in line[1:])
        and all(len(overlapped(phrase, columns)) == 1 for phrase in line)
    )


def _spills(bridges: Line, line: Line, header: Line) -> bool:
    """A long entry runs on under the next name, and its figures keep their places."""
    return (
        len(bridges) == 1
        and len(overlapped(bridges[0], spans_of(header))) > 1
        and any(is_figure(phrase.text) for phrase in line if phrase.left > bridges[0].right)
    )


def _opens_another(line: Line, run: Sequence[Line], kept: int) -> bool:
    """Whether this is a header: far wider than what came before, or words below figures after a break."""
    if len(line) > len(run[0]) + 1 and (kept == 1 or is_marker(run[kept - 1][0].text)):
        return True
    if kept < 2 or any(is_figure(phrase.text) for phrase in line):
        return False
    pitch, usual = line[0].base - run[-1][0].base, run[kept - 1][0].base - run[kept - 2][0].base
    has_title = any(lone[0].left < run[0][0].right for lone in run[kept:])
    is_break = has_title or pitch > max(2.2 * line[0].size, 1.4 * usual)
    return is_break and any(is_figure(phrase.text) for row in run[kept - 2 : kept] for phrase in row)


def is_marker(text: str) -> bool:
    return bool(MARKER.fullmatch(text) or _SECTION_NUMBER.fullmatch(text))


def spans_of(line: Line, others: Sequence[Span] = ()) -> list[Span]:
    spans: list[Span] = []
    for left, right in sorted([*others, *((phrase.left, phrase.right) for phrase in line)]):
        if spans and left < spans[-1][1]:
            spans[-1] = (spans[-1][0], max(right, spans[-1][1]))
        else:
            spans.append((left, right))
    return spans


def overlapped(phrase: Phrase, columns: Sequence[Span]) -> list[int]:
    return [n for n, (left, right) in enumerate(columns) if phrase.left < right and left < phrase.right]


def _used(line: Line, columns: Sequence[Span]) -> int:
    return len({column for phrase in line for column in overlapped(phrase, columns)})


def parted(line: Line, columns: Sequence[Span]) -> Line:
    """Cuts a phrase where two cells come close, but a gap still lies between their columns."""
    parts: Line = []
    for phrase in line:
        start, words = 0, phrase.words
        if len(words) > 1 and len(crossed := overlapped(phrase, columns)) > 1:
            for index, (last, word) in enumerate(pairwise(words), start=1):
                least = 0.62 if len(line) == 1 else 0 if word.detached else 0.4
                is_cut = word.left - last.right > least * phrase.size and any(
                    last.right < columns[n][0] and columns[n - 1][1] < word.left for n in crossed[1:]
                )
                if is_cut:
                    parts.append(Phrase(words[start:index], phrase.order))
                    start = index
        parts.append(Phrase(words[start:], phrase.order) if start else phrase)
    return parts
