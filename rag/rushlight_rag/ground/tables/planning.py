"""Decides what a question asks of a table, and whether it asks for a calculation at all."""

from collections.abc import Collection
from dataclasses import replace

from rushlight_rag.ground.tables import cues
from rushlight_rag.ground.tables.bounds import Bound
from rushlight_rag.ground.tables.extremes import group_after, ranked
from rushlight_rag.ground.tables.lookups import is_one_cell, names_a_stated_total
from rushlight_rag.ground.tables.mentions import Mention
from rushlight_rag.ground.tables.operations import likely_measures, named_measures, operation_of
from rushlight_rag.ground.tables.plan import Plan
from rushlight_rag.ground.tables.reading import Reading, read
from rushlight_rag.ground.tables.table import Table
from rushlight_rag.ground.wording import Wording, singular

_MOST_MEASURES = 4
_MOST_UNKNOWN = 3
_ASKING_ANEW = frozenset(["what", "when", "where", "why", "how", "who", "which", "is", "does", "did", "are"])
_GOING_ON = frozenset(
    ["and", "about", "those", "these", "them", "their", "that", "und", "et", "y", "呢", "那"]
)


def plan_for(
    text: str, table: Table, context: Collection[str], subject: Collection[str], earlier: Plan | None
) -> Plan | None:
    """`earlier` is the plan for the question before, which this one may only vary."""
    if names_a_stated_total(text, table):
        return None
    reading = read(text, table, context, subject)
    if table.periods and _runs_across_periods(reading, earlier):
        reading = read(text, table.unfolded, context, subject)
    plan = _with_unknown(reading, _in_one_direction(reading, _plan(reading)))
    if plan and earlier and earlier.table is plan.table and not earlier.unknown:
        plan = _varied(reading, plan, earlier)
    if not plan or not (plan.operation or plan.extreme) or is_one_cell(reading, plan):
        return None
    needs_a_measure = plan.operation not in ("count", "list")
    return None if needs_a_measure and not 0 < len(plan.measures) <= _MOST_MEASURES else plan


def _runs_across_periods(reading: Reading, earlier: Plan | None) -> bool:
    named = {each.column for each in reading.columns if each.column.kind == "measure"} | set(reading.compared)
    if earlier and earlier.table.is_unfolded:
        return named <= set(reading.table.periods)
    return len(named) != 1 and named <= set(reading.table.periods) and not reading.has("count")


def _plan(reading: Reading) -> Plan:
    table, ranking = reading.table, reading.has("highest", "lowest", "most", "fewest")
    named = named_measures(reading)
    plan = Plan(
        table, operation_of(reading, named), conditions=tuple(reading.conditions), places=reading.places
    )
    free = [
        each for each in reading.columns if each.column.kind != "measure" and not _is_settled(reading, each)
    ]
    plan = replace(plan, measures=named or likely_measures(reading, plan.operation), fit=reading.fit)
    plan = replace(
        plan,
        is_a_share=bool(reading.has("share")),
        is_loose=not all(each.is_whole for each in reading.values),
    )
    if ranking:
        return ranked(reading, plan, ranking, free, is_named=bool(named))
    if plan.operation != "list" and (group := group_after(reading, ("each", "by"))):
        is_one_each = len({group.cells[row] for row in table.records}) == len(table.records)
        is_per_row = is_one_each and plan.operation in ("average", "median")  # "The average per order".
        return plan if is_per_row else replace(plan, group=group, is_broken_down=True)
    if plan.operation == "count":
        group = next((each.column for each in free if _is_counted(reading, each)), None)
        # "How many episodes" does not ask how many different figures stand under Episodes.
        reading.is_beyond |= bool(group and group.has_figures and not reading.has("distinct"))
        return replace(plan, group=group)
    return replace(
        plan, shown=tuple(dict.fromkeys([*(each.column for each in free if each.is_whole), *named]))
    )


def _in_one_direction(reading: Reading, plan: Plan) -> Plan:
    """On a bank statement what is spent is below 0, and the largest expense is the lowest figure."""
    is_outgoing = reading.says(cues.OUTGOING)
    if len(plan.measures) != 1 or is_outgoing == reading.says(cues.INCOMING):
        return plan
    (measure,) = plan.measures
    if measure.kind != "measure" or not measure.means("amount"):
        return plan
    signs = [a.value < 0 for row in plan.table.records if (a := measure.amounts[row]) and a.value]
    if 2 * sum(signs) <= len(signs):
        return plan
    reading.is_beyond |= measure in reading.compared
    if is_outgoing and plan.extreme:
        plan = replace(plan, extreme="lowest" if plan.extreme == "highest" else "highest")
    direction = Bound(0, 0, [("<" if is_outgoing else ">", "0")]).on(measure)
    return plan if all(signs) and is_outgoing else replace(plan, conditions=(*plan.conditions, direction))


