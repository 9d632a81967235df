"""A word's stem in its language, and which language that is."""

import threading
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

import apsw
from Stemmer import Stemmer
from stop_words import get_stop_words

from rushlight_rag.index.words.tokens import fold, runs

ENGLISH = "en"
# Snowball's stemmers for the Latin script. Of two that fit a text equally, the first is taken.
LATIN_LANGUAGES = (
    "es", "fr", "de", "pt", "it", "nl", "pl", "tr", "id", "sv", "da", "no", "fi", "cs", "ro", "hu", "ca",
)  # fmt: skip
_LANGUAGE_OF_SCRIPT = {
    "ARABIC": "ar", "ARMENIAN": "hy", "CYRILLIC": "ru", "DEVANAGARI": "hi", "GREEK": "el", "TAMIL": "ta",
}  # fmt: skip
_LISTS_OF_SCRIPT = {
    "ARABIC": ("ar", "fa"), "CJK": ("zh",), "CYRILLIC": ("ru", "uk", "bg"), "DEVANAGARI": ("hi",),
    "GREEK": ("el",), "GUJARATI": ("gu",), "HANGUL": ("ko",), "HEBREW": ("he",),
}  # fmt: skip

_STOP_WORDS = """
a about am an and any are as at be been being but by can could did do does for from had has have he her him
his how i if in into is it its me my of on or our please s she should so t than that the their them then there
these they this those to us was we were what when where which who whom whose why will with would you your
"""
# All capitals is left alone: IT, US and WHO are names.
ENGLISH_STOP_WORDS = frozenset(form for word in _STOP_WORDS.split() for form in (word, word.title()))

_SAMPLED_CHARACTERS = 1000
_FEWEST_TELLING_WORDS = 2
_LEAST_TELLING_SHARE = 0.15
_PLAINLY_ENGLISH_SHARE = 0.25
_FEWEST_PLAINLY_ENGLISH = 10
_LEAST_SHARE_OF_A_SCRIPT = 0.15
_LONGEST_WORD = 64  # Anything longer is data.


class _Stemmers(threading.local):
    """Each has a buffer of its own, so threads cannot share one."""

    def __init__(self) -> None:
        self.porter: Any = apsw.Connection(":memory:").fts5_tokenizer("porter", ["ascii", "tokenchars", "."])
        self.snowball = cache(lambda language: Stemmer(language, 0))


_stemmers = _Stemmers()


def stem(word: str, language: str) -> str:
    return stems([word], language)[0]


def stems(words: Sequence[str], language: str) -> list[str]:
    """Folded. The words share a script, and `language` counts only if that is Latin."""
    script = script_of(words[0])
    language = language if script == "LATIN" else _LANGUAGE_OF_SCRIPT.get(script, ENGLISH)
    if language == ENGLISH:
        utf8 = fold(" ".join(words)).encode()
        options = {"include_offsets": False, "include_colocated": False}
        return _stemmers.porter(utf8, apsw.FTS5_TOKENIZE_DOCUMENT, None, **options) or [""]
    stemmer = _stemmers.snowball(language)
    return [
        fold(stemmer.stemWord(word.casefold()) or word if _is_inflected(word) else word) for word in words
    ]


def _is_inflected(word: str) -> bool:
    return len(word) <= _LONGEST_WORD and not any(map(str.isdigit, word))


def script_of(word: str) -> str:
    return "LATIN" if word[0].isascii() else unicodedata.name(word[0], "").partition(" ")[0]


def other_script(text: str) -> str | None:
    """The one that a text is written in, unless that is Latin, which others borrow for names and codes."""
    counts = Counter(script_of(letter) for letter in text[:_SAMPLED_CHARACTERS] if letter.isalpha())
    least = _LEAST_SHARE_OF_A_SCRIPT * counts.total()
    others = [script for script, count in counts.most_common() if script != "LATIN" and count > least]
    return "CJK" if {"HIRAGANA", "KATAKANA"} & {*others} else next(iter(others), None)


def is_english(text: str) -> bool:
    """As far as anything shows."""
    return other_script(text) is None and language_of(text) in (None, ENGLISH)


def language_of(text: str) -> str | None:
    """That of a text's Latin words, by its commonest words. None if it has too few, as a table has."""
    words = [run[0] for run in runs(text[:_SAMPLED_CHARACTERS]) if len(run[0]) > 1]
    common = Counter(word.lower() for word in words if word.isalpha() and word[1:].islower())
    english = sum(common[word] for word in common.keys() & ENGLISH_STOP_WORDS)
    if english >= max(_PLAINLY_ENGLISH_SHARE * len(words), _FEWEST_PLAINLY_ENGLISH):
        return ENGLISH
    telling = {language: common.keys() & function_words(language) for language in LATIN_LANGUAGES}
    counts = {language: sum(common[word] for word in found) for language, found in telling.items()}
    best = max(counts, key=counts.__getitem__)
    if english >= counts[best]:
        return ENGLISH if english else None
    is_told = len(telling[best]) >= _FEWEST_TELLING_WORDS and counts[best] >= _LEAST_TELLING_SHARE * len(
        words
    )
    return best if is_told else None


def is_function_word(word: str, language: str | None = None) -> bool:
    """Whether it says little. A Latin word is judged as English, and as `language`."""
    if word in ENGLISH_STOP_WORDS:
        return True
    script = script_of(word)
    lists = [language] if script == "LATIN" and language in LATIN_LANGUAGES else _LISTS_OF_SCRIPT.get(script)
    return any(word.lower() in function_words(each) for each in lists or ())


def is_everyday_english(word: str) -> bool:
    """A far longer list than the stop words, with such verbs as "tell" and "show"."""
    return word.lower() in function_words(ENGLISH)


@cache
def function_words(language: str) -> frozenset[str]:
    return frozenset(get_stop_words("nb" if language == "no" else language, cache=False))
