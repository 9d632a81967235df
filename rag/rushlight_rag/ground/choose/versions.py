"""To a cross-encoder, a line on "Orion 11" answers a question on "Orion 12" better than 12's own row does."""

import re
from dataclasses import replace
from itertools import islice

from rushlight_rag.ground.choose.choice import Choice
from rushlight_rag.ground.choose.pool import Place, Pool
from rushlight_rag.ground.gather import Evidence
from rushlight_rag.ground.match.holders import with_its_number
from rushlight_rag.ground.match.numbered import Numbered
from rushlight_rag.ground.reach import Reach, Rerank

_MOST_ADDED, _MOST_JUDGED, _MOST_OWN_LINES = 4, 8, 2


def with_its_own_number(
    choice: Choice, pool: Pool, evidence: Evidence, reach: Reach, rerank: Rerank | None
) -> Choice:
    """If the best line gives a name only other numbers, the lines with its own come first."""
    best = _in_its_setting(pool, choice.places[0])
    mistaken = [name for name in evidence.numbered if name.numbers_beside_it(best)]
    if not mistaken or any(name.has_its_number(best) for name in mistaken):
        return choice
    name, query = mistaken[0], evidence.question.query
    keywords = evidence.keywords or reach.keywords
    holders = with_its_number(name, reach.shelf, evidence.file_ids) if reach.shelf else ()
    useful = (passage for passage in holders if _own_lines(Pool([passage], keywords), name, query))
    for passage in islice(useful, _MOST_ADDED):
        pool.add(passage)
    own, asked = _own_lines(pool, name, query), pool.terms(query)
    own.sort(key=lambda place: -len(asked & pool.terms(_in_its_setting(pool, place))))
    if rerank:
        own = sorted(own[:_MOST_JUDGED], key=lambda place: -rerank(query, _in_its_setting(pool, place)))
    if not (own := own[:_MOST_OWN_LINES]):
        return choice
    return replace(choice, places=[*own, *choice.places], keys=own if choice.keys else [], bridge=None)


def _own_lines(pool: Pool, name: Numbered, query: str) -> list[Place]:
    """The rows that the number opens, and the lines that have it beside the name and more of the query."""
    rest = pool.terms(query) - pool.terms(name.text)

    def is_its_own(place: Place) -> bool:
        text, cells = _in_its_setting(pool, place), pool.cells(place)
        if cells and re.match(rf"v?{name.number}(?:\.\d+)?(?: [A-Z]+)?$", cells[0].value):
            return pool.terms(name.name) <= pool.terms(text)
        return name.number in name.numbers_beside_it(text) and bool(not rest or rest & pool.terms(text))

    return [place for at in range(len(pool.passages)) for place in pool.places(at) if is_its_own(place)]


def _in_its_setting(pool: Pool, place: Place) -> str:
    return f"{pool.label(place.passage)}:\n{pool.reading(place)}"
