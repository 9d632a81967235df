"""The files that a conversation's searches have met, and how much of a message each holds."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from rushlight_rag.ground.talk.message import Word, loose_keys_of
from rushlight_rag.passage import Passage, file_of

PASSAGES_PER_SEARCH = 24
_NAME_WEIGHT = 2.0
_COMMON_WEIGHT = 0.5
_OPENING_CHARACTERS = 24


@dataclass
class Held:
    """What is known of one or more files."""

    text: set[str] = field(default_factory=set)
    """With the label."""
    label: set[str] = field(default_factory=set)
    opening: set[str] = field(default_factory=set)
    """Its first words, which tend to say what kind of thing it is about."""

    def share(self, words: Sequence[Word]) -> float:
        return weight(word for word in words if word.is_in(self.text)) / weight(words) if words else 0.0


class Pool:
    def __init__(self) -> None:
        self.files: dict[str, Held] = {}
        self.passages: dict[str, dict[str, Passage]] = {}
        self._ids: set[str] = set()
        self._keys_of = lru_cache(None)(loose_keys_of)
        self._held: dict[str, dict[str, Held]] = {}

    def add(self, passages: Sequence[Passage]) -> Sequence[Passage]:
        for passage in passages:
            known, new = self.files.setdefault(file_of(passage), Held()), self.held_by(passage)
            known.text |= new.text
            known.label |= new.label
            known.opening |= (
                self._keys_of(passage.text[:_OPENING_CHARACTERS]) if passage.position == 0 else set()
            )
            self.passages.setdefault(file_of(passage), {}).setdefault(passage.text, passage)
            self._held.setdefault(file_of(passage), {}).setdefault(passage.text, new)
            self._ids.add(passage.file_id)
        return passages

    def held_by(self, passage: Passage) -> Held:
        label = self._keys_of(f"{passage.path}\n{passage.title}\n{passage.heading.partition(' > ')[0]}")
        return Held({*label, *self._keys_of(f"{passage.heading}\n{passage.text}")}, set(label))

    def held_in(self, files: Collection[str]) -> Held:
        each = [self.files[file] for file in files]
        return Held(set().union(*(held.text for held in each)), set().union(*(held.label for held in each)))

    def ids_of(self, files: Collection[str]) -> set[str]:
        """Empty for a retriever that gives none."""
        return self._ids.intersection(files)

    def best_share(self, files: Collection[str], words: Sequence[Word]) -> float:
        """In one passage, since a long file has most words somewhere."""
        return max((held.share(words) for file in files for held in self._held[file].values()), default=0.0)

    def standings(
        self, words: Sequence[Word], lesser: Sequence[Word] = (), times: float = 0
    ) -> dict[str, float]:
        """By each file's best passage. The `lesser` words count so many `times`.

        A word counts for more when few files have it, and again when a file is named after it.
        """
        worth = {
            word: each * weight([word]) * (1 + 1 / holders)
            for some, each in ((lesser, times), (words, 1.0))
            for word in some
            if (holders := sum(word.is_in(held.text) for held in self.files.values()))
        }
        return {
            file: max(
                sum(each * (word.is_in(held.text) + word.is_in(held.label)) for word, each in worth.items())
                for held in passages.values()
            )
            for file, passages in self._held.items()
        }


def weight(words: Iterable[Word]) -> float:
    return sum(_NAME_WEIGHT if word.is_name else _COMMON_WEIGHT if word.is_common else 1.0 for word in words)
