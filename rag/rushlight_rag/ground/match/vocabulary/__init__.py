"""Tells names from everyday words where no capital does.

`tools/vocabulary.py` draws the lists from the tokenizers of XLM-RoBERTa and RoBERTa (Facebook AI,
MIT licence) and of BERT (Google, Apache 2.0): a word has a token of its own only if it is often written so.
"""

from functools import cache
from importlib.resources import files

from rushlight_rag.index.terms import pairs
from rushlight_rag.index.words.stems import script_of


def is_usually_a_name(english: str) -> bool:
    """Only for words that an embedder has whole, since it cannot tell these from common nouns."""
    return english.lower() in _words("names.txt")


def is_everyday(word: str) -> bool:
    """In Chinese, Japanese or Korean. A pair of kana is too often a part of another word to tell."""
    is_kana = script_of(word).startswith(("HIRAGANA", "KATAKANA"))
    return not _words("everyday.txt").isdisjoint([word] if is_kana else pairs(word))


@cache
def _words(name: str) -> frozenset[str]:
    return frozenset(files(__name__).joinpath(name).read_text("utf-8").split())
