"""What the talk is on, and whether a message's own words lead from there to a table."""

import re
from collections.abc import Iterator, Sequence, Set

from rushlight_rag.ground.question import Question
from rushlight_rag.ground.reach import Reach
from rushlight_rag.ground.tables import cues
from rushlight_rag.ground.tables.grids import table_spans
from rushlight_rag.ground.tables.plan import Plan
from rushlight_rag.ground.wording import Wording, singular, stems_of
from rushlight_rag.passage import Passage
from rushlight_rag.sentences import split_sentences

_OF_COST = cues.MEANINGS["price"][1]
_OF_ANYTHING = cues.FILLERS | cues.ROWS | _OF_COST | {"time", "thing", "take"}
_FIGURE = re.compile(r"\d[\d.,]*")
_INITIALS = re.compile(r"\b[A-Z]{2,}\b")
_MONEY = re.compile(r"[$€£¥]")


def topic_of(asked: Sequence[str], question: Question, reach: Reach) -> list[Passage]:
    """Passages of the one file that the last message follows up on. Empty if it stands by itself."""
    *earlier, last = asked
    found: Sequence[Passage] = ()
    if earlier and question.query != question.text:
        found = reach.search(question.query)
    elif not _own_words(last):  # "Which is the cheapest?" leans on the talk, whatever a search for it finds.
        searches = ((words, reach.search(text)) for text in earlier[::-1] if (words := _own_words(text)))
        found = next((each for words, each in searches if each and _bears_on(words, each[0])), ())
    return [passage for passage in found if passage.file_id == found[0].file_id]


def _own_words(text: str) -> set[str]:
    """Those that could say which things it is about."""
    wording = Wording(text)
    wording.take_all(cues.OPERATIONS)
    wording.take_all(cues.COMPARISONS)
    left = {singular(wording.words[at]) for at in wording.left() if wording.words[at].isalpha()}
    initials = [] if text.isupper() else _INITIALS.findall(text)  # "IT" is no pronoun.
    return (left - _OF_ANYTHING).union(map(str.lower, initials))


def leads_to(plan: Plan, text: str, name: Set[str], topic: Sequence[Passage]) -> bool:
    """Whether it names the table with no word left over, and by a word that the topic does not account for.

    A cell must be foreign to the topic's prose. A column, or a word of the table's `name`, may occur there,
    but not with figures to compare, as "minutes" does in a list of programmes."""
    if plan.unknown or plan.is_guessed or not plan.fit:
        return False
    sentences = [(_words_in(each), len(_FIGURE.findall(each))) for p in topic for each in prose(p)]
    if _own_words(text).difference(*(words for words, _ in sentences)):
        return True
    return any(
        sum(figures for words, figures in sentences if word in words) < 2
        for word in _naming_words(plan, text, name)
    )


def _naming_words(plan: Plan, text: str, name: Set[str]) -> set[str]:
    """Those that name the table or a column, or hint at one as "earn" does at Salary."""
    hints = (hints for key, (_, hints) in cues.MEANINGS.items() if any(m.means(key) for m in plan.measures))
    columns = {word for column in plan.table.columns for word in column.words}
    measures = {column.words[0] for column in plan.measures if len(column.words) == 1}
    return _own_words(text) & columns.union(name, *hints) | stems_of(text) & measures - {"total"}


def prose(passage: Passage) -> Iterator[str]:
    rows = table_spans(passage)
    for start, end in split_sentences(passage.text):
        if not any(first <= start < last for first, last in rows):
            yield passage.text[start:end]


def is_near(passage: Passage) -> bool:
    return passage.similarity is not None and passage.similarity >= passage.min_similarity


def _bears_on(words: Set[str], passage: Passage) -> bool:
    held = stems_of(f"{passage.title} {passage.heading} {passage.text}")
    return is_near(passage) or not words.isdisjoint(held)


def _words_in(sentence: str) -> set[str]:
    """A sum of money is a price, though it is seldom called one."""
    return stems_of(sentence).union(_OF_COST if _MONEY.search(sentence) else ())
