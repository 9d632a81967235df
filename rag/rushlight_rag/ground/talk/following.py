"""The search for a message that stays on the talk's subject."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from rushlight_rag.ground.question import Question
from rushlight_rag.ground.reach import Reach
from rushlight_rag.ground.talk.message import Message
from rushlight_rag.ground.talk.pool import PASSAGES_PER_SEARCH, Pool
from rushlight_rag.ground.talk.subject import Exchange, Subject
from rushlight_rag.passage import Passage, file_of

_CONTEXT_CHARACTERS = 200
_FEWEST_WORDS_OF_A_SENTENCE, _FEWEST_WORDS_OF_ITS_OWN = 5, 2
_OUTSIDERS_SHARE = 0.85
_INSIDERS_FIRST, _OUTSIDERS_NEXT = 3, 2
_LEAST_SHARE_OF_THE_OPENER, _LEAST_SHARE_OF_THE_ANSWER = 0.5, 0.6


class Following:
    def __init__(self, subject: Subject, last: Exchange, pool: Pool, reach: Reach) -> None:
        self.subject = subject
        self._last = last
        self._pool = pool
        self._reach = reach

    def question(self, message: Message, outside: Sequence[Passage] = ()) -> Question:
        """The subject's passages, and any others that have words of the message which those lack."""
        pool, files, query = self._pool, self.subject.files, self._query(message)
        inside = self.search_in(files, query)
        share = pool.best_share(files, message.words)
        others = [*pool.add(self._reach.search(query)), *outside] if share < 1 else []
        better = [
            p for p in others if file_of(p) not in files and pool.held_by(p).share(message.words) > share
        ]
        linked = list(filter(self._is_linked, better))
        top = max((passage.score for passage in inside), default=1.0)
        whole = [replace(p, score=top) for p in linked[:1] if pool.held_by(p).share(message.telling) == 1]
        outsiders = _distinct(
            replace(passage, score=min(passage.score, _OUTSIDERS_SHARE * top))
            for passage in [*linked, *([] if message.has_a_pronoun else better)]
        )
        # A long file would fill every place.
        first = [*whole, *inside[:_INSIDERS_FIRST], *outsiders[:_OUTSIDERS_NEXT]]
        self._reach.prefer(query, _distinct([*first, *inside, *outsiders]))
        return Question(
            message.text, "passages", query, is_placed=self._is_placed(), focus=self._focus(message, query)
        )

    def has_a_linked_file(self, message: Message, least_share: float) -> bool:
        """Another file on the same subject, such as a flat's inventory beside its lease."""
        found = self._pool.add(self._reach.search(self._query(message)))
        return any(
            self._is_linked(passage) and self._pool.held_by(passage).share(message.words) >= least_share
            for passage in found
            if file_of(passage) not in self.subject.files
        )

    def search_in(self, files: Collection[str], query: str) -> list[Passage]:
        pool, reach = self._pool, self._reach
        if reach.shelf:
            return list(pool.add(reach.search(query, pool.ids_of(files))))
        # A bare retriever cannot keep to some files, so theirs may be far down, or only met before.
        found = [p for p in pool.add(reach.retrieve(query, PASSAGES_PER_SEARCH)) if file_of(p) in files]
        met = (replace(p, similarity=None) for file in sorted(files) for p in pool.passages[file].values())
        return (found or list(met))[: reach.limit]

    def _query(self, message: Message) -> str:
        """The last exchange would only draw the search back, if the message's own words can be found."""
        names, known = self.subject.names(self._pool), self._pool.held_in(self._pool.files)
        if names and known.share(names) == known.share(message.telling) == 1 and not message.has_a_pronoun:
            return f"{' '.join(word.text for word in names)}\n{message.text}"
        return joined(self.subject.opener, self._last.question, self._last.answer, message)

    def _focus(self, message: Message, query: str) -> str:
        """An answer in a whole sentence is nearly a line of the file, which a judge would only find again."""
        if len(message.telling) >= _FEWEST_WORDS_OF_ITS_OWN and not (
            message.has_a_pronoun or message.goes_on
        ):
            return message.text
        is_a_sentence = len(self._last.answer.text.split()) >= _FEWEST_WORDS_OF_A_SENTENCE
        if not is_a_sentence or len(message.words) < _FEWEST_WORDS_OF_ITS_OWN:
            return ""
        return min(query, joined(self.subject.opener, message), key=len)

    def _is_placed(self) -> bool:
        """The files have the opener's words, or bear out the answer to a question that was in other words."""
        pool, files, told = self._pool, self.subject.files, self._last.told
        return pool.held_in(files).share(self.subject.opener.words) >= _LEAST_SHARE_OF_THE_OPENER or (
            len(told) > 1 and pool.best_share(files, told) >= _LEAST_SHARE_OF_THE_ANSWER
        )

    def _is_linked(self, passage: Passage) -> bool:
        """Whether it has the subject's name, or is named after what the last answer named."""
        held, names = self._pool.held_by(passage), self.subject.names(self._pool)
        answered = [word for word in self._last.answer.words if word.is_name]
        return (bool(names) and held.share(names) == 1) or (
            bool(answered) and all(word.is_in(held.label) for word in answered)
        )


def joined(*messages: Message) -> str:
    *earlier, last = messages
    context = (" ".join(each.text.split())[:_CONTEXT_CHARACTERS] for each in earlier if each.words)
    return "\n".join([*dict.fromkeys(context), last.text])


def _distinct(passages: Iterable[Passage]) -> list[Passage]:
    firsts: dict[tuple[str, str], Passage] = {}
    for passage in passages:
        firsts.setdefault((file_of(passage), passage.text), passage)
    return list(firsts.values())
