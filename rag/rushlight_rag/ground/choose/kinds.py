"""Whether a line has a new thing of the kind that an English question asks for."""

import re
from collections.abc import Callable, Set

from rushlight_rag.ground.names import find_names

_ASKS_A_YEAR = re.compile(r"\bwhen\b|\b(?:what|which) (?:year|date|day|month|century|decade)", re.IGNORECASE)
_ASKS_A_FIGURE = re.compile(
    r"\bhow (?:many|much|long|large|big|high|old|far|tall)"
    r"|\b(?:population|number|percent\w*|share|size|version)\b",
    re.IGNORECASE,
)
_ASKS_A_NAME = re.compile(r"\b(?:who|whom|whose|where|called|name)\b", re.IGNORECASE)
_ASKS_WHAT_TO_TYPE = re.compile(
    r"\b(?:option|flag|switch|command|function|variable|setting|file|path|directory|folder|tag|address|url|"
    r"site|list|where|how do)",
    re.IGNORECASE,
)
# An option, an identifier, a call, a path, an address or a file's name.
_TO_TYPE = re.compile(r"(?<!\w)--?[a-zA-Z]|\w[_/]\w|\w\(\)|@|[a-z]\.[a-z]{1,4}\b|[a-z][A-Z]")


def has_the_kind(question: str, query: str, terms: Callable[[str], Set[str]]) -> Callable[[str], bool]:
    """What `query` already has is not new."""
    known = terms(query)
    wants_a_year, wants_a_figure, wants_a_name, wants_code = (
        asks.search(question) is not None
        for asks in (_ASKS_A_YEAR, _ASKS_A_FIGURE, _ASKS_A_NAME, _ASKS_WHAT_TO_TYPE)
    )

    def has_it(line: str) -> bool:
        if wants_code and any(_TO_TYPE.search(word) and terms(word) - known for word in line.split()):
            return True
        if wants_a_year or wants_a_figure:
            return any(re.search(r"\d{4}" if wants_a_year else r"\d", term) for term in terms(line) - known)
        names = find_names(line) if wants_a_name else []
        return any(terms(name.text) - known for name in names if not name.is_doubtful)

    return has_it
