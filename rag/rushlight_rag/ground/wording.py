"""A request as words that are struck out one by one, until what is left shows what was not understood."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from rushlight_rag.index.words.tokens import UNSPACED, fold

_WORD = re.compile(rf"\d+(?:[.,]\d+)*|[{UNSPACED}]|[^\W\d_{UNSPACED}]+|[<>]=?|[=≥≤$€£¥%#]")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z]|ID\b)")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_SHORTEST_STEM = 4
_ENDINGS = frozenset(["e", "n", "en", "s", "es", "d", "ed", "ing", "er", "x"])

Phrase = tuple[str, ...]


def words_of(text: str) -> Phrase:
    """Folded. In a script without spaces, each character is one."""
    return tuple(_WORD.findall(fold(_HUMP.sub(" ", text))))


def is_unspaced(word: str) -> bool:
    return bool(_UNSPACED.match(word))


@lru_cache(4096)
def singular(word: str) -> str:
    if len(word) < _SHORTEST_STEM or not word.endswith("s") or word.endswith("ss"):
        return word
    return re.sub(r"(?:(?<=[sc]h)e|(?<=x)e|(?<=ss)e)?s$", "", re.sub(r"(?<=..)ies$", "y", word))


def stems_of(text: str) -> set[str]:
    return set(map(singular, words_of(text)))


def are_akin(first: str, second: str) -> bool:
    """The same but for an ending, as Kunde and Kunden are."""
    shorter, longer = sorted((singular(first), singular(second)), key=len)
    is_inflected = longer.startswith(shorter) and longer[len(shorter) :] in _ENDINGS
    return shorter == longer or (len(shorter) >= _SHORTEST_STEM and shorter.isalpha() and is_inflected)


class Phrases:
    """Phrases by their role. They are given as text, parted by commas."""

    def __init__(self, by_role: Mapping[str, str]) -> None:
        self.roles = {words_of(each): role for role, text in by_role.items() for each in text.split(",")}
        self.longest = max(map(len, self.roles))


@dataclass(frozen=True)
class Found:
    role: str
    start: int
    end: int


class Wording:
    def __init__(self, text: str) -> None:
        self.text = _HUMP.sub(" ", text)
        matches = list(_WORD.finditer(self.text))
        self.words = tuple(fold(match[0]) for match in matches)
        self.spans = [match.span() for match in matches]
        self.free = [True] * len(matches)

    def at(self, index: int) -> str:
        return self.words[index] if 0 <= index < len(self.words) else ""

    def written(self, start: int, end: int) -> str:
        return self.text[self.spans[start][0] : self.spans[end - 1][1]]

    def is_free(self, start: int, end: int) -> bool:
        return 0 <= start < end <= len(self.words) and all(self.free[start:end])

    def take(self, start: int, end: int) -> None:
        self.free[start:end] = [False] * (end - start)

    def left(self) -> list[int]:
        return [index for index, is_free in enumerate(self.free) if is_free]

    def places_of(self, phrase: Sequence[str]) -> Iterator[int]:
        """Where it stands among the free words, in the singular or the plural."""
        wanted = list(map(singular, phrase))
        for start in self.left() if wanted else ():
            end = start + len(wanted)
            if list(map(singular, self.words[start:end])) == wanted and self.is_free(start, end):
                yield start

    def find(self, phrases: Phrases) -> list[Found]:
        """From left to right, each as long as it can be."""
        found: list[Found] = []
        for start in self.left():
            ends = range(min(start + phrases.longest, len(self.words)), start, -1)
            for end in () if found and start < found[-1].end else ends:
                if (role := phrases.roles.get(self.words[start:end])) and self.is_free(start, end):
                    found.append(Found(role, start, end))
                    break
        return found

    def take_all(self, phrases: Phrases) -> list[Found]:
        found = self.find(phrases)
        for each in found:
            self.take(each.start, each.end)
        return found

    def take_akin(self, words: Iterable[str]) -> list[int]:
        known = set(words)
        taken = [index for index in self.left() if any(are_akin(self.words[index], word) for word in known)]
        for index in taken:
            self.free[index] = False
        return taken

    def is_name(self, index: int) -> bool:
        """Whether it has a digit, or a capital that does not open a sentence."""
        start = self.spans[index][0]
        opens = self.text[:start].rstrip()[-1:] in ("", ".", "?", "!", ":", "¿")
        return self.words[index][0].isdigit() or (self.text[start].isupper() and not opens)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str], conjunction: str = "and") -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
