"""Weighs a message alone against the same message in its conversation."""

from collections.abc import Sequence
from dataclasses import replace

from rushlight_rag.ground.question import Question
from rushlight_rag.ground.reach import Reach
from rushlight_rag.ground.talk.message import Message, Word
from rushlight_rag.ground.talk.pool import Held, Pool, file_of
from rushlight_rag.ground.talk.subject import (
    Exchange,
    Subject,
    best_files,
    fits_better,
    names_another,
    only_names,
    trace_subject,
)
from rushlight_rag.passage import Passage

_EXCHANGES_PER_SEARCH = 12
_PASSAGES_PER_SEARCH = 24
_MOST_WORDS_PER_SEARCH = 120
_CONTEXT_CHARACTERS = 200
# In cosines, as shares of the embedder's threshold.
_NEAR_ENOUGH = 0.7
_CLEARLY_NEARER = 0.4
_STRONG_SCORE = 0.5
_MOST_UNKNOWN_SHARE = 0.5
_MOST_WORDS_OF_A_VAGUE_QUESTION = 2
_OUTSIDERS_SHARE = 0.85


class Scales:
    """For one conversation: its last message, or the offer which that takes up."""

    def __init__(self, exchanges: Sequence[Exchange], reach: Reach) -> None:
        self._last = exchanges[-1]
        self._reach = reach
        self._pool = pool = Pool()
        for end in range(len(exchanges), 0, -_EXCHANGES_PER_SEARCH):
            some = exchanges[max(end - _EXCHANGES_PER_SEARCH, 0) : end]
            said = [*(each.question for each in some), some[-1].answer]
            words = list(dict.fromkeys(word.text for message in said for word in message.words[:20]))
            if query := " ".join(words[:_MOST_WORDS_PER_SEARCH]):
                pool.add(reach.retrieve(query[:2000], _PASSAGES_PER_SEARCH))
        self._subject = trace_subject(exchanges, pool)

    def weigh(self, message: Message) -> Question | None:
        """None if neither the documents nor the talk's subject have anything to do with it."""
        pool, subject = self._pool, self._subject
        alone = pool.add(self._reach.search(message.text)) if message.words else ()
        if subject is None:
            return self._without_a_subject(message, alone)
        if self._chooses_among_its_kind(message, subject):
            return Question(message.text, "passages", message.text)
        inside = self._inside(message.text, subject) if message.words else []
        ours = pool.held_in(subject.files)
        outside = [passage for passage in alone if file_of(passage) not in subject.files]
        if rival := next((each for each in outside if self._leads_away(message, ours, inside, each)), None):
            return self._turned_to(message, subject, rival)
        if self._stays(message, ours, inside):
            return self._following(message, subject, outside)
        return Question(message.text, "passages", message.text) if self._finds(message, outside) else None

    def as_a_follow_up(self, message: Message) -> Question | None:
        return self._following(message, self._subject, ()) if self._subject else None

    def has_words_of(self, message: Message) -> bool:
        """After `weigh`: whether the documents have most of what it says."""
        return any(held.share(message.telling) >= _MOST_UNKNOWN_SHARE for held in self._pool.files.values())

    def _without_a_subject(self, message: Message, alone: Sequence[Passage]) -> Question | None:
        """The earlier messages share no word with any document, but may have matched by meaning."""
        if message.points_back or message.goes_on or not message.words:
            return Question(message.text, "passages", _joined(self._last.question, message))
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
        lead = _nearness([rival]) - _nearness(inside)
        if message.points_back or gain < 0 or (gain == 0 and theirs.share(words) == 1):
            return False
        if len(words) > _MOST_WORDS_OF_A_VAGUE_QUESTION and rival.score >= _STRONG_SCORE:
            return gain + lead >= _CLEARLY_NEARER
        # One word in common, with nothing else alike, is chance.
        is_near = _nearness([rival]) >= 1
        is_far_ahead = is_near and lead >= 2 * _CLEARLY_NEARER and rival.score >= _STRONG_SCORE
        return is_far_ahead or (
            fits_better(message, ours, theirs) and lead >= 0 and (is_near or len(words) > 1)
        )

    def _stays(self, message: Message, ours: Held, inside: Sequence[Passage]) -> bool:
        telling = message.telling
        lacking = [word for word in telling if not word.is_in(ours.text)]
        if any(word.is_name for word in lacking) and not message.points_back:
            return False
        known = self._pool.held_in(self._pool.files)
        is_vague = (
            len(telling) <= _MOST_WORDS_OF_A_VAGUE_QUESTION and known.share(telling) > _MOST_UNKNOWN_SHARE
        )
        return (
            message.has_a_pronoun
            or message.goes_on
            or len(lacking) <= _MOST_UNKNOWN_SHARE * len(telling)
            or is_vague
            or _nearness(inside) >= _NEAR_ENOUGH
        )

    def _finds(self, message: Message, passages: Sequence[Passage]) -> bool:
        shares = (self._pool.held_by(passage).share(message.words) for passage in passages)
        return max(shares, default=0.0) >= _MOST_UNKNOWN_SHARE or _nearness(passages) >= 1

    def _turned_to(self, message: Message, subject: Subject, rival: Passage) -> Question:
        theirs = self._pool.held_by(rival)
        if only_names(message, theirs):
            files = best_files(self._pool.standings(message.words))
            held = self._pool.held_in(files)
            again = [w.text for w in subject.asked.words if w.is_in(held.text) and not w.is_name]
            if again:
                query = f"{' '.join(again)}\n{message.text}"
                self._reach.prefer(query, self._inside(query, replace(subject, files=files)))
                return Question(message.text, "passages", query)
        elif not names_another(message, self._pool.held_in(subject.files), theirs):
            # Another file on the same subject, such as a flat's inventory beside its lease, comes first.
            found = self._pool.add(self._reach.search(self._query(message, subject)))
            share = theirs.share(message.words)
            found = [passage for passage in found if file_of(passage) not in subject.files]
            if any(
                self._is_linked(p, subject) and self._pool.held_by(p).share(message.words) >= share
                for p in found
            ):
                return self._following(message, subject, ())
        return Question(message.text, "passages", message.text)

    def _following(self, message: Message, subject: Subject, outside: Sequence[Passage]) -> Question:
        """The subject's passages, and any others that have words of the message which those lack."""
        pool, query = self._pool, self._query(message, subject)
        inside = self._inside(query, subject)
        share = pool.held_in(subject.files).share(message.words)
        others = [*pool.add(self._reach.search(query)), *outside] if share < 1 else []
        others = [p for p in others if file_of(p) not in subject.files]
        better = [p for p in others if pool.held_by(p).share(message.words) > share]
        linked = [p for p in better if self._is_linked(p, subject)]
        top = max((passage.score for passage in inside), default=1.0)
        ordered = [
            *(
                replace(passage, score=top)
                for passage in linked[:1]
                if pool.held_by(passage).share(message.telling) == 1
            ),
            *inside,
            *(
                replace(p, score=min(p.score, _OUTSIDERS_SHARE * top))
                for p in [*linked, *([] if message.has_a_pronoun else better)]
            ),
        ]
        self._reach.prefer(query, _distinct(ordered))
        return Question(message.text, "passages", query)

    def _query(self, message: Message, subject: Subject) -> str:
        """The last exchange would only draw the search back, if the message's own words can be found."""
        names, known = self._names(subject), self._pool.held_in(self._pool.files)
        if names and known.share(names) == known.share(message.telling) == 1 and not message.has_a_pronoun:
            return f"{' '.join(word.text for word in names)}\n{message.text}"
        return _joined(subject.opener, self._last.question, self._last.answer, message)

    def _names(self, subject: Subject) -> list[Word]:
        label = self._pool.held_in(subject.files).label
        return [word for word in subject.opener.words if word.is_name or word.is_in(label)]

    def _inside(self, query: str, subject: Subject) -> list[Passage]:
        pool, reach = self._pool, self._reach
        if reach.shelf:
            return list(pool.add(reach.search(query, pool.ids_of(subject.files))))
        # A bare retriever cannot keep to some files, so theirs may be far down, or only met before.
        found = [
            p for p in pool.add(reach.retrieve(query, _PASSAGES_PER_SEARCH)) if file_of(p) in subject.files
        ]
        met = (
            replace(p, similarity=None)
            for file in sorted(subject.files)
            for p in pool.passages[file].values()
        )
        return (found or list(met))[: reach.limit]

    def _is_linked(self, passage: Passage, subject: Subject) -> bool:
        """Whether it has the subject's name, or is named after what the last answer named."""
        held, names = self._pool.held_by(passage), self._names(subject)
        answered = [word for word in self._last.answer.words if word.is_name]
        return (bool(names) and held.share(names) == 1) or (
            bool(answered) and all(word.is_in(held.label) for word in answered)
        )


def _nearness(passages: Sequence[Passage]) -> float:
    """1 is where a match by meaning begins."""
    return max(
        (p.similarity / p.min_similarity for p in passages if p.similarity and p.min_similarity), default=0.0
    )


def _joined(*messages: Message) -> str:
    *earlier, last = messages
    return "\n".join(
        [
            *dict.fromkeys(
                " ".join(each.text.split())[:_CONTEXT_CHARACTERS] for each in earlier if each.words
            ),
            last.text,
        ]
    )


def _distinct(passages: Sequence[Passage]) -> list[Passage]:
    firsts: dict[tuple[str, str], Passage] = {}
    for passage in passages:
        firsts.setdefault((file_of(passage), passage.text), passage)
    return list(firsts.values())
