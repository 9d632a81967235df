"""A passage as the pieces that can be quoted, each with the others that it makes no sense without."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from rushlight_rag.layout import Layout
from rushlight_rag.passage import Passage
from rushlight_rag.read.document import CELL_SEPARATOR
from rushlight_rag.sentences import split_sentences

_LINE = re.compile(r"[^\n]+")
BULLET = re.compile(r"\s*(?:[-*•]|\d{1,3}[.)])\s")
_LONGEST_BARE_ITEM = 80
_LEANS_ON_PREVIOUS = re.compile(
    r"(?:It|Its|They|Their|He|His|She|Her|This|These|That|Those|Such|Er|Sie|Diese[mnrs]?)\b|[它他她这该]"
)


@dataclass(frozen=True)
class Unit:
    """A sentence, a list item or a table row. `needs`, `header` and `section` are indexes of other units."""

    start: int
    end: int
    needs: Sequence[int] = ()
    header: int | None = None
    section: int | None = None
    """A row of one cell, such as "Assets:", that stands over the rows after it."""


def split_units(passage: Passage) -> list[Unit]:
    units: list[Unit] = []
    for kind, lines in _runs_of_lines(passage):
        first = len(units)
        if kind == "row" and len(lines) > 1:
            units += _rows(lines, first)
        elif kind == "item" and (len(lines) > 1 or BULLET.match(lines[0].group())):
            # A list is one answer: any item, or the sentence that introduces it, brings the rest.
            whole = range(max(first - 1, 0), first + len(lines))
            if units and units[-1].header is None:
                units[-1] = replace(units[-1], needs=whole)
            units += [Unit(*line.span(), needs=whole) for line in lines]
        else:
            for line in lines:
                for start, end in split_sentences(line.group()):
                    leans = units and _LEANS_ON_PREVIOUS.match(line.group(), start)
                    needs = range(len(units) - 1, len(units)) if leans else range(0)
                    units.append(Unit(line.start() + start, line.start() + end, needs))
    return units


def _rows(lines: Sequence[re.Match[str]], first: int) -> Iterator[Unit]:
    yield Unit(*lines[0].span())
    section = None
    for index, line in enumerate(lines[1:], start=first + 1):
        if CELL_SEPARATOR in lines[0].group() and CELL_SEPARATOR not in line.group():
            yield Unit(*line.span(), needs=(first,), header=first)
            section = index
        else:
            needs = (first,) if section is None else (first, section)
            yield Unit(*line.span(), needs=needs, header=first, section=section)


def _runs_of_lines(passage: Passage) -> Iterator[tuple[str, list[re.Match[str]]]]:
    """Neighbouring lines of one kind. An empty line ends a run, since a table's header follows one."""
    for block in re.finditer(r"[^\n]+(?:\n[^\n]+)*", passage.text):
        lines = [line for line in _LINE.finditer(passage.text, *block.span()) if not line.group().isspace()]
        for kind, run in groupby(lines, lambda line: _kind(line, passage.layout)):
            yield kind, list(run)


def _kind(line: re.Match[str], layout: Layout | None) -> str:
    text = line.group().rstrip()
    # Without a layout, as from a retriever of the user's own, the separator is the only sign of a table.
    if layout is None and CELL_SEPARATOR in text:
        return "row"
    if layout and any(start <= line.start() < end for start, end in layout.tables):
        return "row"
    if BULLET.match(text) or (len(text) <= _LONGEST_BARE_ITEM and text[-1] not in ".!?:。！？："):
        return "item"
    return "prose"
