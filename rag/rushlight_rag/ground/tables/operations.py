"""Which operation a question asks for, and on which figures."""

from collections.abc import Sequence

from rushlight_rag.ground.tables import cues
from rushlight_rag.ground.tables.columns import Column
from rushlight_rag.ground.tables.plan import Operation
from rushlight_rag.ground.tables.reading import Reading
from rushlight_rag.ground.wording import Found, Wording, singular


def named_measures(reading: Reading) -> tuple[Column, ...]:
    mentions = [each for each in reading.columns if each.column.kind == "measure"]
    whole = [each for each in mentions if each.is_whole]
    nouns = cues.ROW_NOUNS | cues.PEOPLE  # "Orders" does not ask for Order value.
    parts = [each for each in mentions if singular(reading.wording.words[each.start]) not in nouns]
    return tuple(dict.fromkeys(each.column for each in whole or parts))


def operation_of(reading: Reading, named: Sequence[Column]) -> Operation | None:
    if not reading.has(*cues.CALCULATIONS):  # It may be part of a column's name, as in Total price.
        inner = (Wording(column.name).find(cues.OPERATIONS) for column in named)
        reading.asks += [
            Found(f.role, -1, -1) for each in inner for f in each if f.role in cues.CALCULATIONS
        ][:1]
    if reading.has("average", "median"):
        return "median" if reading.has("median") else "average"
    if reading.has("share"):
        is_of_figures = named or (reading.says(cues.MEANINGS["amount"][1]) and not reading.compared)
        is_a_part = reading.conditions and not (reading.table.periods or reading.table.is_unfolded)
        return ("sum" if is_of_figures else "count") if is_a_part else None
    if reading.has("count"):
        return _counting(reading, named)
    if reading.has("sum"):
        is_of_rows = not reading.table.of_kind("measure")
        return "count" if is_of_rows else "sum"
    if reading.has("much") and (reading.says(cues.FLOWS) or _is_additive_and_narrowed(reading, named)):
        return "sum"
    is_listing = reading.has("which", "who") or reading.wording.words[:2] in cues.WHAT_ARE
    compares = reading.compared and not reading.has("much")
    return "list" if (is_listing or compares) and reading.conditions else None


def _is_additive_and_narrowed(reading: Reading, named: Sequence[Column]) -> bool:
    return bool(named and reading.conditions) and all(
        column.means("amount") or column.means("quantity") for column in named
    )


def _counting(reading: Reading, named: Sequence[Column]) -> Operation | None:
    """ "How many units" adds up a column, and "how many orders" counts rows."""
    asked = reading.has("count")
    assert asked
    wording = reading.wording
    noun = singular(wording.at(asked.end + (wording.at(asked.end) in cues.ARTICLES)))
    if named:
        is_wanted = reading.has("sum", "each", "by") or reading.conditions or reading.says(cues.FLOWS)
        is_filled = all(any(each.column is column for each in reading.conditions) for column in named)
        return "count" if is_filled else "sum" if is_wanted else None
    of_goods = noun in ("item", "unit", "piece", "copy") or any(
        each.start == asked.end for each in reading.values
    )
    has_quantity = any(column.means("quantity") for column in reading.meant())
    is_of_rows = reading.says(cues.ROW_NOUNS - {"item", "thing"})
    return "sum" if of_goods and has_quantity and not is_of_rows and not reading.compared else "count"


def likely_measures(reading: Reading, operation: Operation | None) -> tuple[Column, ...]:
    table, measures = reading.table, reading.table.of_kind("measure")
    meant = reading.meant()
    if reading.has("count"):
        meant = [column for column in meant if column.means("quantity")]
    elif operation == "sum" or (reading.has("much", "most", "fewest") and not reading.says(cues.OF_PRICE)):
        is_of_money = reading.has("much") or reading.says(cues.MEANINGS["amount"][1]) or not meant
        if table.worth and is_of_money:
            return (table.worth,)
        amounts = [column for column in measures if column.means("amount") and not column.means("quantity")]
        meant = amounts if is_of_money and amounts and not any(c.means("pay") for c in meant) else meant
    elif prices := [
        column for column in meant if column.means("price") and reading.says(cues.MEANINGS["price"][1])
    ]:
        meant = prices
    likely = (
        meant or [column for column in measures if column.means("amount")] or reading.compared or measures
    )
    totals = [column for column in likely if "total" in column.words]
    return tuple(totals or likely)
