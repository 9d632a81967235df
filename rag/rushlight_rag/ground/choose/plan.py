"""Orders what could be shown, once. Fitting it into a budget comes after, and may be repeated."""

from collections.abc import Callable, Mapping, Sequence, Set
from functools import partial
from itertools import zip_longest

from rushlight_rag.ground.choose.fitting import fit_sources
from rushlight_rag.ground.choose.hop import second_hop
from rushlight_rag.ground.choose.judging import can_judge, chances_of, judge, worth_showing
from rushlight_rag.ground.choose.pool import Place, Pool
from rushlight_rag.ground.choose.ranking import Pick, near_the_best, rank_units, without_what_was_said
from rushlight_rag.ground.choose.rows import as_asked, spell_out, without_earlier_columns
from rushlight_rag.ground.choose.siblings import unnamed_siblings
from rushlight_rag.ground.gather import Evidence
from rushlight_rag.ground.question import Question, searched_part, wants_overview
from rushlight_rag.ground.reach import Reach
from rushlight_rag.ground.shown import Limits, Shown
from rushlight_rag.ground.units import BULLET
from rushlight_rag.passage import file_of

# Shares of the best score by words, down to which a unit is kept.
_KEPT_SHARE = 0.45
_OVERVIEW_KEPT_SHARE = 0.6
_KEPT_SHARE_BESIDE_A_JUDGE = 0.8
_KEY_SHARE = 0.6  # Of the best chance.
_MOST_KEYS = 2
_KEY_HOP_SHARE = 0.3
_OPENED = 4


def plan_sources(evidence: Evidence, reach: Reach) -> Callable[[Limits], Shown]:
    question, query = searched_part(evidence.question.text), evidence.question.query
    pool = Pool(evidence.passages, evidence.keywords or reach.keywords)
    is_overview = wants_overview(question)
    if is_overview or evidence.wants_each_file:  # No line is repeated, since it would pass for the whole.
        picks = rank_units(pool, "", "") if is_overview else rank_units(pool, question, query)
        share = _OVERVIEW_KEPT_SHARE if is_overview else _KEPT_SHARE
        places = (
            _from_each_file(pool, picks, share) if evidence.wants_each_file else near_the_best(picks, share)
        )
        return partial(fit_sources, pool, places, {}, reach.limit)
    rerank = reach.rerank if reach.rerank and can_judge(pool) else None
    if rerank:
        for passage in reach.runners_up(query, evidence.file_ids):
            pool.add(passage)
    picks = without_what_was_said(pool, rank_units(pool, question, query), question, query)
    # A sibling's line with words of the question stays in view, for a comparison, but is not repeated.
    siblings = unnamed_siblings(pool, question)
    asked = pool.terms(question)
    picks = [
        pick
        for pick in picks
        if pick.place.passage not in siblings or asked & pool.terms(pool.reading(pick.place))
    ] or picks
    if rerank:
        logits = judge(pool, picks, query, rerank)
        if max(logits.values()) < evidence.least_logit:
            return lambda limits: Shown()
        places, keys = _as_judged(pool, picks, chances_of(picks, logits))
    else:
        places, keys = _by_words(pool, picks)
        places += _second_opinion(pool, picks, question)
    if keys:
        meant = [place for place in places if place.passage not in siblings]
        keys = [place for place in keys if place in meant] or meant[:1]
    search = partial(reach.search, file_ids=evidence.file_ids)
    if reach.limit > 1 and (hop := second_hop(pool, question, places, search)):
        places = [places[0], hop.bridge, *hop.landings, *places[1:]]
        if hop.share >= _KEY_HOP_SHARE:
            keys, query = [*keys[:1], hop.landings[0]], f"{query}\n{pool.text(hop.bridge)}"
    places += _openings(pool, places[:_OPENED])
    lines = {place: line for place in keys if (line := _key_line(pool, place, query, evidence.question))}
    return partial(fit_sources, pool, list(dict.fromkeys(places)), lines, reach.limit)


