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

    def add(self, passages: Sequence[Passage]) -> Sequence[Passage]:
        for passage in passages:
            known, new = self.files.setdefault(file_of(passage), Held()), self.held_by(passage)
            known.text |= new.text
            known.label |= new.label
            known.opening |= (
                self._keys_of(passage.text[:_OPENING_CHARACTERS]) if passage.position == 0 else set()
            )
            self.passages.setdefault(file_of(passage), {}).setdefault(passage.text, passage)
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

    def standings(self, words: Sequence[Word]) -> dict[str, float]:
        """A word counts for more when few files have it, and again when a file is named after it."""
        standings = dict.fromkeys(self.files, 0.0)
        for word in words:
            holding = [file for file, held in self.files.items() if word.is_in(held.text)]
            for file in holding:
                times = 1 + word.is_in(self.files[file].label)
                standings[file] += times * weight([word]) * (1 + 1 / len(holding))
        return standings


def weight(words: Iterable[Word]) -> float:
    return sum(_NAME_WEIGHT if word.is_name else _COMMON_WEIGHT if word.is_common else 1.0 for word in words)
