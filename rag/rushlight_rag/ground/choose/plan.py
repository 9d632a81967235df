"""Orders what could be shown, once. Fitting it into a budget comes after, and may be repeated."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import zip_longest

from rushlight_rag.ground.choose.choice import as_judged, by_words
from rushlight_rag.ground.choose.fitting import fit_sources
from rushlight_rag.ground.choose.hop import Hop, second_hops
from rushlight_rag.ground.choose.judging import judge
from rushlight_rag.ground.choose.keys import key_lines
from rushlight_rag.ground.choose.pool import Place, Pool
from rushlight_rag.ground.choose.ranking import (
    KEPT_SHARE,
    Pick,
    near_the_best,
    rank_units,
    without_what_was_said,
)
from rushlight_rag.ground.choose.siblings import unnamed_siblings
from rushlight_rag.ground.choose.versions import with_its_own_number
from rushlight_rag.ground.gather import Evidence
from rushlight_rag.ground.match.verdict import clears
from rushlight_rag.ground.question import searched_part, wants_overview
from rushlight_rag.ground.reach import Reach
from rushlight_rag.ground.shown import Limits, Shown
from rushlight_rag.passage import file_of

_OVERVIEW_KEPT_SHARE = 0.6
_OPENED = 4


def plan_sources(evidence: Evidence, reach: Reach) -> Callable[[Limits], Shown]:
    question, query = searched_part(evidence.question.text), evidence.question.query
    pool = Pool(evidence.passages, evidence.keywords or reach.keywords)
    if wants_overview(question) or evidence.wants_each_file:
        return partial(fit_sources, pool, _broadly(pool, evidence, question), None, reach.limit)
    if rerank := reach.judge_of(evidence.passages):
        for passage in reach.search_widely(query, evidence.file_ids)[reach.limit :]:
            pool.add(passage)
        rerank = evidence.spelling.given_to(rerank) if evidence.spelling else rerank
    picks = _picks(pool, question, query)

    def find_hops(likeliest: Sequence[Place]) -> list[Hop]:
        search = partial(reach.search_widely, file_ids=evidence.file_ids)
        return second_hops(pool, question, likeliest, search) if reach.limit > 1 else []

    if rerank:
        logits = judge(pool, picks, evidence.question.focus or query, rerank)
        choice = as_judged(pool, picks, logits, question, query, find_hops)
        if not clears(evidence.least_logit, max(logits.values()), choice.hop_share):
            return lambda limits: Shown()
    else:
        choice = by_words(pool, picks, question, find_hops)
    choice = with_its_own_number(choice, pool, evidence, reach, rerank)
    siblings = unnamed_siblings(pool, question)  # The second search may have added some.
    meant = [place for place in choice.places if place.passage not in siblings]
    keys = [place for place in choice.keys if place in meant] or meant[: min(len(choice.keys), 1)]
    query += f"\n{pool.text(choice.bridge)}" if choice.bridge else ""
    lines = key_lines(pool, keys, query, evidence.question)
    places = [*choice.places[:1], *lines, *choice.places, *_openings(pool, choice.places[:_OPENED])]
    return partial(fit_sources, pool, list(dict.fromkeys(places)), lines, reach.limit)


def _picks(pool: Pool, question: str, query: str) -> list[Pick]:
    """A sibling's line with words of the question stays in view, for a comparison, but is not repeated."""
    picks = without_what_was_said(pool, rank_units(pool, question, query), question, query)
    asked, siblings = pool.terms(question), unnamed_siblings(pool, question)
    return [
        pick
        for pick in picks
        if pick.place.passage not in siblings or asked & pool.terms(pool.reading(pick.place))
    ] or picks


def _broadly(pool: Pool, evidence: Evidence, question: str) -> list[Place]:
    if wants_overview(question):
        picks, share = rank_units(pool, "", ""), _OVERVIEW_KEPT_SHARE
    else:
        picks, share = rank_units(pool, question, evidence.question.query), KEPT_SHARE
    return _from_each_file(pool, picks, share) if evidence.wants_each_file else near_the_best(picks, share)


def _from_each_file(pool: Pool, picks: list[Pick], share: float) -> list[Place]:
    """The files take turns, so that each has a part of the budget."""
    by_file: dict[str, list[Pick]] = {}
    for pick in picks:
        by_file.setdefault(file_of(pool.passages[pick.place.passage]), []).append(pick)
    turns = zip_longest(*(near_the_best(own, share) for own in by_file.values()))
    return [place for turn in turns for place in turn if place]


def _openings(pool: Pool, places: Sequence[Place]) -> list[Place]:
    """A file's first sentence names what its later ones only refer to."""
    firsts = [
        Place(at.passage, 0)
        for at in places
        if pool.passages[at.passage].position == 0 and not pool.cells(at)
    ]
    return [place for place in firsts if pool.passages[place.passage].file_id and not pool.unit(place).needs]