def _from_each_file(pool: Pool, picks: list[Pick], share: float) -> list[Place]:
    """The files take turns, so that each has a part of the budget."""
    by_file: dict[str, list[Pick]] = {}
    for pick in picks:
        by_file.setdefault(file_of(pool.passages[pick.place.passage]), []).append(pick)
    turns = zip_longest(*(near_the_best(own, share) for own in by_file.values()))
    return [place for turn in turns for place in turn if place]


def _as_judged(
    pool: Pool, picks: list[Pick], chances: Mapping[Place, float]
) -> tuple[list[Place], list[Place]]:
    """What to show, best first, and what of it to repeat. Words catch some of what the judge misses."""
    places = worth_showing(pool, chances)
    keys = [place for place in places[:_MOST_KEYS] if chances[place] >= _KEY_SHARE * chances[places[0]]]
    return [*places, *_beside(pool, places[0]), *near_the_best(picks, _KEPT_SHARE_BESIDE_A_JUDGE)], keys


def _by_words(pool: Pool, picks: list[Pick]) -> tuple[list[Place], list[Place]]:
    """Words are a good guide to a row, and too poor a one to single out a sentence."""
    best = near_the_best(picks, 1)
    rows = list(filter(pool.cells, best)) if len(best) <= _MOST_KEYS else []
    return near_the_best(picks, _KEPT_SHARE), rows


def _second_opinion(pool: Pool, picks: list[Pick], question: str) -> list[Place]:
    """Another file's best line, if it has most of the question's words: it may be the newer of the two."""
    asked, first = pool.terms(question), pool.passages[picks[0].place.passage]
    others = [pick.place for pick in picks if pool.passages[pick.place.passage].file_id != first.file_id]
    return [place for place in others[:1] if 2 * len(asked & pool.terms(pool.text(place))) > len(asked)]


def _beside(pool: Pool, place: Place) -> Sequence[Place]:
    """The sentences around a sentence, which often finish what it begins."""
    near = pool.places(place.passage)[max(place.unit - 1, 0) : place.unit + 2]
    return [] if pool.cells(place) else [each for each in reversed(near) if not pool.cells(each)]


def _openings(pool: Pool, places: Sequence[Place]) -> list[Place]:
    """A file's first sentence names what its later ones only refer to."""
    firsts = [
        Place(at.passage, 0)
        for at in places
        if pool.passages[at.passage].position == 0 and not pool.cells(at)
    ]
    return [place for place in firsts if pool.passages[place.passage].file_id and not pool.unit(place).needs]


def _key_line(pool: Pool, place: Place, query: str, question: Question) -> str:
    """Empty for a part that would pass for the whole: an item or a row that is not asked for."""
    own = pool.terms(searched_part(question.text))
    if not (cells := pool.cells(place)):
        is_header = any(unit.header == place.unit for unit in pool.units[place.passage])
        is_any_item = place.unit in pool.unit(place).needs and not _is_singled_out(pool, place, own)
        return "" if is_header or is_any_item else pool.text(place)
    asked = pool.terms(query)
    if not asked & pool.terms(pool.text(place)):
        return ""
    cells = without_earlier_columns(
        as_asked(cells, asked, pool.terms), own, pool.terms(question.query) - own, pool.terms
    )
    return spell_out(cells, pool.section(place))


def _is_singled_out(pool: Pool, item: Place, asked: Set[str]) -> bool:
    """By a word of the question that the rest of its list lacks. An introduction stands for them all."""
    whole = pool.unit(item).needs
    rest = [pool.text(Place(item.passage, unit)) for unit in whole if unit != item.unit]
    elsewhere = pool.terms("\n".join([pool.passages[item.passage].heading, *rest]))
    is_introduction = item.unit == whole[0] and not BULLET.match(pool.text(item))
    return not is_introduction and bool(asked & pool.terms(pool.text(item)) - elsewhere)
