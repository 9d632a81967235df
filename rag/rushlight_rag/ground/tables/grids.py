"""Puts a file's tables together again from its chunks, which cut them between rows and within wide ones."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from rushlight_rag.ground.pieces import Piece
from rushlight_rag.passage import Passage
from rushlight_rag.read.document import CELL_SEPARATOR

_LINE = re.compile(r"[^\n]+")
_SEPARATED_LINES = re.compile(r"(?:^[^\n]* \| [^\n]*(?:\n|\Z)){2,}", re.MULTILINE)
_SHEET_NAME = re.compile(r"\.(?:[ct]sv|xls[xbm]?|ods)(?:\.gz)?$", re.IGNORECASE)
_FIGURE = re.compile(r"\W{0,4}\d")
_LONGEST_CAPTION = 100
_LONG_CELL = 100
_LONGEST_REMARKS = 1000


@dataclass(slots=True)
class Row:
    names: tuple[str, ...]
    cells: tuple[str, ...]
    header: Piece
    line: Piece


@dataclass
class Grid:
    """Rows that follow each other under one header."""

    names: tuple[str, ...]
    heading: str
    caption: str
    rows: list[Row] = field(default_factory=list)


def is_a_sheet(name: str) -> bool:
    return bool(_SHEET_NAME.search(name))


def may_hold_a_table(passage: Passage) -> bool:
    return bool(table_spans(passage)) or is_a_sheet(passage.title)


def table_spans(passage: Passage) -> Sequence[tuple[int, int]]:
    if passage.layout:
        return passage.layout.tables
    return [found.span() for found in _SEPARATED_LINES.finditer(passage.text)]


def share_of_tables(passages: Sequence[Passage]) -> float:
    in_tables = sum(end - start for passage in passages for start, end in table_spans(passage))
    return in_tables / (sum(len(passage.text) for passage in passages) or 1)


def is_all_tables(passages: Sequence[Passage]) -> bool:
    """But for titles and remarks. An article may be half tables, and still answer most things in prose."""
    share = share_of_tables(passages)  # A lone column has none.
    prose = (1 - share) * sum(len(passage.text) for passage in passages)
    return share == 0 or share >= (0.5 if prose <= _LONGEST_REMARKS else 0.9)


def read_grids(passages: Sequence[Passage]) -> list[Grid]:
    grids: list[Grid] = []
    for caption, row in _whole_rows(passages):
        heading, last = row.line.passage.heading, grids[-1] if grids else None
        if last and caption is None and last.heading == heading and _are_alike(last.names, row.names):
            last.names = max(last.names, row.names, key=len)
        else:
            grids.append(Grid(row.names, heading, caption or ""))
        grids[-1].rows.append(row)
    for grid in grids:
        _align(grid)
    return grids or _lone_column(passages)


def _lines(passages: Sequence[Passage]) -> Iterator[tuple[str | None, Row]]:
    """Each with the text that stands right before it: None for none, and empty if it is no caption."""
    before: str | None = None
    for passage in passages:
        text, previous_end = passage.text, 0
        for start, end in [*table_spans(passage), (len(text), len(text))]:
            if prose := text[previous_end:start].strip():
                last_line = prose.rpartition("\n")[2]
                before = last_line if len(last_line) <= _LONGEST_CAPTION else ""
            previous_end = end
            if lines := [Piece(passage, *line.span(), "row") for line in _LINE.finditer(text, start, end)]:
                names = _cells(lines[0])
                for line in lines[1:]:
                    yield before, Row(names, _cells(line), lines[0], line)
                    before = None


def _cells(line: Piece) -> tuple[str, ...]:
    return tuple("" if cell == "-" else cell for cell in line.text.split(CELL_SEPARATOR))


def _whole_rows(passages: Sequence[Passage]) -> list[tuple[str | None, Row]]:
    """A wide row comes a few columns at a time, and a long cell a sentence at a time."""
    rows: list[tuple[str | None, Row]] = []
    opening: tuple[str, ...] = ()  # The names over the first part of the last row,
    latest: tuple[str, ...] = ()  # and over its last part.
    for caption, part in _lines(passages):
        last = rows[-1][1] if rows and caption is None else None
        if last and last.line.passage.heading != part.line.passage.heading:
            last = None
        if last and part.names == latest and _runs_on(last, part):
            last.cells = (*last.cells[:-1], f"{last.cells[-1]} {part.cells[0]}")
        elif last and part.names not in (opening, latest) and (shared := _shared(last, part)) is not None:
            last.cells += ("",) * (len(last.names) - len(last.cells)) + part.cells[shared:]
            last.names += part.names[shared:]
        else:
            rows.append((caption, part))
            opening = part.names
        latest = part.names
    return rows


def _runs_on(last: Row, part: Row) -> bool:
    is_cut = len(last.names) > len(part.names) or len(last.cells[-1]) > _LONG_CELL
    return (
        len(part.cells) == 1 and len(part.names) <= 2 and (is_cut or last.cells[-1].endswith(tuple(".!?。")))
    )


def _shared(last: Row, part: Row) -> int | None:
    """Each part opens with the row's first column, unless that is long. None if it is another row."""
    if (part.names[0], part.cells[0]) == (last.names[0], last.cells[0]):
        return None if part.names[1:2] == last.names[1:2] else 1
    return 0 if len(last.cells[0]) > _LONG_CELL and not set(part.names) & set(last.names) - {""} else None


def _are_alike(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    """A wide row leaves out the empty columns that have no name, and those past its end."""
    if first == second:
        return True
    shorter, longer = sorted(([name for name in names if name] for names in (first, second)), key=len)
    return bool(shorter) and longer[: len(shorter)] == shorter


def _align(grid: Grid) -> None:
    """A row that is still too long afterwards cannot be trusted."""
    width = len(grid.names)
    usual = next((_shape(row.cells) for row in grid.rows if len(row.cells) == width), None)
    for row in grid.rows:
        if row.names != grid.names:
            named = iter(cell for name, cell in zip(row.names, row.cells, strict=False) if name)
            row.cells = tuple(next(named, "") if name else "" for name in grid.names)
        elif (extra := len(row.cells) - width) > 0:  # A cell has the separator in it.
            cells = row.cells
            joined = (
                (*cells[:at], CELL_SEPARATOR.join(cells[at : at + extra + 1]), *cells[at + extra + 1 :])
                for at in range(width)
                if usual and not usual[at]
            )
            row.cells = next((each for each in joined if _shape(each) == usual), cells)
        else:
            row.cells += ("",) * -extra


def _shape(cells: Sequence[str]) -> list[bool]:
    return [bool(_FIGURE.match(cell)) for cell in cells]


def _lone_column(passages: Sequence[Passage]) -> list[Grid]:
    """A sheet of one column is read as paragraphs."""
    if not passages or not is_a_sheet(passages[0].title):
        return []
    lines = [Piece(each, *line.span(), "row") for each in passages for line in _LINE.finditer(each.text)]
    first = next((at for at, line in enumerate(lines) if _FIGURE.match(line.text)), 1)
    if not 0 < first < len(lines) or len({passage.heading for passage in passages}) > 1:
        return []
    header = lines[first - 1]
    rows = [Row((header.text,), (line.text,), header, line) for line in lines[first:]]
    return [Grid((header.text,), header.passage.heading, "", rows)]
