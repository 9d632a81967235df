"""A text that several files hold counts once, and leaves its places to others."""

from collections.abc import Callable, Sequence

from rushlight_rag.index.terms import terms
from rushlight_rag.index.words.tokens import normalise
from rushlight_rag.passage import Passage

_GROWTH = 4
_MOST_FETCHED = 2000
# A shorter text may stand inside another by chance, and mean something else there.
_SHORTEST_PART = 200


def search_without_copies(
    search: Callable[[int], Sequence[Passage]], query: str, limit: int
) -> list[Passage]:
    """`search` is asked for more, for as long as copies crowd others out."""
    asked, fetched = set(terms(query)), limit
    while True:
        found = search(fetched)
        distinct = _distinct(found, asked, limit)
        if len(distinct) == limit or len(found) < fetched or fetched >= _MOST_FETCHED:
            return distinct
        fetched = min(fetched * _GROWTH, _MOST_FETCHED)


def _distinct(passages: Sequence[Passage], asked: set[str], limit: int) -> list[Passage]:
    """A copy stays if the question asks for its file or folder, and not for that of the one before."""
    kept: list[tuple[Passage, str, set[str]]] = []
    for passage in passages:
        text = " ".join(normalise(passage.text).casefold().split())
        named = asked.intersection(terms(f"{passage.path}\n{passage.title}\n{passage.heading}"))
        is_copy = any(
            (text == other or (len(text) >= _SHORTEST_PART and text in other))
            and named <= also_named
            and _are_under_one_heading(passage, earlier)
            for earlier, other, also_named in kept
        )
        if text and not is_copy and len(kept) < limit:
            kept.append((passage, text, named))
    return [passage for passage, _, _ in kept]


def _are_under_one_heading(first: Passage, second: Passage) -> bool:
    """Under another, the same words are about something else. A copy in plain text may have lost it."""
    shorter, longer = sorted((first.heading.casefold(), second.heading.casefold()), key=len)
    return longer.endswith(shorter)
