"""Text as keyword terms, and their BM25 weights. Every store uses these, which is why they rank alike.

Stores keep `term_id`s and `term_weight`s, so a change to either is a change of their formats.
"""

import re
import zlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from rushlight_rag.index.words.dates import find_dates
from rushlight_rag.index.words.slips import beginnings, may_be_a_slip
from rushlight_rag.index.words.stems import ENGLISH, ENGLISH_STOP_WORDS, stem
from rushlight_rag.index.words.tokens import HAN, HANGUL, fold, is_unspaced, joinings, normalise, pieces, runs

# A Han character is often a word, and so is the first syllable of a Korean one, before its ending.
LONE_CHARACTER = re.compile(f"[{HAN}]|^[{HANGUL}]")
_REMEMBERED_WORDS = 8192

_SATURATION = 1.2
_LENGTH_PENALTY = 0.75
# Qdrant stores a chunk's weights when it is written, so the average length cannot follow the corpus.
_TYPICAL_CHUNK_TERMS = 100


def terms(text: str, language: str = ENGLISH) -> list[str]:
    """Stems in order, without English stop words; then the other spellings of its codes, dates and so on."""
    words, spellings, _ = _analyse(text, language)
    return words + spellings


def indexed_terms(text: str, language: str) -> tuple[list[str], int]:
    """`terms`, the beginnings of its words and a mark of its language; and its length, which is in words."""
    words, spellings, begun = _analyse(text, language)
    marks = [] if language == ENGLISH else [language_mark(language)]
    return [*words, *spellings, *dict.fromkeys(begun), *marks], len(words)


def language_mark(language: str) -> str:
    """A query is too short to tell its language, so it is stemmed in each that the store holds."""
    return f"language:{language}"


def pairs(unspaced: str) -> list[str]:
    return [unspaced[at : at + 2] for at in range(max(len(unspaced) - 1, 1))]


def _analyse(text: str, language: str) -> tuple[list[str], list[str], list[str]]:
    found = runs(normal := normalise(text))
    words: list[str] = []
    spellings: list[str] = []
    begun: list[str] = []
    for run in found:
        if is_unspaced(run):
            words += pairs(run[0])
            spellings += LONE_CHARACTER.findall(run[0]) if len(run[0]) > 1 else ()
        elif run[0] not in ENGLISH_STOP_WORDS:
            own, others, starts = _terms_of_word(run[0], language)
            words.append(own)
            spellings += others
            begun += starts
    spellings += [stem(word, language) for word, _, _ in joinings(found)]
    for date in find_dates(normal):
        spellings += [
            *sorted(date.implied),
            *(stem(word, ENGLISH) for word in date.words if word not in words),
        ]
    return words, spellings, begun


@lru_cache(_REMEMBERED_WORDS)
def _terms_of_word(word: str, language: str) -> tuple[str, Sequence[str], Sequence[str]]:
    own, folded = stem(word, language), fold(word)
    parts = [part for part in pieces(word) if part.isdigit() or (part[1:] and part not in ENGLISH_STOP_WORDS)]
    # Typed without its accents, a word may lose another ending.
    others = {stem(each, language) for each in [*parts, folded or word]} - {own}
    return own, sorted(others), beginnings(folded) if may_be_a_slip(folded) else ()


def term_id(term: str) -> int:
    return zlib.crc32(term.encode())


def term_weight(count: NDArray[np.int64], chunk_terms: NDArray[np.int64] | int) -> NDArray[np.float64]:
    """BM25's factor for a term that a chunk holds `count` times."""
    length = 1 - _LENGTH_PENALTY + _LENGTH_PENALTY * chunk_terms / _TYPICAL_CHUNK_TERMS
    return count * (_SATURATION + 1) / (count + _SATURATION * length)


def rarity(holding: int, total: int) -> float:
    """BM25's inverse document frequency, in the form that Qdrant applies."""
    return float(np.log1p((total - holding + 0.5) / (holding + 0.5)))
