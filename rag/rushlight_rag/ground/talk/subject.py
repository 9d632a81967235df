"""Which files the talk is on. It stays with them until a message fits others clearly better."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from rushlight_rag.ground.talk.message import Message, Word
from rushlight_rag.ground.talk.pool import Held, Pool

_ANSWER_WEIGHT = 0.3  # An answer may be wrong, so it settles little more than a tie.
_TIED_SHARE = 0.97
_CLEAR_LEAD = 0.45  # As a share of a message's words.


@dataclass(frozen=True)
class Exchange:
    question: Message
    answer: Message
    offer: Message | None = None
    """That of the answer before, if the question may be a yes to it."""

    def as_meant(self, pool: Pool) -> "Exchange":
        is_a_yes = self.offer and not pool.held_in(pool.files).share(self.question.telling)
        return Exchange(self.offer, self.answer) if self.offer and is_a_yes else self


@dataclass(frozen=True)
class Subject:
    files: frozenset[str]
    opener: Message
    """The message that brought it up."""
    asked: Message
    """The latest that asked something in its own words, which "And in Porto?" asks again."""

    def names(self, pool: Pool) -> list[Word]:
        label = pool.held_in(self.files).label
        return [word for word in self.opener.words if word.is_name or word.is_in(label)]


def trace_subject(
    exchanges: Sequence[Exchange], pool: Pool, look_in: Callable[[Collection[str], str], object]
) -> Subject | None:
    """`look_in` adds to the pool what some files have on a query."""
    subject = None
    for exchange in exchanges:
        question, answer = exchange.question, exchange.answer
        by_question, by_answer = pool.standings(question.words), pool.standings(answer.words)
        if subject and _names_a_stranger(question, pool):
            subject = replace(subject, opener=question)  # What follows is declined as that was.
            continue
        # However long an answer is, it weighs as one word.
        scale = _ANSWER_WEIGHT / max(len(answer.words), 1)
        standings = {file: by_question[file] + scale * by_answer[file] for file in pool.files}
        if not (best := best_files(standings)) or not (any(by_question.values()) or answer.telling):
            continue
        if subject is None:
            subject = Subject(best, question, question)
            continue
        theirs = pool.held_in(best)
        if _has_moved(exchange, pool.held_in(subject.files), theirs):  # Only a part of ours has been seen.
            look_in(subject.files, f"{question.text}\n{answer.text}")
        ours = pool.held_in(subject.files)
        asked = subject.asked if only_names(question, theirs) or not question.words else question
        if _has_moved(exchange, ours, theirs):
            subject = Subject(best, question, asked)
        else:
            narrowed = best_files({file: standings[file] for file in subject.files}) or subject.files
            opener = question if only_names(question, ours) and not question.has_a_pronoun else subject.opener
            subject = Subject(narrowed, opener, asked)
    return subject


def best_files(standings: Mapping[str, float]) -> frozenset[str]:
    best = max(standings.values(), default=0.0)
    return frozenset(file for file, standing in standings.items() if standing >= _TIED_SHARE * best > 0)


def names_another(message: Message, ours: Held, theirs: Held) -> bool:
    """Whether it has a name, or a word of their label, that only they hold; and they fit no worse."""
    own = [word for word in _only_in(theirs, ours, message.words) if word.is_name or word.is_in(theirs.label)]
    fits = theirs.share(message.words) >= ours.share(message.words)
    return not message.points_back and fits and bool(own)


def fits_better(message: Message, ours: Held, theirs: Held) -> bool:
    lead = theirs.share(message.telling) - ours.share(message.telling)
    return not message.points_back and lead >= _CLEAR_LEAD


def only_names(message: Message, theirs: Held) -> bool:
    """As "And at Elm Street?" does, which leaves what is asked to an earlier message."""
    words = [word for word in message.telling if word != message.opening or word.is_in(theirs.text)]
    naming = [word.is_name or word.is_in(theirs.label) for word in words]
    return bool(naming) and all(naming) and (message.goes_on or not message.asks)


def _names_a_stranger(message: Message, pool: Pool) -> bool:
    known = pool.held_in(pool.files)
    return message.goes_on and only_names(message, Held()) and known.share(message.telling) < 1


def _has_moved(exchange: Exchange, ours: Held, theirs: Held) -> bool:
    """A question that matched by meaning alone shows where it led only by its answer."""
    question, answer = exchange.question, exchange.answer
    lead = theirs.share(answer.telling) - ours.share(answer.telling)
    is_by_meaning = len(answer.telling) > 1 and ours.share(question.words) < _CLEAR_LEAD
    is_borne_out = theirs.share(answer.telling) > 0 or theirs.share(question.telling) == 1
    fits = lead > 0 or (lead == 0 and len(question.telling) > 1 and is_borne_out)
    return (
        (names_another(question, ours, theirs) and lead > -_CLEAR_LEAD)
        or (fits and fits_better(question, ours, theirs))
        or (lead >= _CLEAR_LEAD and is_by_meaning and not question.points_back)
    )


def _only_in(theirs: Held, ours: Held, words: Collection[Word]) -> list[Word]:
    return [word for word in words if word.is_in(theirs.text) and not word.is_in(ours.text)]
