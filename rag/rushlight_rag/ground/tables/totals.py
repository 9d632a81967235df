"""Tells a table's records from its own totals, which would otherwise count twice."""

from collections.abc import Sequence
from decimal import Decimal

from rushlight_rag.ground.tables import cues
from rushlight_rag.ground.tables.columns import Column, is_blank
from rushlight_rag.ground.wording import Wording, words_of

_LONGEST_LABEL = 60
_FEWEST_ADDED = 2
_FEWEST_TELLING_ROWS = 5
_LEAST_TELLING_SUM = 100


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
    since_a_total = 0
    for row, count in zip(rows, filled, strict=True):
        marks = {markings[column.cells[row]] for column in labels}
        is_last, is_sparse = row == rows[-1], count < usual
        if "only" in marks:
            is_total = is_sparse or usual <= 1 or _adds_up(measures, row, records, since_a_total)
        elif "also" in marks:
            is_total = (
                is_sparse or (usual <= 1 and is_last) or _adds_up(measures, row, records, since_a_total)
            )
        elif is_last and count == 0 and usual and all(filled[:-1]):
            is_total = True
        elif (count == 0 and usual) or (is_last and (is_sparse or _is_telling(measures, row, len(records)))):
            is_total = len(records) >= _FEWEST_ADDED and _adds_up(measures, row, records, since_a_total)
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


def _is_telling(measures: Sequence[Column], row: int, records: int) -> bool:
    """A small figure, or one under a few others, may well equal their sum by chance."""
    return records >= _FEWEST_TELLING_ROWS and any(
        (amount := column.amounts[row]) and abs(amount.value) >= _LEAST_TELLING_SUM for column in measures
    )


def _adds_up(measures: Sequence[Column], row: int, records: Sequence[int], since_a_total: int) -> bool:
    """Whether its figures mostly are the sums of all the records above, or of those since the last total."""
    stated = [
        (column, amount.value) for column in measures if (amount := column.amounts[row]) and amount.value
    ]
    for above in (records[since_a_total:], records):
        sums = (
            sum((a.value for at in above if (a := column.amounts[at])), Decimal()) for column, _ in stated
        )
        right = sum(value == total for (_, value), total in zip(stated, sums, strict=True))
        if right and 2 * right >= len(stated):
            return True
    return False
