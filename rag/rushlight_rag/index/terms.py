"""Text as keyword terms, and their BM25 weights. Every store uses these, which is why they rank alike.

Stores keep `term_id`s and `term_weight`s, so a change to either is a change of their formats.
"""

import re
import unicodedata
import zlib
from typing import Any

import apsw
import numpy as np
from numpy.typing import NDArray

_STOP_WORDS = """
a about am an and any are as at be been being but by can could did do does for from had has have he her him
his how i if in into is it its me my of on or our please s she should so t than that the their them then there
these they this those to us was we were what when where which who whom whose why will with would you your
"""
# All capitals is left alone: IT, US and WHO are names.
_STOP_SPELLINGS = frozenset(form.encode() for word in _STOP_WORDS.split() for form in (word, word.title()))

# Thai, Lao, Burmese, Khmer, kana, Han and Hangul: scripts where spaces do not set words apart.
_UNSPACED_RUN = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\uf900-\ufaff\U00020000-\U0003ffff]+"
)
_TOKENIZER_OPTIONS = ["unicode61", "remove_diacritics", "2", "categories", "L* N* Mc Mn"]

_SATURATION = 1.2
_LENGTH_PENALTY = 0.75
# Qdrant stores a chunk's weights when it is written, so the average length cannot follow the corpus.
_TYPICAL_CHUNK_TERMS = 100


def terms(text: str) -> list[str]:
    """Stemmed words in order, without English stop words. Unspaced scripts become overlapping pairs."""
    normal = unicodedata.normalize("NFKC", text).replace("ß", "ss")
    utf8 = _UNSPACED_RUN.sub(_pairs, normal).encode(errors="replace")
    # A tokenizer has a buffer of its own, so threads cannot share one; a new one takes microseconds.
    stemmer = apsw.Connection(":memory:").fts5_tokenizer("porter", _TOKENIZER_OPTIONS)
    tokens: Any = stemmer(utf8, apsw.FTS5_TOKENIZE_DOCUMENT, None, include_colocated=False)
    return [stem for start, end, stem in tokens if utf8[start:end] not in _STOP_SPELLINGS]


def _pairs(run: re.Match[str]) -> str:
    characters = run.group()
    return f" {' '.join(characters[i : i + 2] for i in range(max(len(characters) - 1, 1)))} "


def term_ids(text: str) -> list[int]:
    return [zlib.crc32(term.encode()) for term in terms(text)]


def term_weight(count: NDArray[np.int64], chunk_terms: NDArray[np.int64] | int) -> NDArray[np.float64]:
    """BM25's factor for a term that a chunk holds `count` times."""
    length = 1 - _LENGTH_PENALTY + _LENGTH_PENALTY * chunk_terms / _TYPICAL_CHUNK_TERMS
    return count * (_SATURATION + 1) / (count + _SATURATION * length)


def rarity(holding: int, total: int) -> float:
    """BM25's inverse document frequency, in the form that Qdrant applies."""
    return float(np.log1p((total - holding + 0.5) / (holding + 0.5)))
