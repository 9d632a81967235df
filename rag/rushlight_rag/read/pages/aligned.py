"""Finds tables that only their alignment shows, among the lines of one column."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from rushlight_rag.read.pages.model import Rule
from rushlight_rag.read.pages.phrases import MARKER, YEAR, Line, Phrase, is_figure, joined
from rushlight_rag.read.pages.rows import Placed, Sheet, rows_of
from rushlight_rag.read.pages.spelling import LEADER

Span = tuple[float, float]

_SECTION_NUMBER = re.compile(r"\d+(?:\.\d+)+\.?")
_CODE = re.compile(r"[;{}=]|/\*|^#|//")
_NAMES_AND_FIGURES = re.compile(r"(?:FN)+(?!F)|(?:NF)+")
"""Over columns that have only a name (N), only cells (F), or both."""
_CURRENCY = frozenset("$€£¥")
_FARTHEST_ROW, _FARTHEST_ALIGNED_ROW = 3.4, 4.6
_MOST_LONE_LINES = 8


def tables_among(
    lines: Sequence[Line], rules: Sequence[Rule], open_columns: Sequence[Span]
) -> Iterator[Phrase | Sheet]:
    """Each table, and each other line as one phrase. The first line may be a last row of `open_columns`."""
    lines = [_with_currencies(line) for line in lines]
    lines[0] = _parted(lines[0], open_columns)
    start = 0
    while start < len(lines):
        run, spilling = _run(lines, start) if len(lines[start]) > 1 else ([], set())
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


def _run(lines: Sequence[Line], start: int) -> tuple[list[Line], set[Phrase]]:
    """The lines from `start` that keep to the same columns, and their cells that spill into empty ones."""
    run, kept = [lines[start]], 1
    spilling: set[Phrase] = set()
    columns = _spans(run[0])
    for index in range(start + 1, len(lines)):
        line, above = _parted(lines[index], columns), run[-1][0]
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
        grown = _spans([phrase for phrase in line if phrase not in spilling], columns)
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
        and len(overlapped(bridges[0], _spans(header))) > 1
        and any(is_figure(phrase.text) for phrase in line if phrase.left > bridges[0].right)
    )


def _opens_another(line: Line, run: Sequence[Line], kept: int) -> bool:
    """Whether this is a header: far wider than what came before, or words below figures after a break."""
    if len(line) > len(run[0]) + 1 and (kept == 1 or _is_marker(run[kept - 1][0].text)):
        return True
    if kept < 2 or any(is_figure(phrase.text) for phrase in line):
        return False
    pitch, usual = line[0].base - run[-1][0].base, run[kept - 1][0].base - run[kept - 2][0].base
    has_title = any(lone[0].left < run[0][0].right for lone in run[kept:])
    is_break = has_title or pitch > max(2.2 * line[0].size, 1.4 * usual)
    return is_break and any(is_figure(phrase.text) for row in run[kept - 2 : kept] for phrase in row)


def _is_marker(text: str) -> bool:
    return bool(MARKER.fullmatch(text) or _SECTION_NUMBER.fullmatch(text))


def _spans(line: Line, others: Sequence[Span] = ()) -> list[Span]:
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


def _parted(line: Line, columns: Sequence[Span]) -> Line:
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


def _sheet(run: list[Line], spilling: set[Phrase], rules: Sequence[Rule]) -> Sheet | None:
    within = [[phrase for phrase in line if phrase not in spilling] for line in run]
    columns = _under_their_names(_spans([phrase for line in within for phrase in line]), within)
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
    if all(_is_marker(t) or t.endswith(":") for t in firsts):
        return False  # A list, or labels and their values.
    if any(len({word.filled_in for phrase in line.values() for word in phrase.words}) > 1 for line in wide):
        return False  # A form whose labels stand beside their values, and not above them.
    return not is_mono or any(is_figure(line[1].text) for line in wide)
