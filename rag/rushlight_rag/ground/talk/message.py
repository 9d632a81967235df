"""A message as the words that could lead to a document, and its manner."""

import re
from collections.abc import Iterator, Set
from dataclasses import dataclass
from functools import cache

from stop_words import get_stop_words

from rushlight_rag.ground.names import find_names
from rushlight_rag.ground.talk import signs
from rushlight_rag.index.terms import pairs, terms
from rushlight_rag.index.words.stems import ENGLISH, is_function_word, script_of
from rushlight_rag.index.words.tokens import fold, is_unspaced, normalise, runs

_STEM_LETTERS = 6  # The stemmer knows one language, and this much of a word stays the same in most.
_ROOT_LETTERS = (4, 5)
_LONGEST_SHORT_WORD = 3
_LONGEST_OPENING = 5
_MOST_WORDS_BESIDE_A_PRONOUN = 3


@dataclass(frozen=True)
class Word:
    text: str
    keys: frozenset[str]
    """A text with any of these holds it."""
    is_name: bool
    is_common: bool
    """It is no sign of a new subject that no document has it."""

    def is_in(self, keys: Set[str]) -> bool:
        return not self.keys.isdisjoint(keys)


class Message:
    def __init__(self, text: str, language: str | None) -> None:
        self.text = text
        normal = normalise(text)
        self.is_a_question = signs.QUESTION_MARK.search(text) is not None
        self.asks = signs.ASKS.search(normal) is not None
        self.reworks = signs.REWORKS.search(normal) is not None
        self.names_a_form = signs.FORMS.search(normal) is not None
        self.asks_which = signs.WHICH.match(normal) is not None
        self.addresses = signs.YOU.search(normal) is not None
        self.goes_on = signs.GOES_ON.match(normal) is not None
        bare, pronoun = normal, signs.POINTS_BACK.search(normal)
        forms = [signs.FORMS] if self.reworks or pronoun or not self.asks else []
        for sign in (signs.POINTS_BACK, signs.ASKS, signs.REWORKS, signs.YES, *forms):
            bare = sign.sub(lambda match: " " * len(match[0]), bare)
        found = list(_words(normal, bare, language))
        self.words = list({word.keys: word for _, word in found}.values())
        self.telling = [word for word in self.words if not word.is_common]
        first = next((word for at, word in found if at == 0 and not word.is_name), None)
        # It may be an "and" or a "what" that no list has, as in "Peki Lale?".
        is_short = first and len(first.text) <= _LONGEST_OPENING and language != ENGLISH
        self.opening = first if is_short else None
        # A word alone is more likely something to look up, unless it is exclaimed.
        is_one_word = [word.text for word in self.telling] == [normal.strip(" .")]
        self.is_an_order = not (self.is_a_question or self.asks or is_one_word)
        # In "When did Tesla sell his patents?" the subject came first, and a long message brings its own.
        is_named = any(word.is_name for at, word in found if pronoun and at < pronoun.start())
        self.has_a_pronoun = bool(pronoun) and not is_named
        own = len(self.telling) + any(word.is_name for word in self.telling)
        self.points_back = self.has_a_pronoun and own <= _MOST_WORDS_BESIDE_A_PRONOUN


def keys_of(text: str) -> frozenset[str]:
    return frozenset(map(_key, terms(text)))


def loose_keys_of(text: str) -> frozenset[str]:
    """With those that `_roots` looks for."""
    words = {fold(run[0]) for run in runs(normalise(text)) if not is_unspaced(run)}
    whole = (f"={word}" for word in words if len(word) in _ROOT_LETTERS)
    begun = (f"~{word[:size]}" for word in words for size in _ROOT_LETTERS if len(word) >= size)
    return keys_of(text).union(whole, begun)


def _roots(word: str) -> set[str]:
    """Kaucji is kaucja, and kiradan is kira, though no stemmer may know their language."""
    folded, (short, long) = fold(word), _ROOT_LETTERS
    if len(folded) < short or any(map(str.isdigit, folded)):
        return set()
    return {f"={folded[:short]}", f"~{folded[: short if len(folded) <= long else long]}"}


def _key(term: str) -> str:
    return term[:_STEM_LETTERS] if term.isalpha() else term


def _words(normal: str, bare: str, language: str | None) -> Iterator[tuple[int, Word]]:
    names = [name for name in find_names(normal) if not name.is_doubtful]
    for run in runs(bare):
        if is_unspaced(run):
            kept = "".join(" " if _is_grammar(character) else character for character in run[0])
            for part in re.finditer(r"\S+", kept):
                keys = frozenset(pairs(part[0]))
                yield run.start() + part.start(), Word(part[0], keys, False, len(part[0]) < 2)
        elif not is_function_word(run[0], language) and (stem := terms(run[0])[:1]):
            is_name = any(name.start <= run.start() < name.end for name in names)
            is_common = len(run[0]) <= _LONGEST_SHORT_WORD or run[0].lower() in _common_english()
            keys = frozenset(map(_key, stem)).union(() if language == ENGLISH else _roots(run[0]))
            yield run.start(), Word(run[0], keys, is_name, is_common and not is_name)


def _is_grammar(character: str) -> bool:
    script = script_of(character)
    return script == "HIRAGANA" or (script == "CJK" and is_function_word(character))


@cache
def _common_english() -> frozenset[str]:
    """The other languages' common words are among their function words."""
    return frozenset(get_stop_words("en", cache=False))
