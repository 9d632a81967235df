"""What "the highest" or "the most" ranks, and by what."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from rushlight_rag.ground.tables import cues
from rushlight_rag.ground.tables.columns import Column
from rushlight_rag.ground.tables.mentions import Mention
from rushlight_rag.ground.tables.plan import Plan
from rushlight_rag.ground.tables.reading import Reading
from rushlight_rag.ground.wording import Found, singular


def ranked(reading: Reading, plan: Plan, ranking: Found, free: Sequence[Mention], *, is_named: bool) -> Plan:
    wording, table = reading.wording, reading.table
    is_highest = ranking.role in ("highest", "most")
    # In "who has the most caps", Caps is what is counted, and not what is ranked.
    counted = [each for each in free if each.start == ranking.end and ranking.role in ("most", "fewest")]
    group = group_after(reading, ("which", "common", "highest", "lowest")) or next(
        (each.column for each in free if each.is_whole and each not in counted), None
    )
    if not group and reading.has("who"):
        texts = table.of_kind("text")
        group = next((column for column in texts if not cues.PEOPLE.isdisjoint(column.words)), None)
    group = group or next((each.column for each in reading.conditions if each.alternatives > 1), None)
    if not group and ranking.role in ("most", "fewest") and reading.says({"spend", "spent"}):
        names = cues.PLACES_PAID if reading.says({"where"}) else cues.KINDS if reading.says({"on"}) else set()
        group = next((each for each in table.of_kind("text") if not names.isdisjoint(each.words)), None)
    reading.is_beyond |= not group and any(each.is_whole for each in counted)
    operation = None if plan.operation == "list" else plan.operation
    plan = replace(plan, operation=operation, group=group, extreme="highest" if is_highest else "lowest")
    plan = replace(
        plan,
        is_of_one_row=reading.says({"single", "individual"}) or wording.at(ranking.end) in cues.ROW_NOUNS,
    )
    reading.is_beyond |= bool(group_after(reading, ("each",)))
    word = wording.at(ranking.start if ranking.role in ("highest", "lowest") else ranking.end)
    if word in cues.OF_TIME and not (word in ("oldest", "youngest") and reading.meant([word])):
        return _by_date(reading, plan, word)
    reading.is_beyond |= not is_named and _measures_another_thing(word, plan.measures)
    if word in ("oldest", "youngest") or is_named or ranking.role in ("highest", "lowest"):
        is_summed = ranking.role in ("most", "fewest") and all(each.is_additive for each in plan.measures)
        return replace(plan, operation=operation or ("sum" if is_summed and group else None))
    is_of_rows = singular(word) in cues.ROW_NOUNS | cues.PEOPLE and not reading.says(
        {"sold", "sell", "bought"}
    )
    if group and (is_of_rows or reading.has("common") or not (reading.meant() or reading.says(cues.FLOWS))):
        return replace(plan, operation="count")
    is_summed = group is not None and all(each.is_additive for each in plan.measures)
    return replace(plan, operation=operation or ("sum" if is_summed else None))


def _measures_another_thing(word: str, measures: Sequence[Column]) -> bool:
    """Whoever has been here "longest" does not have the highest salary."""
    asked = {
        meaning for meaning, (_, hints) in cues.MEANINGS.items() if word in hints and word.endswith("est")
    }
    held = {meaning for meaning in cues.MEANINGS if any(column.means(meaning) for column in measures)}
    return (
        bool(asked and held) and asked.isdisjoint(held) and not (asked | held) <= {"price", "amount", "pay"}
    )


def _by_date(reading: Reading, plan: Plan, word: str) -> Plan:
    wording, dates = reading.wording, reading.table.of_kind("date")
    wording.take_akin(cues.OF_TIME)
    named = [each.column for each in reading.columns if each.column in dates]
    # "Last month" is a time, and "the last order" a row.
    reading.is_beyond |= word in ("last", "first") and reading.says(
        {"year", "month", "quarter", "day", "name"}
    )
    reading.is_beyond |= plan.operation is not None
    plan = replace(plan, group=None)
    is_latest = (plan.extreme == "highest" and word != "oldest") or word == "youngest"
    return replace(plan, extreme="highest" if is_latest else "lowest", measures=tuple([*named, *dates][:1]))


def group_after(reading: Reading, roles: Collection[str]) -> Column | None:
    wording = reading.wording
    for found in (each for each in reading.asks if each.role in roles):
        at = found.end + (
            found.end in range(len(wording.words))
            and wording.at(found.end) in (*cues.NUMBER_WORDS, *map(str, range(51)))
        )
        mentions = [each for each in reading.columns if each.start == at and each.column.kind != "measure"]
        is_asked = found.role not in ("highest", "lowest")
        if whole := [each for each in mentions if each.is_whole or (is_asked and each.column.kind == "text")]:
            return whole[0].column
        if (part := singular(wording.at(at))) in ("month", "year") and (
            column := reading.table.by_date(part)
        ):
            wording.take(at, at + 1)
            return column
    return None
