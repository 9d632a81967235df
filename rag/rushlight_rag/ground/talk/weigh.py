"""Weighs a message alone against the same message in its conversation."""

from collections.abc import Collection, Sequence

from rushlight_rag.ground.match.reading import Reading
from rushlight_rag.ground.question import Question
from rushlight_rag.ground.reach import Reach
from rushlight_rag.ground.talk.again import with_another_name
from rushlight_rag.ground.talk.following import Following, joined
from rushlight_rag.ground.talk.leaving import log_odds_of_leaving, nearness
from rushlight_rag.ground.talk.message import Message
from rushlight_rag.ground.talk.pool import PASSAGES_PER_SEARCH, Held, Pool
from rushlight_rag.ground.talk.subject import (
    Exchange,
    Subject,
    best_files,
    fits_better,
    names_another,
    only_names,
    trace_subject,
)
from rushlight_rag.passage import Passage, file_of

_EXCHANGES_PER_SEARCH = 12
_MOST_WORDS_PER_SEARCH = 120
_EXCHANGES_SEARCHED_ALONE = 2
_LONGEST_QUERY = 2000  # characters
# In cosines, as shares of the embedder's threshold.
_NEAR_ENOUGH = 0.7
_CLEARLY_NEARER = 0.4
_STRONG_SCORE = 0.5
_SURELY_STAYS, _SURELY_LEAVES = -3, 1  # In log odds.
_MOST_UNKNOWN_SHARE = 0.5
_MOST_WORDS_OF_A_VAGUE_QUESTION = 2


