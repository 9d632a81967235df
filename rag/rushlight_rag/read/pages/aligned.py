"""Finds tables that only their alignment shows, among the lines of one column."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from rushlight_rag.read.pages.alignment import Span, is_marker, overlapped, parted, run_from, spans_of
from rushlight_rag.read.pages.model import Rule
from rushlight_rag.read.pages.phrases import Line, Phrase, is_figure, joined
from rushlight_rag.read.pages.rows import Placed, Sheet, rows_of
from rushlight_rag.read.pages.spelling import LEADER

_CODE = re.compile(r"[;{}=]|/\*|^#|//")
_NAMES_AND_FIGURES = re.compile(r"(?:FN)+(?!F)|(?:NF)+")
"""Over columns that have only a name (N), only cells (F), or both."""
_CURRENCY = frozenset("$€£¥")


def tables_among(
    lines: Sequence[Line], rules: Sequence[Rule], open_columns: Sequence[Span]
) -> Iterator[Phrase | Sheet]:
    """Each table, and each other line as one phrase. The first line may be a last row of `open_columns`."""
    lines = [_with_currencies(line) for line in lines]
    lines[0] = parted(lines[0], open_columns)
    start = 0
    while start < len(lines):
        run, spilling = run_from(lines, start) if len(lines[start]) > 1 else ([], set())
        sheet = (
            _sheet(run, spilling, rules) if len(run) > 1 else _last_row(run, () if start else open_columns)
        )
        if sheet:
            yield sheet
            start += len(run)
        else:
            refused = max(1, len(run) - 2)  # Trying each line of a long list again would be quadratic.
            yield from map(joined, lines[start : start + refused])
            start += refused


def _last_row(run: list[Line], columns: Sequence[Span]) -> Sheet | None:
    placed = {found[0]: p for line in run for p in line if len(found := overlapped(p, columns)) == 1}
    if not run or len(placed) < len(run[0]):
        return None
    return Sheet(rows_of([placed], len(columns), []), list(columns))


def _with_currencies(line: Line) -> Line:
    """Accountants set the sign at the cell's left edge, far from its figure."""
    whole: Line = []
    for phrase in line:
        if whole and whole[-1].text in _CURRENCY and is_figure(phrase.text):
            phrase = joined([whole.pop(), phrase])
        whole.append(phrase)
    return whole


def _sheet(run: list[Line], spilling: set[Phrase], rules: Sequence[Rule]) -> Sheet | None:
    within = [[phrase for phrase in line if phrase not in spilling] for line in run]
    columns = _under_their_names(spans_of([phrase for line in within for phrase in line]), within)
    lines: list[Placed] = []
    for line in run:
        cells: dict[int, Line] = {}
        for phrase in line:
            cells.setdefault((overlapped(phrase, columns) or [0])[0], []).append(phrase)
        lines.append({column: joined(cell) for column, cell in cells.items()})
    wide = [line for line in lines if len(line) > 1]
    if len(wide) < 2 or not _is_table(wide, columns):
        return None
    width = columns[-1][1] - columns[0][0]
    long_rules = [r for r in rules if min(r.end, columns[-1][1]) - max(r.start, columns[0][0]) > 0.8 * width]
    rows = rows_of(lines, len(columns), long_rules)
    return Sheet(rows, columns) if len(rows) > 1 else None


def _under_their_names(columns: list[Span], run: list[Line]) -> list[Span]:
    """A name need not overlap figures at the right of its column, nor short words at the left."""
    named = {n for phrase in run[0] for n in overlapped(phrase, columns)}
    filled = {n for line in run[1:] for phrase in line for n in overlapped(phrase, columns)}
    kinds = "".join("." if n in named & filled else "N" if n in named else "F" for n in range(len(columns)))
    # An odd one out at the left is a column of labels below an empty corner.
    pairs = {n for found in _NAMES_AND_FIGURES.finditer(kinds) for n in range(*found.span(), 2)}
    return [
        (left, columns[n + 1][1] if n in pairs else right)
        for n, (left, right) in enumerate(columns)
        if n - 1 not in pairs
    ]


def _is_table(wide: list[Placed], columns: list[Span]) -> bool:
    phrases = [phrase for line in wide for phrase in line.values()]
    if any(LEADER.strip() in phrase.text and len(phrase.words) > 4 for phrase in phrases):
        return False  # A table of contents.
    widest = max(right[0] - left[1] for left, right in pairwise(columns)) / phrases[0].size
    if widest < (1.3 if len(wide) == 2 else 0.7):
        return False  # Gaps in justified lines that happen to align.
    is_mono = all(word.mono for phrase in phrases for word in phrase.words)
    if is_mono and sum(_CODE.search(phrase.text) is not None for phrase in phrases) > len(wide) / 3:
        return False
    if len(columns) > 2:
        return True
    firsts = [line[0].text for line in wide]
    if all(is_marker(t) or t.endswith(":") for t in firsts):
        return False  # A list, or labels and their values.
    if any(len({word.filled_in for phrase in line.values() for word in phrase.words}) > 1 for line in wide):
        return False  # A form whose labels stand beside their values, and not above them.
    return not is_mono or any(is_figure(line[1].text) for line in wide)
