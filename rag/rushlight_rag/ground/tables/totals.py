"""Tells a table's records from its own totals, which would otherwise count twice."""

import re
from collections.abc import Sequence
from decimal import Decimal

from rushlight_rag.ground.tables import cues
from rushlight_rag.ground.tables.columns import Column, is_blank
from rushlight_rag.ground.wording import Wording, words_of

_LONGEST_LABEL = 60
_FEWEST_ADDED = 2
_FEWEST_TELLING_ROWS = 5
_LEAST_TELLING_SUM = 100
_MAY_BE_A_TOTAL = re.compile(
    r"gesamt|summe|total|\b(?:all|balance|saldo|due|net|pay|payable)\b", re.IGNORECASE
)


def label_of(columns: Sequence[Column], row: int) -> str:
    texts = (column.cells[row] for column in columns if column.kind != "measure")
    return " ".join(dict.fromkeys(filter(None, texts)))


def find_totals(columns: Sequence[Column], rows: Sequence[int]) -> list[int]:
    """`rows` follow each other in one table."""
    labels = [column for column in columns if column.kind != "measure"]
    measures = [column for column in columns if column.kind == "measure"]
    if not measures:
        return [row for row in rows[-1:] if _marking(columns[0].cells[row]) == "only"]
    markings = {cell: _marking(cell) for column in labels for cell in {column.cells[row] for row in rows}}
    filled = [sum(not is_blank(column.cells[row]) for column in labels) for row in rows]
    usual = sorted(filled)[len(filled) // 2] if filled else 0
    totals: list[int] = []
    records: list[int] = []
    sums, since_a_total = _Sums(measures, records), 0
    for row, count in zip(rows, filled, strict=True):
        marks = {markings[column.cells[row]] for column in labels}
        is_last, is_sparse = row == rows[-1], count < usual
        if "only" in marks:
            is_total = is_sparse or usual <= 1 or sums.are_in(row, since_a_total)
        elif "also" in marks:
            is_total = is_sparse or (usual <= 1 and is_last) or sums.are_in(row, since_a_total)
        elif is_last and count == 0 and usual and all(filled[:-1]):
            is_total = True
        elif (count == 0 and usual) or (is_last and (is_sparse or _is_telling(columns, row, len(records)))):
            is_total = len(records) >= _FEWEST_ADDED and sums.are_in(row, since_a_total)
        else:
            is_total = False
        (totals if is_total else records).append(row)
        since_a_total = len(records) if is_total else since_a_total
    return totals


def _marking(cell: str) -> str | None:
    """Whether a cell says "only" that it is a total, or "also" something else, as Total Energies does."""
    if len(cell) > _LONGEST_LABEL or _TELLING.isdisjoint(words_of(cell)):
        return None
    wording = Wording(cell)
    found = wording.take_all(cues.TOTAL_LABELS)
    if found and not wording.left():
        return "only"
    return "also" if found and (found[0].start == 0 or found[-1].end == len(wording.words)) else None


_TELLING = frozenset(phrase[-1] for phrase in cues.TOTAL_LABELS.roles)


def _is_telling(columns: Sequence[Column], row: int, records: int) -> bool:
    """A small figure, or one under a few others, may well equal their sum by chance."""
    amounts = (column.amounts[row] for column in columns if column.kind == "measure")
    is_large = any(amount and abs(amount.value) >= _LEAST_TELLING_SUM for amount in amounts)
    return (records >= _FEWEST_TELLING_ROWS and is_large) or bool(
        _MAY_BE_A_TOTAL.search(label_of(columns, row))
    )


class _Sums:
    """Running totals of a growing list of records, so that no row is added twice."""

    def __init__(self, measures: Sequence[Column], records: Sequence[int]) -> None:
        self._records = records
        self._running = {column: [Decimal()] for column in measures}

    def are_in(self, row: int, since_a_total: int) -> bool:
        """Whether its figures mostly are the sums of all the records, or of those since the last total."""
        stated = {c: amount.value for c in self._running if (amount := c.amounts[row]) and amount.value}
        for start in (since_a_total, 0):
            right = sum(value == self._from(start, column) for column, value in stated.items())
            if right and 2 * right >= len(stated):
                return True
        return False

    def _from(self, start: int, column: Column) -> Decimal:
        running = self._running[column]
        for row in self._records[len(running) - 1 :]:
            running.append(running[-1] + (amount.value if (amount := column.amounts[row]) else 0))
        return running[-1] - running[start]
