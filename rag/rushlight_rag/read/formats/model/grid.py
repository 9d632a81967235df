"""Cells by position, some of which are merged."""

from bisect import bisect_left
from collections.abc import Callable, Container
from itertools import islice

from rushlight_rag.read.formats.lines import one_line
from rushlight_rag.read.formats.tables import FromAbove, FromLeft, Row

CELL_BYTES = 48
"""What a cell costs beyond its text. A few bytes of a file can repeat one a billion times."""
_LONGEST_REPEATED_CELL = 200


class Grid:
    def __init__(self, spend: Callable[[int], None]) -> None:
        self._spend = spend
        self._rows: dict[int, Row] = {}
        self._merges: list[tuple[range, range]] = []

    def put(self, row: int, column: int, text: str) -> None:
        if text:
            self._spend(len(text) + CELL_BYTES)
        if text := one_line(text):
            self._rows.setdefault(row, {})[column] = text

    def fill(self, rows: range, columns: range, text: str) -> None:
        """Counted first, so that a bomb takes no memory."""
        self._spend((rows.stop - rows.start) * (columns.stop - columns.start) * (len(text) + CELL_BYTES))
        for row in rows if (text := one_line(text)) else ():
            self._rows.setdefault(row, {}).update(dict.fromkeys(columns, text))

    def label(self, row: int, hidden_columns: Container[int]) -> str:
        return next((text for c, text in self._rows.get(row, {}).items() if c not in hidden_columns), "")

    def merge(self, rows: range, columns: range) -> None:
        if len(rows) > 1 or len(columns) > 1:
            self._merges.append((rows, columns))

    def rows(self, hidden_rows: Container[int] = (), hidden_columns: Container[int] = ()) -> list[Row]:
        """Empties the grid. A merged cell's text is in each row and column that it covers."""
        numbers = sorted(self._rows)
        columns = sorted({column for row in self._rows.values() for column in row})
        self._spend(4 * len(numbers) * len(columns))  # A table holds its empty cells too.
        for merged_rows, merged_columns in self._merges:
            self._spread(merged_rows, merged_columns, numbers, columns)
        places = self._places(columns, hidden_columns)
        rows: list[Row] = []
        for previous, number in zip([-1, *numbers], numbers, strict=False):
            if rows and number > previous + 1 and previous + 1 not in hidden_rows:
                rows.append({})
            if number not in hidden_rows:
                rows.append(
                    {places[c]: text for c, text in sorted(self._rows.pop(number).items()) if c in places}
                )
        return rows

    def _places(self, columns: list[int], hidden: Container[int]) -> dict[int, int]:
        """A column that is hidden, or inside a merged cell, leaves no gap between its neighbours."""
        reach: dict[int, int] = {}
        for rows, merged in self._merges:
            if len(self._rows.get(rows.start, ())) > 1:
                reach[merged.start] = max(reach.get(merged.start, 0), merged.stop)
        places: dict[int, int] = {}
        place = covered = 0
        for column in columns:
            empty = (each for each in range(covered, column) if each not in hidden)
            place += len(list(islice(empty, 2)))
            covered = max(covered, reach.get(column, column + 1))
            if column not in hidden:
                places[column] = place = place + 1
        return places

    def _spread(self, rows: range, columns: range, filled_rows: list[int], filled_columns: list[int]) -> None:
        if not (text := self._rows.get(rows.start, {}).get(columns.start)):
            return
        is_banner = len(self._rows[rows.start]) == 1
        if len(text) > _LONGEST_REPEATED_CELL:
            text = text[:_LONGEST_REPEATED_CELL].rsplit(" ", 1)[0] + "…"
        across = [] if is_banner else _within(filled_columns, columns)[1:]
        down = _within(filled_rows, rows)
        self._spend(len(down) * (len(across) + 1) * (len(text) + CELL_BYTES))
        from_above, from_left = FromAbove(text), FromLeft(text)
        for number in down:
            row = self._rows[number]
            row.update(dict.fromkeys(across, from_left))
            if number != rows.start:
                row[columns.start] = from_above


def _within(numbers: list[int], span: range) -> list[int]:
    return numbers[bisect_left(numbers, span.start) : bisect_left(numbers, span.stop)]
