"""Whether an extractor finds another answer in the sources than the model's."""

import re
from collections.abc import Sequence

from rushlight_rag.ground.names import Name
from rushlight_rag.ground.question import wants_overview
from rushlight_rag.ground.reach import Extract
from rushlight_rag.ground.support.claim import Claim
from rushlight_rag.ground.support.figures import find_figures
from rushlight_rag.ground.support.lines import Line
from rushlight_rag.ground.support.spellings import Spellings
from rushlight_rag.ground.units import BULLET
from rushlight_rag.index.words.stems import is_english

# A yes or a no is not in the sources, and a reason or a way is rightly given in other words.
_NO_STRETCH_ANSWERS = re.compile(
    r"(?:^|[.:?!] )(?:is|are|was|were|do|does|did|can|could|may|must|should|will|would|has|have)(?:n['’]t)?\b"
    r"|\bwhy\b|\bhow (?:to|is|are|was|were|do|does|did|can)\b",
    re.IGNORECASE,
)
_ASKS = re.compile(r"\?|^\W*(?:wh|how\b)", re.IGNORECASE)
_OPENS_A_LIST = re.compile(rf":{BULLET.pattern}|^\s\s")  # An item's number is blanked out.
_LEAST_CHANCE = 0.01  # It errs too, so it must give an answer next to no chance.
_LEAST_SHARE_OF_WORDS = 0.6
_QUERY_CHARACTERS = 400
_MOST_CHARACTERS = 6000


def finds_another(answer: Claim, query: str, lines: Sequence[Line], extract: Extract) -> bool | None:
    """None if it has no opinion. `lines` are all that the model was shown."""
    question = answer.asked.text
    text = "\n".join({line.source.number: line.source.text for line in lines}.values())
    if not _ASKS.search(question) or _NO_STRETCH_ANSWERS.search(question) or wants_overview(question):
        return None
    if answer.asked.choices:  # It finds words, and cannot compare.
        return None
    if len(question) > _QUERY_CHARACTERS or BULLET.match(answer.text) or _OPENS_A_LIST.search(answer.text):
        return None
    if len(text) > _MOST_CHARACTERS or not all(map(is_english, (query, text, answer.text))):
        return None
    found = extract(" ".join(query.split())[-_QUERY_CHARACTERS:], text)
    return sum(chance for words, chance in found if _gives(answer, words)) < _LEAST_CHANCE if found else None


def _gives(answer: Claim, words: str) -> bool:
    """Most of them, or their figure or name in another spelling."""
    terms = set(answer.keywords(words))
    terms = terms - answer.asked.terms or terms
    return len(terms & answer.terms) >= _LEAST_SHARE_OF_WORDS * len(terms) or any(
        Spellings(words).holds(fact)
        if isinstance(fact, Name)
        else any(figure.bears_out(fact) for figure in find_figures(words))
        for fact in answer.added_facts
    )
