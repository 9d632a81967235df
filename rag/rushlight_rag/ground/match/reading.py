"""A question's words, looked for in the passages at hand just as a store looks for them."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from rushlight_rag.ground.overlap import Overlap
from rushlight_rag.index.keywords import searched_text, usual_language
from rushlight_rag.index.query import Word, read_query
from rushlight_rag.index.terms import indexed_terms, terms
from rushlight_rag.index.words.slips import beginnings, may_be_a_slip
from rushlight_rag.index.words.stems import ENGLISH, is_english, language_of, other_script, stem
from rushlight_rag.index.words.tokens import fold, is_unspaced, normalise, runs
from rushlight_rag.passage import Passage

_SHORTEST_JUMBLED = 7


class Reading:
    def __init__(self, question: str, passages: Sequence[Passage]) -> None:
        self.question = normalise(question)
        self.passages = passages
        self.texts = [normalise(searched_text(p.path, _title(p), p.heading, p.text)) for p in passages]
        shown = [(passage.file_id, language_of(passage.text)) for passage in passages]
        languages = [
            own or usual_language(each for other, each in shown if other == file) for file, own in shown
        ]
        self.language = languages[0] if languages else ENGLISH
        """That of the best passage's Latin words."""
        self.terms = [set(indexed_terms(*each)[0]) for each in zip(self.texts, languages, strict=True)]
        self._held = set().union(*self.terms)
        self.words = self.words_of(question)

    def words_of(self, text: str) -> Sequence[Word]:
        """Among so few passages, a looser guess than the store's is safe."""
        words = read_query(text, self._held.intersection).words
        for word in words:
            if not word.terms and len(word.text) >= _SHORTEST_JUMBLED and may_be_a_slip(fold(word.text)):
                moved = _with_a_letter_moved(fold(word.text))
                word.terms = self._held.intersection(stem(each, self.language) for each in moved)
                word.is_guessed = bool(word.terms)
        return words

    def best_share(self) -> float:
        """How much of the question the best passage holds. A word that few of them hold counts for more."""
        distinct = {fold(word.text): word for word in self.words}
        holds = [{text for text, word in distinct.items() if word.terms & held} for held in self.terms]
        overlap = Overlap(holds)
        return max(overlap.share(distinct.keys(), each) for each in holds)

    @cached_property
    def is_across_languages(self) -> bool:
        """Whether no passage is in the question's language, so that their words cannot agree."""
        asked_in, language = other_script(self.question), language_of(self.question)
        return not any(
            other_script(passage.text) == asked_in
            and (asked_in or not language or language_of(passage.text) in (None, language))
            for passage in self.passages
        )

    @property
    def is_in_english(self) -> bool:
        return self.language == ENGLISH and is_english(self.question) and not self.is_across_languages

    def keywords(self, text: str) -> list[str]:
        """`terms` in the passages' language. The question's typos and beginnings become their words."""
        return [meant for term in terms(text, self.language) for meant in self._meant.get(term, [term])]

    def guesses_at(self, word: Word) -> list[str]:
        """The words that it may stand for, as the passages write them, the best passage's first."""
        return [each for each, term in self._stems.items() if word.terms & {term, *beginnings(fold(each))}]

    @cached_property
    def _stems(self) -> dict[str, str]:
        written = (run[0] for text in self.texts for run in runs(text) if not is_unspaced(run))
        return {word: stem(word, self.language) for word in dict.fromkeys(written)}

    @cached_property
    def _meant(self) -> dict[str, list[str]]:
        meant = {
            stem(word.text, self.language): sorted({self._stems[each] for each in self.guesses_at(word)})
            for word in self.words
            if word.is_guessed
        }
        return {term: others for term, others in meant.items() if others}


def _with_a_letter_moved(folded: str) -> Iterator[str]:
    """By two places, as in "tostaer". The first letter stays."""
    for at in range(1, len(folded) - 2):
        head, (first, second, third), tail = folded[:at], list(folded[at : at + 3]), folded[at + 3 :]
        yield from (head + second + third + first + tail, head + third + first + second + tail)


def _title(passage: Passage) -> str:
    return (
        f"{passage.attributes['title']}\n{passage.title}" if "title" in passage.attributes else passage.title
    )
