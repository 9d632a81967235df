"""Tells a question about one cell, which a search answers, from a calculation."""

from collections.abc import Sequence

from rushlight_rag.ground.tables import cues
from rushlight_rag.ground.tables.plan import Condition, Plan
from rushlight_rag.ground.tables.reading import Reading
from rushlight_rag.ground.tables.table import Table
from rushlight_rag.ground.wording import Wording, singular, stems_of

_LEAST_REPEATED_SHARE = 0.3


def names_a_stated_total(text: str, table: Table) -> bool:
    """ "Total assets" is a row's label. It is looked up, as any other."""
    asked = stems_of(text)
    for row in table.totals:
        label = Wording(table.label(row))
        label.take_all(cues.TOTAL_LABELS)
        own = {singular(label.words[at]) for at in label.left() if label.words[at].isalpha()} - cues.FILLERS
        if own and own <= asked and (table.periods or len(table.of_kind("text")) == 1):
            return True
    return False


def is_one_cell(reading: Reading, plan: Plan) -> bool:
    """A question about one named row is looked up, unless such rows usually come several at a time."""
    lookups = [each for each in plan.conditions if each.is_lookup]
    if not lookups or len(lookups) < len(plan.conditions) or len(plan.rows) > 1:
        return False
    if plan.operation == "count":
        return (
            not reading.says(cues.ROW_NOUNS | cues.PEOPLE)
            and not plan.group
            and not _all_repeat(plan, lookups)
        )
    is_asked = any(found.role in cues.CALCULATIONS and found.start >= 0 for found in reading.asks)
    is_asked = is_asked or reading.says(cues.FLOWS) or not reading.asks
    return (plan.operation == "list" and bool(plan.rows)) or not (is_asked and _all_repeat(plan, lookups))


def _all_repeat(plan: Plan, conditions: Sequence[Condition]) -> bool:
    records = plan.table.records
    counts = (len({each.column.cells[row] for row in records}) for each in conditions)
    return not plan.table.is_unfolded and all(
        count <= (1 - _LEAST_REPEATED_SHARE) * len(records) for count in counts
    )