def _is_settled(reading: Reading, mention: Mention) -> bool:
    return any(
        each.column is mention.column and each.alternatives == 1 and each.is_lookup
        for each in reading.conditions
    )


def _is_counted(reading: Reading, mention: Mention) -> bool:
    ends = {each.end for each in reading.asks if each.role in ("count", "distinct")}
    is_filled = any(each.column is mention.column for each in reading.conditions)
    return mention.start in ends and (mention.is_whole or bool(reading.has("distinct"))) and not is_filled


def _with_unknown(reading: Reading, plan: Plan) -> Plan | None:
    wording = reading.wording
    is_of_people = any(not cues.PEOPLE.isdisjoint(column.words) for column in plan.table.naming)
    people = wording.take_akin(cues.PEOPLE) if is_of_people or plan.fit else []
    wording.take_akin(cues.ROWS)
    general = cues.ROW_NOUNS | cues.FLOWS - cues.STATES | (cues.FIGURE_NOUNS if plan.fit else set())
    guessed = [at for at in wording.take_akin(general) if singular(wording.words[at]) not in cues.FILLERS]
    if any(each.kind == "date" for each in plan.measures):
        wording.take_akin(["date"])
    if plan.group or plan.conditions:
        wording.take_akin(["month", "year", "day", "date"] if plan.table.of_kind("date") else [])
    left = [at for at in wording.left() if singular(wording.words[at]) not in cues.FILLERS]
    is_negated = any(
        found.role == "not" or wording.at(found.start) != "no" for found in wording.find(cues.NEGATIONS)
    )
    # "The largest file" is no row, though "the largest amount in the file" is.
    asked_for = [each.end for each in reading.asks if each.role not in ("sum", "average", "median", "much")]
    is_of_files = any(singular(wording.words[at]) in cues.FILES for at in wording.left() if at in asked_for)
    if (
        reading.is_beyond
        or is_negated
        or is_of_files
        or any(singular(wording.words[at]) in cues.BEYOND for at in left)
    ):
        return None
    # What the rows are called, as in "how many ships".
    nouns = {each.end for each in reading.asks if each.role in ("count", "share", "which", "most", "fewest")}
    guessed += [at for at in left if at in nouns and plan.fit and _is_a_plural_noun(wording, at)]
    left = [at for at in left if at not in guessed]
    if len(left) > _MOST_UNKNOWN:
        return None
    narrowing = cues.PREPOSITIONS - {"of", "to"}
    lacks_a_name = any(
        wording.is_name(at) or wording.at(at - 1 - (wording.at(at - 1) in cues.ARTICLES)) in narrowing
        for at in left
    )
    # A count of all rows is no answer to "how many failed".
    lacks_a_name |= bool(left) and plan.operation == "count" and not plan.conditions
    unknown = tuple(wording.written(at, at + 1) for at in left)
    return replace(
        plan,
        unknown=unknown,
        lacks_a_name=lacks_a_name,
        is_guessed=(bool(guessed) and plan.operation in ("count", "list"))
        or (bool(people) and not is_of_people),
        fit=plan.fit + (is_of_people and bool(people or reading.has("who"))),
    )


def _is_a_plural_noun(wording: Wording, at: int) -> bool:
    return singular(wording.words[at]) != wording.words[at] and not wording.is_name(at)


def _varied(reading: Reading, plan: Plan, earlier: Plan) -> Plan:
    """ "And in April?" keeps all but the month, and "what about the average?" all but the operation."""
    words = reading.wording.words
    goes_on = words[0] in _GOING_ON or not _GOING_ON.isdisjoint(set(words) - {"and", "y", "et", "und"})
    is_a_fragment = _ASKING_ANEW.isdisjoint(words) and not reading.has(*cues.CALCULATIONS, "much", "which")
    if not (goes_on or is_a_fragment) or not (plan.fit or plan.operation or plan.extreme or plan.conditions):
        return plan
    changed = {each.column for each in plan.conditions}
    conditions = (*(each for each in earlier.conditions if each.column not in changed), *plan.conditions)
    is_own = named_measures(reading) or reading.meant() or earlier.operation in ("count", "list")
    measures = plan.measures if is_own else earlier.measures
    if reading.has("which", "who") and conditions and not (plan.operation or plan.extreme):
        plan = replace(plan, operation="list")
    asked = plan if plan.operation or plan.extreme else earlier
    if asked is earlier and plan.is_broken_down:
        asked = replace(earlier, group=plan.group, is_broken_down=True)
    elif asked is earlier and "about" not in words and not _ASKING_ANEW.isdisjoint(words):
        return plan
    asked = replace(asked, unknown=plan.unknown, lacks_a_name=plan.lacks_a_name, is_guessed=plan.is_guessed)
    return replace(asked, conditions=conditions, measures=measures, fit=plan.fit + earlier.fit)
