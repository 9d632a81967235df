"""Which files the talk is on. It stays with them until a message fits others clearly better."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from rushlight_rag.ground.talk.message import Message, Word
from rushlight_rag.ground.talk.pool import Held, Pool, weight

# An answer may be wrong. So one word of it settles little more than a tie, and a long one counts as a few.
_WEIGHT_OF_ONE_WORD, _MOST_WORDS_TOLD = 0.3, 4
_LEAST_SHARE_BORNE_OUT, _LEAST_GAIN, _FEWEST_WORDS_GAINED = 0.5, 0.15, 1.5
_TIED_SHARE = 0.97
_CLEAR_LEAD = 0.45  # As a share of a message's words.


@dataclass(frozen=True)
class Exchange:
    question: Message
    answer: Message
    offer: Message | None = None
    """That of the answer before, if the question may be a yes to it."""
    is_declined: bool = False

    @property
    def told(self) -> list[Word]:
        """What the answer adds to the question."""
        asked = {key for word in self.question.words for key in word.keys}
        return [word for word in self.answer.words if not word.is_in(asked)]

    def as_meant(self, pool: Pool) -> "Exchange":
        is_a_yes = self.offer and not pool.held_in(pool.files).share(self.question.telling)
        return replace(self, question=self.offer, offer=None) if self.offer and is_a_yes else self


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
        if subject and _names_a_stranger(question, pool):
            subject = replace(subject, opener=question)  # What follows is declined as that was.
            continue
        told = exchange.told
        weight_of_the_answer = min(1, _MOST_WORDS_TOLD / len(told)) if len(told) > 1 else _WEIGHT_OF_ONE_WORD
        standings = pool.standings(question.words, told, weight_of_the_answer)
        is_heard_of = pool.held_in(pool.files).share(question.words) or answer.telling
        if not ((best := best_files(standings)) and is_heard_of):
            continue
        if subject is None:
            subject = Subject(best, question, question)
            continue
        if exchange.is_declined and not only_names(question, pool.held_in(best)):
            continue
        if _has_moved(exchange, pool, subject.files, best):  # Only a part of ours has been seen.
            look_in(subject.files, f"{question.text}\n{answer.text}")
        asked = subject.asked if only_names(question, pool.held_in(best)) or not question.words else question
        if _has_moved(exchange, pool, subject.files, best):
            subject = Subject(best, subject.opener if question.points_back else question, asked)
        else:
            narrowed = best_files({file: standings[file] for file in subject.files}) or subject.files
            reopens = only_names(question, pool.held_in(subject.files)) and not question.has_a_pronoun
            subject = Subject(narrowed, question if reopens else subject.opener, asked)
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


def _is_told_by(exchange: Exchange, pool: Pool, old: Collection[str], new: Collection[str]) -> bool:
    """Whether a passage of the new files bears the answer out better, and has more of it and its question.

    Any file bears out a "No" or a "Four"."""
    told = exchange.told
    said, borne_out = [*exchange.question.words, *told], pool.best_share(new, told)
    if all(word.is_common for word in told) or borne_out <= pool.best_share(old, told):
        return False
    gain = pool.best_share(new, said) - pool.best_share(old, said)
    is_ahead = gain >= _LEAST_GAIN and gain * weight(said) >= _FEWEST_WORDS_GAINED
    return borne_out >= _LEAST_SHARE_BORNE_OUT and is_ahead


def _has_moved(exchange: Exchange, pool: Pool, old: Collection[str], new: Collection[str]) -> bool:
    """A question that matched by meaning alone shows where it led only by its answer."""
    question, answer = exchange.question, exchange.answer
    ours, theirs = pool.held_in(old), pool.held_in(new)
    lead = theirs.share(answer.telling) - ours.share(answer.telling)
    is_by_meaning = len(answer.telling) > 1 and ours.share(question.words) < _CLEAR_LEAD
    is_borne_out = theirs.share(answer.telling) > 0 or theirs.share(question.telling) == 1
    fits = lead > 0 or (lead == 0 and len(question.telling) > 1 and is_borne_out)
    return (
        _is_told_by(exchange, pool, old, new)
        or (names_another(question, ours, theirs) and lead > -_CLEAR_LEAD)
        or (fits and fits_better(question, ours, theirs))
        or (lead >= _CLEAR_LEAD and is_by_meaning and not question.points_back)
    )


def _only_in(theirs: Held, ours: Held, words: Collection[Word]) -> list[Word]:
    return [word for word in words if word.is_in(theirs.text) and not word.is_in(ours.text)]
