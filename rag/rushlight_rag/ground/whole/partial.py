"""What an answer must admit when the question is about all of something, and the model saw only some."""

import re
from collections.abc import Mapping, Sequence

from rushlight_rag.ground.sources import Source
from rushlight_rag.ground.tables import cues as table_cues
from rushlight_rag.ground.tables.finding import compares
from rushlight_rag.ground.tables.grids import table_spans
from rushlight_rag.ground.whole import cues
from rushlight_rag.ground.wording import Wording, listed, singular, stems_of
from rushlight_rag.passage import Passage
from rushlight_rag.read.document import CELL_SEPARATOR

# They have the words of a count or of "all", and ask for one fact.
_IDIOMS = re.compile(
    r"\bhow (?:often|many times)(?: \w+ \w+)? (?:should|must|shall|can|may|will|to|do (?:I|we|you))\b"
    r"|\bevery (?:\w+ )?(?:time|minute|hour|day|night|week|month|year)s?\b|\bat all(?= times|\W*$)"
    r"|\b(?:I|we|you|to) complete\b|\bbest (?:way|time|practice)"
    r"|\b(?:(?:which|what) \w+ \w{3,}s|how (?:to|(?:do|can) (?:I|we|you)) \w+) all\b",
    re.IGNORECASE,
)


def asks_about_all(text: str, passages: Sequence[Passage]) -> bool:
    return _is_exhaustive(text) or (any(map(table_spans, passages)) and bool(_calculations(text)))


def admission(text: str, files: Mapping[str, Sequence[Passage]], sources: Sequence[Source]) -> str:
    """`files` has all of each file that may have been shown whole."""
    cut = [source for source in sources if not _is_whole(source, sources, files.get(source.passage.file_id))]
    words = stems_of(text) - table_cues.FILLERS - {"how", "many", "much", "which", "who"}
    tables = [s for s in cut if any(_rows(s)) and not words.isdisjoint(stems_of(f"{s.title} {s.text}"))]
    if tables and not any(_states_it(source, words, _calculations(text)) for source in sources):
        return f"Only some rows of {_names(tables)} were seen, so this does not come from the whole table."
    if cut and _is_exhaustive(text):
        return f"Only a part of {_names(cut)} was seen, so this may not be complete."
    return ""


def _calculations(text: str) -> set[str]:
    wording = Wording(_IDIOMS.sub(" ", text))
    found = wording.find(table_cues.OPERATIONS)
    roles = {each.role for each in found if wording.words[each.start] not in ("first", "last")}
    asked_for = [wording.at(each.end) for each in found if each.role == "which"]
    filters = compares(wording) or any(singular(word) != word for word in asked_for)
    adds = "much" in roles and not table_cues.FLOWS.isdisjoint(wording.words)
    return roles & table_cues.CALCULATIONS | ({"filter"} if filters else set()) | ({"sum"} if adds else set())


def _is_exhaustive(text: str) -> bool:
    wording = Wording(_IDIOMS.sub(" ", text))
    summarises = any(found.role == "summary" for found in wording.find(cues.SUMMARY))
    return summarises or bool(wording.find(cues.EXHAUSTIVE))


def _rows(source: Source) -> list[bool]:
    """Whether each quote is a row below its header."""
    tables = table_spans(source.passage)
    return [any(start < at < end for start, end in tables) for at, _ in source.spans]


def _states_it(source: Source, words: set[str], calculations: set[str]) -> bool:
    """A total that a row or a sentence states is looked up, and needs no other row."""
    headers = {start for start, _ in table_spans(source.passage)}
    for quote, (at, _), is_row in zip(source.quotes, source.spans, _rows(source), strict=False):
        if is_row and calculations and calculations <= _calculations(quote):
            return True
        label = stems_of(quote.partition(CELL_SEPARATOR)[0]) - table_cues.FILLERS
        is_its_cell = words.isdisjoint(table_cues.ROW_NOUNS) and words <= stems_of(source.text)
        if is_row and calculations == {"count"} and label and label <= words and is_its_cell:
            return True
        shared = len(words & stems_of(quote))
        if at not in headers and 2 * shared >= len(words) and (shared > 2 or not is_row):
            return True
    return False


def _is_whole(source: Source, sources: Sequence[Source], file: Sequence[Passage] | None) -> bool:
    quotes = (q for each in sources if each.passage.file_id == source.passage.file_id for q in each.quotes)
    return bool(file) and _length(*quotes) >= _length(*(passage.text for passage in file or ()))


def _length(*texts: str) -> int:
    return sum(len(word) for text in texts for word in text.split())


def _names(sources: Sequence[Source]) -> str:
    return listed(list(dict.fromkeys(source.title for source in sources)))
