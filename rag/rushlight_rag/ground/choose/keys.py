"""The lines that are said again, just before the question."""

from collections.abc import Sequence, Set

from rushlight_rag.ground.choose.pool import Place, Pool
from rushlight_rag.ground.choose.rows import as_asked, spell_out, without_earlier_columns
from rushlight_rag.ground.question import Question, searched_part
from rushlight_rag.ground.units import BULLET
from rushlight_rag.passage import file_of

_LONGEST_LIST = 500  # characters
_LONGEST_TERM = 40


def key_lines(pool: Pool, places: Sequence[Place], query: str, question: Question) -> dict[Place, str]:
    """Without any part that would pass for the whole: an item or a row that is not asked for."""
    lines = {}
    for place in places:
        if pool.cells(place):
            row = _row_meant(pool, place, question)
            lines[row] = _row(pool, row, query, question)
        else:
            lines |= {each: pool.text(each) for each in _stretch(pool, place, searched_part(question.text))}
    return {place: line for place, line in lines.items() if line}


def _stretch(pool: Pool, place: Place, question: str) -> list[Place]:
    """A sentence comes with the term that it defines, and with what it leads up to."""
    if any(unit.header == place.unit for unit in pool.units[place.passage]):
        return []
    if place.unit in pool.unit(place).needs:
        whole = _list_of(pool, place)
        if _is_singled_out(pool, place, whole, pool.terms(question)):
            return [place]
        return whole if sum(len(pool.text(each)) for each in whole) <= _LONGEST_LIST else []
    plain = [each for each in pool.places(place.passage) if pool.is_prose(each)]
    before, after = (Place(place.passage, place.unit + step) for step in (-1, 1))
    return [
        *([before] if before in plain and _is_a_term(pool.text(before)) else []),
        place,
        *([after] if after in plain and pool.text(place).endswith((":", "?")) else []),
    ]


def _list_of(pool: Pool, item: Place) -> list[Place]:
    """With its introduction, which no row is. Bullets carry a list on across empty lines."""
    places, needs = pool.places(item.passage), pool.unit(item).needs
    is_bulleted = [BULLET.match(pool.text(place)) is not None for place in places]
    first, last = needs[0], needs[-1]
    while first > 0 and is_bulleted[first] and is_bulleted[first + 1]:
        first -= 1
    while last + 1 < len(places) and is_bulleted[last] and is_bulleted[last + 1]:
        last += 1
    return [place for place in places[first : last + 1] if not pool.cells(place)]


def _is_a_term(line: str) -> bool:
    return len(line) <= _LONGEST_TERM and line[-1].isalnum()


def _row_meant(pool: Pool, row: Place, question: Question) -> Place:
    """The talk's row gives way to the one other that a follow-up names by a whole cell."""
    own = pool.terms(searched_part(question.text))
    earlier = pool.terms(question.query) - own

    def is_named(place: Place, by: Set[str]) -> bool:
        return any(terms and terms <= by for terms in (pool.terms(cell.value) for cell in pool.cells(place)))

    if is_named(row, own) or not is_named(row, earlier):
        return row
    file = file_of(pool.passages[row.passage])
    passages = [at for at, passage in enumerate(pool.passages) if file_of(passage) == file]
    named = [place for at in passages for place in pool.places(at) if is_named(place, own)]
    return named[0] if len(named) == 1 else row


def _row(pool: Pool, place: Place, query: str, question: Question) -> str:
    own, asked = pool.terms(searched_part(question.text)), pool.terms(query)
    if not asked & pool.terms(pool.text(place)):
        return ""
    cells = without_earlier_columns(
        as_asked(pool.cells(place), asked, pool.terms), own, pool.terms(question.query) - own, pool.terms
    )
    return spell_out(cells, pool.section(place))


def _is_singled_out(pool: Pool, item: Place, whole: Sequence[Place], asked: Set[str]) -> bool:
    """By a word of the question that the rest of its list lacks. An introduction stands for them all."""
    rest = [pool.text(place) for place in whole if place != item]
    elsewhere = pool.terms("\n".join([pool.label(item.passage), *rest]))
    is_introduction = item == whole[0] and not BULLET.match(pool.text(item))
    return not is_introduction and bool(asked & pool.terms(pool.text(item)) - elsewhere)
