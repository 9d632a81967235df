"""A second search, for a question whose best passage only names what the rest of it is about.

"Where was the author of the handbook born?" finds the handbook. That names its author and says nothing of a
birth, so the name is searched with the words that are left over.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from pathlib import PurePosixPath

from rushlight_rag.ground.choose.pool import Place, Pool
from rushlight_rag.ground.names import find_names
from rushlight_rag.ground.overlap import Overlap
from rushlight_rag.passage import Passage, file_of

_BRIDGES = 2
_MOST_NAMES = 12
_LONGEST_NAME = 80
_WORD = re.compile(r"\w+(?:[-'.]\w+)*")
_QUALIFIER = re.compile(r"\(.*?\)|,.*")
# A passage whose title is the name is about it. One that only mentions it must do much for the question.
_TITLE_BONUS = 0.5
_LEAST_LEFT_OVER_FOR_A_MENTION = 0.3
_LEAST_SHARE_OF_A_MENTION = 0.6


@dataclass(frozen=True)
class Hop:
    bridge: Place
    """The first passage's end of the link."""
    landings: Mapping[Place, float]
    """The other's lines, best first, each with its share of the words left over."""
    share: float
    """Their passage's."""
    left_over: float
    """How much of the question that is."""
    is_titled: bool = False


def second_hops(
    pool: Pool, question: str, likeliest: Sequence[Place], search: Callable[[str], Sequence[Passage]]
) -> list[Hop]:
    """Best first. It adds what it finds to the pool."""
    first = likeliest[0].passage
    lead = pool.passages[first]
    asked, subject = pool.terms(question), pool.terms(_title(lead))
    if not (left_over := asked - pool.terms(_whole(lead))):
        return []
    bridges = list(dict.fromkeys([*(at for at in likeliest if at.passage == first), *pool.places(first)]))
    names: dict[str, Place] = {}
    for place in bridges[:_BRIDGES]:
        for name in (each.text for each in find_names(pool.text(place)) if not each.is_doubtful):
            if len(names) < _MOST_NAMES and len(name) <= _LONGEST_NAME and pool.terms(name) - subject:
                names.setdefault(name, place)
    if names:
        words = [word for word in _WORD.findall(question) if pool.terms(word) & left_over]
        for passage in search(" ".join([*words, *names])):
            pool.add(passage)
    # What has the lead's own subject, the first search has found.
    others = [
        index
        for index, passage in enumerate(pool.passages)
        if passage is not lead and not (subject and pool.terms(_title(passage)) == subject)
    ]
    landings = _Landings(pool, others, asked, left_over)
    hops = list(landings.by_title(bridges))
    if len(left_over) >= _LEAST_LEFT_OVER_FOR_A_MENTION * len(asked):
        hops += landings.by_mention({name: at for name, at in names.items() if pool.terms(name) - asked})
    return sorted(hops, key=lambda hop: -hop.share - _TITLE_BONUS * hop.is_titled)


class _Landings:
    def __init__(self, pool: Pool, passages: Sequence[int], asked: Set[str], left_over: Set[str]) -> None:
        self._pool, self._passages, self._asked, self._left_over = pool, passages, asked, left_over
        self._terms = {at: pool.terms(pool.reading(at)) for index in passages for at in pool.places(index)}
        self._overlap = Overlap(self._terms.values())

    def by_title(self, bridges: Sequence[Place]) -> Iterator[Hop]:
        """Either passage may name the other."""
        pool = self._pool
        lead = pool.passages[bridges[0].passage]
        for index in self._passages:
            passage, places = pool.passages[index], pool.places(index)
            share = self._overlap.share(self._left_over, pool.terms(_whole(passage)))
            naming = (at for at in bridges if _is_named(_title(passage), pool.text(at), pool))
            if places and (bridge := next(naming, None)):
                yield self._hop(bridge, places, share, is_titled=True)
            elif file_of(passage) != file_of(lead) and _is_named(_title(lead), passage.text, pool):
                yield self._hop(bridges[0], places, share)

    def by_mention(self, names: dict[str, Place]) -> Iterator[Hop]:
        for place, terms in self._terms.items():
            if (share := len(self._left_over & terms) / len(self._left_over)) >= _LEAST_SHARE_OF_A_MENTION:
                held = {name.text for name in find_names(self._pool.text(place))}
                yield from (self._hop(names[name], [place], share) for name in names if name in held)

    def _hop(self, bridge: Place, places: Sequence[Place], share: float, *, is_titled: bool = False) -> Hop:
        ranked = sorted(places, key=self._fit, reverse=True)
        landings = {at: self._overlap.share(self._left_over, self._terms[at]) for at in ranked}
        return Hop(bridge, landings, share, self._overlap.share(self._asked, self._left_over), is_titled)

    def _fit(self, place: Place) -> tuple[float, float]:
        terms = self._terms[place]
        return self._overlap.weight(self._left_over & terms), self._overlap.weight(self._asked & terms)


def _is_named(title: str, text: str, pool: Pool) -> bool:
    """In a script with capitals, only by them: "the history of the firm" does not name a "History"."""
    if not pool.terms(title):
        return False
    if title.lower() == title.upper():
        return pool.terms(title) <= pool.terms(text)
    capitalised = " ".join(word for word in _WORD.findall(text) if word != word.lower())
    is_spelt_out = " " in title and title != title.lower() and title in text
    return is_spelt_out or pool.terms(title) <= pool.terms(capitalised)


def _title(passage: Passage) -> str:
    title = passage.heading.rpartition(" > ")[2] or PurePosixPath(passage.title).stem
    return _QUALIFIER.sub("", title).strip()


def _whole(passage: Passage) -> str:
    return f"{passage.path or passage.title}\n{passage.heading}\n{passage.text}"