class Scales:
    """For one conversation: its last message, or the offer which that takes up."""

    def __init__(self, exchanges: Sequence[Exchange], reach: Reach) -> None:
        self._reach = reach
        self._pool = pool = Pool()
        for end in range(len(exchanges), 0, -_EXCHANGES_PER_SEARCH):
            some = exchanges[max(end - _EXCHANGES_PER_SEARCH, 0) : end]
            said = [*(each.question for each in some), some[-1].answer, *(e.offer for e in some if e.offer)]
            words = list(dict.fromkeys(word.text for message in said for word in message.words[:20]))
            if query := " ".join(words[:_MOST_WORDS_PER_SEARCH]):
                pool.add(reach.retrieve(query[:_LONGEST_QUERY], PASSAGES_PER_SEARCH))
        answered = [each for each in exchanges if not each.is_declined]
        for each in answered[-_EXCHANGES_SEARCHED_ALONE:]:
            pool.add(reach.search(f"{each.question.text}\n{each.answer.text}"[:_LONGEST_QUERY]))
        self._last = (answered or exchanges)[-1].as_meant(pool)
        exchanges = [each.as_meant(pool) for each in exchanges]
        subject = trace_subject(exchanges, pool, self._look_in)
        self._following = Following(subject, self._last, pool, reach) if subject else None

    def weigh(self, message: Message) -> Question | None:
        """None if neither the documents nor the talk's subject have anything to do with it."""
        pool, following = self._pool, self._following
        alone = pool.add(self._reach.search(message.text)) if message.words else ()
        if following is None:
            return self._without_a_subject(message, alone)
        subject = following.subject
        if self._chooses_among_its_kind(message, subject):
            return Question(message.text, "passages", message.text)
        inside = following.search_in(subject.files, message.text) if message.words else []
        ours = pool.held_in(subject.files)
        outside = [passage for passage in alone if file_of(passage) not in subject.files]
        odds = log_odds_of_leaving(message, pool, inside, outside)
        if rival := next((each for each in outside if self._leads_away(message, ours, inside, each)), None):
            if odds is None or odds > _SURELY_STAYS or names_another(message, ours, pool.held_by(rival)):
                return self._turned_to(message, following, rival, is_sure=(odds or 0) > _SURELY_LEAVES)
            return following.question(message, outside)
        if (odds or 0) <= 0 and self._stays(message, subject, inside):
            return following.question(message, outside)
        return Question(message.text, "passages", message.text) if self._finds(message, outside) else None

    def as_a_follow_up(self, message: Message) -> Question | None:
        return self._following.question(message) if self._following else None

    def has_words_of(self, message: Message) -> bool:
        """After `weigh`: whether the documents have most of what it says."""
        return any(held.share(message.telling) >= _MOST_UNKNOWN_SHARE for held in self._pool.files.values())

    def has_a_word_of(self, message: Message) -> bool:
        return self._pool.held_in(self._pool.files).share(message.telling) > 0

    def _look_in(self, files: Collection[str], query: str) -> None:
        if self._reach.shelf:
            self._pool.add(self._reach.search(query[:_LONGEST_QUERY], self._pool.ids_of(files)))

    def _without_a_subject(self, message: Message, alone: Sequence[Passage]) -> Question | None:
        """The earlier messages share no word with any document, but may have matched by meaning."""
        if message.points_back or message.goes_on or not message.words:
            return Question(message.text, "passages", joined(self._last.question, message))
        return Question(message.text, "passages", message.text) if self._finds(message, alone) else None

    def _chooses_among_its_kind(self, message: Message, subject: Subject) -> bool:
        """As "Which flat is cheapest?" does, when the subject is one flat of several."""
        if not (message.asks_which and message.words) or message.has_a_pronoun:
            return False
        kin = {file for file, held in self._pool.files.items() if message.words[0].is_in(held.opening)}
        return len(kin - subject.files) > 1 and not kin.isdisjoint(subject.files)

    def _leads_away(self, message: Message, ours: Held, inside: Sequence[Passage], rival: Passage) -> bool:
        theirs = self._pool.held_by(rival)
        if names_another(message, ours, theirs):
            return True
        if rival.similarity is None:
            return fits_better(message, ours, theirs)
        # Passage against passage, since a long file has most words somewhere.
        words = message.telling
        gain = theirs.share(words) - max(
            (self._pool.held_by(each).share(words) for each in inside), default=0.0
        )
        lead = nearness([rival]) - nearness(inside)
        if message.points_back or gain < 0 or (gain == 0 and theirs.share(words) == 1):
            return False
        if len(words) > _MOST_WORDS_OF_A_VAGUE_QUESTION and rival.score >= _STRONG_SCORE:
            return gain + lead >= _CLEARLY_NEARER
        # One word in common, with nothing else alike, is chance.
        is_near = nearness([rival]) >= 1
        is_far_ahead = is_near and lead >= 2 * _CLEARLY_NEARER and rival.score >= _STRONG_SCORE
        return is_far_ahead or (
            fits_better(message, ours, theirs) and lead >= 0 and (is_near or len(words) > 1)
        )

    def _stays(self, message: Message, subject: Subject, inside: Sequence[Passage]) -> bool:
        ours, known = self._pool.held_in(subject.files), self._pool.held_in(self._pool.files)
        telling = message.telling
        if ours.share(telling):
            # What an earlier question had too, and no file has, is only how this language asks.
            said = [*subject.opener.words, *subject.asked.words, *filter(None, [message.opening])]
            manner = [word for word in said if not (word.is_name or word.is_in(known.text))]
            telling = [word for word in telling if word not in manner]
        slips = {word.text for word in Reading(message.text, inside).words if word.is_guessed and word.terms}
        lacking = [
            word
            for word in telling
            if not (word.is_in(ours.text) or (word.text in slips and not word.is_name))
        ]
        if any(word.is_name for word in lacking) and not message.points_back:
            return False
        is_vague = (
            len(telling) <= _MOST_WORDS_OF_A_VAGUE_QUESTION and known.share(telling) > _MOST_UNKNOWN_SHARE
        )
        return (
            message.has_a_pronoun
            or message.goes_on
            or len(lacking) <= _MOST_UNKNOWN_SHARE * len(telling)
            or is_vague
            or nearness(inside) >= _NEAR_ENOUGH
        )

    def _finds(self, message: Message, passages: Sequence[Passage]) -> bool:
        shares = (self._pool.held_by(passage).share(message.words) for passage in passages)
        return max(shares, default=0.0) >= _MOST_UNKNOWN_SHARE or nearness(passages) >= 1

    def _turned_to(
        self, message: Message, following: Following, rival: Passage, *, is_sure: bool
    ) -> Question:
        pool, subject = self._pool, following.subject
        ours, theirs = pool.held_in(subject.files), pool.held_by(rival)
        if only_names(message, theirs):
            files = best_files(pool.standings(message.words))
            held = pool.held_in(files)
            again = [w.text for w in subject.asked.words if w.is_in(held.text) and not w.is_name]
            if again:
                query = f"{' '.join(again)}\n{message.text}"
                self._reach.prefer(query, following.search_in(files, query))
                meant = with_another_name(subject.asked, ours, message, held)
                text = f"{message.text} {meant}" if meant else message.text
                return Question(text, "passages", query, is_placed=True)
        elif not (is_sure or names_another(message, ours, theirs)) and following.has_a_linked_file(
            message, theirs.share(message.words)
        ):
            return following.question(message)
        return Question(message.text, "passages", message.text)
