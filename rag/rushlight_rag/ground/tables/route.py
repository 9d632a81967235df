"""Finds the table that a question is about, and answers from all of its rows."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import dropwhile

from rushlight_rag.ground.computed import computed
from rushlight_rag.ground.gather import Evidence
from rushlight_rag.ground.question import Question
from rushlight_rag.ground.reach import Reach
from rushlight_rag.ground.tables import cues
from rushlight_rag.ground.tables.caveats import differing_total
from rushlight_rag.ground.tables.finding import Finding, calculates, find_tables, lists
from rushlight_rag.ground.tables.grids import is_all_tables, may_hold_a_table
from rushlight_rag.ground.tables.plan import Plan
from rushlight_rag.ground.tables.planning import plan_for
from rushlight_rag.ground.tables.records import read_tables
from rushlight_rag.ground.tables.saying import MOST_TABLES, Candidate, statements_of
from rushlight_rag.ground.tables.table import Table
from rushlight_rag.ground.tables.topic import is_near, leads_to, prose, topic_of
from rushlight_rag.ground.talk.exchanges import needs_search
from rushlight_rag.ground.wording import stems_of, words_of
from rushlight_rag.index.names import named_files
from rushlight_rag.passage import Passage
from rushlight_rag.shelf import Shelf, ShelvedFile

_MOST_WORDS = 60
_MOST_WORDS_VARIED = 10
_DIGITS = re.compile(r"\d+")


def from_tables(asked: Sequence[str], question: Question, reach: Reach, shelf: Shelf) -> Evidence | None:
    """`asked` are the user's last few messages."""
    asked = [*filter(needs_search, asked[:-1]), asked[-1]]
    if not (thread := _thread(asked)):
        return None
    files = {file.id: file for file in shelf.files() if file.searchable}
    topic = topic_of(asked, question, reach)
    finding, read = find_tables(thread, topic, files, reach), partial(_candidates, thread, topic, shelf)
    best = _best([each for file_id in finding.file_ids for each in read(files[file_id])])
    if not best or not _is_the_subject(best[0], finding, question.text):
        return None
    if not finding.is_named and not best[0].plan.unknown:
        alike = {each.file_id for each in shelf.holding(" ".join(best[0].plan.table.rows[0].names))}
        others = [file for file in files.values() if file.id in alike and file.id not in finding.file_ids]
        best = _best([*best, *(each for file in others[:MOST_TABLES] for each in read(file))])
    return Evidence(question, show=partial(computed, statements_of(best)))


def _thread(asked: Sequence[str]) -> Sequence[str]:
    """The last message, after the calculation that it may vary. Empty if none of them asks for one."""
    start = len(asked) - 1
    while start and len(words_of(asked[start])) <= _MOST_WORDS_VARIED:
        start -= 1
    thread = [text for text in asked[start:-1] if len(words_of(text)) <= _MOST_WORDS]
    thread = list(dropwhile(lambda text: not calculates(text), thread))
    is_asked = thread or calculates(asked[-1]) or lists(asked[-1])
    return [*thread, asked[-1]] if is_asked and len(words_of(asked[-1])) <= _MOST_WORDS else []


def _candidates(
    asked: Sequence[str], topic: Sequence[Passage], shelf: Shelf, file: ShelvedFile
) -> Iterator[Candidate]:
    """A table outside the talk's topic counts only if one of the messages names it."""
    rivals = () if any(passage.file_id == file.id for passage in topic) else topic
    passages = shelf.passages(file.id)
    tables = read_tables(passages)
    has_no_prose = is_all_tables(passages)
    name = f"{file.name} {file.attributes.get('title', '')}"
    for table in tables:
        context = stems_of(f"{name} {table.title}")
        own_title = table.title.partition(" > ")[2]
        subject = context if has_no_prose else stems_of(own_title)
        plan = None
        is_named = False
        for turn, text in enumerate(asked, 1):
            # "sales.csv" is one word, which says nothing of a column called Sales.
            bare = (
                re.sub(re.escape(file.title), " ", text, flags=re.IGNORECASE) if "." in file.title else text
            )
            plan = plan_for(bare, table, context, subject, plan) if words_of(bare) else None
            if not plan or (plan.unknown and turn < len(asked)):  # The talk has turned to something else.
                is_named = False
            if rivals and not is_named:
                is_led_to = plan is not None and leads_to(plan, bare, context, rivals)
                is_named = is_led_to or named_files(text, [file]).explicit
        if plan and (is_named or not rivals) and not (table.periods and differing_total(plan)):
            yield Candidate(file, plan, _place(file, table, is_alone=len(tables) == 1), has_no_prose)


def _place(file: ShelvedFile, table: Table, *, is_alone: bool) -> str:
    page = table.rows[0].line.passage.page
    where = table.title.rstrip(".:") or (page and f"page {page}")
    return file.name if is_alone or not where else f"{file.name} ({where})"


def _best(candidates: Sequence[Candidate]) -> list[Candidate]:
    """All that fit equally well, and each copy once."""

    def rank(candidate: Candidate) -> tuple[int, int]:
        return -len(candidate.plan.unknown), candidate.plan.fit

    top = max(map(rank, candidates), default=None)
    distinct: dict[object, Candidate] = {}
    for each in candidates:
        if rank(each) == top:
            distinct.setdefault(tuple(row.cells for row in each.plan.table.rows), each)
    best = list(distinct.values())
    return (
        best[:1] if best and best[0].plan.unknown else [each for each in best if each.plan.rows] or best[:1]
    )


def _is_the_subject(candidate: Candidate, finding: Finding, text: str) -> bool:
    """Not if the question hardly touches the table, or a sentence elsewhere may hold its answer."""
    plan, found = candidate.plan, finding.passages
    is_own = [each.file_id == candidate.file.id and may_hold_a_table(each) for each in found]
    first = is_own.index(True) if any(is_own) else len(found)
    if not (candidate.is_all_tables or finding.is_named or _accounts_for_all(plan)):
        return False
    is_irregular = 2 * plan.table.labels_only > len(plan.table.records)
    if plan.is_loose and (is_irregular or not plan.rows):
        return False
    if plan.unknown:
        elsewhere = stems_of(" ".join(f"{each.title} {each.heading} {each.text}" for each in found))
        is_a_statement = plan.table.periods or plan.table.is_unfolded
        fit = plan.fit + (finding.is_named and candidate.is_all_tables)
        if is_a_statement or plan.operation == "list" or fit < len(plan.unknown):
            return False
        if not elsewhere.isdisjoint(stems_of(" ".join(plan.unknown))):
            return False
    elif not plan.fit:
        is_rivalled = any(is_near(each) and not may_hold_a_table(each) for each in found[:first])
        if is_rivalled or not (candidate.is_all_tables or first == 0):
            return False
    wanted, figures = stems_of(text) - cues.FILLERS - {"many", "much", "which", "who"}, _DIGITS.findall(text)
    return not any(
        wanted <= stems_of(sentence) and set(_DIGITS.findall(sentence)).difference(figures)
        for passage in found[: first + 1]
        for sentence in prose(passage)
    )


def _accounts_for_all(plan: Plan) -> bool:
    """Among prose, a table needs a whole header, and each word must name something in it."""
    is_headed = all(plan.table.rows[0].names[1:])
    return is_headed and bool(plan.rows) and not (plan.is_loose or plan.unknown or plan.is_guessed)
