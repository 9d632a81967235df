"""A text's runs of letters and digits, the pieces inside one, and what neighbours spell together."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise

HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
HANGUL = "\uac00-\ud7af"
# With Thai, Lao, Burmese, Khmer and kana: scripts where spaces do not set words apart.
UNSPACED = f"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff{HANGUL}{HAN}"
# Accents, Hebrew's points and Arabic's vowels, which writers use or leave out.
_OPTIONAL_MARKS = "\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670"
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # To `re`, their vowel signs are no letters.

_RUN = re.compile(f"(?P<unspaced>[{UNSPACED}]+)|(?:[^\\W_{UNSPACED}]+|[{_OPTIONAL_MARKS}{_INDIC}])+")
_OPTIONAL_MARK = re.compile(f"[{_OPTIONAL_MARKS}]")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "\xad": ""})
_JOINTS = frozenset("-_./\N{HYPHEN}\N{EN DASH}\N{MINUS SIGN}")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:[,.' ]\d{3})+")
_DECIMAL = re.compile(r"\D*\d{1,3}(?:\.\d{1,3})+")
_MOST_RUNS_JOINED = 4
_FEWEST_DIGITS_JOINED = 6  # "10-15" is not 1015.
_LONGEST_INITIALS = 5

Run = re.Match[str]


def normalise(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("\N{SOFT HYPHEN}", "")


def runs(normal: str) -> list[Run]:
    return list(_RUN.finditer(normal))


def is_unspaced(run: Run) -> bool:
    return run.lastgroup is not None


def fold(text: str) -> str:
    """Without case and accents."""
    if text.isascii():
        return text.lower()
    bare = _OPTIONAL_MARK.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return unicodedata.normalize("NFC", bare.lower()).translate(_PLAIN_LETTERS)


def squeeze(text: str) -> str:
    """Folded letters and digits alone, in which XJ-900 and "xj 900" are the same."""
    return "".join(run[0] for run in runs(fold(text)))


def pieces(word: str) -> list[str]:
    """`SalesReport007` is Sales, Report and 7."""
    if word.isalpha() and (word[1:].islower() or word.isupper()):
        return [word]
    starts = [0, *(at for at in range(1, len(word)) if _begins_a_piece(word, at)), len(word)]
    parts = (word[start:end] for start, end in pairwise(starts))
    return [part.lstrip("0") or "0" if part.isdigit() else part for part in parts]


def _begins_a_piece(word: str, at: int) -> bool:
    before, letter, after = word[at - 1], word[at], word[at + 1 : at + 3]
    ends_initials = before.isupper() and len(after) == 2 and after.isalpha() and after.islower()
    return before.isdigit() != letter.isdigit() or (letter.isupper() and (before.islower() or ends_initials))


def joinings(found: Sequence[Run], *, over_spaces: bool = False) -> Iterator[tuple[str, int, int]]:
    """What neighbouring runs spell as one word, with the indexes of the first and of the one after the last.

    Hyphens and the like join them. So does a space inside a code, and with `over_spaces` any.
    """
    start = 0
    for end in range(1, len(found) + 1):
        if end < len(found) and _are_joined(found[end - 1], found[end], over_spaces):
            spans = [(first, end + 1) for first in range(max(start, end + 1 - _MOST_RUNS_JOINED), end)]
        else:
            spans, start = [(start, end)] if end - start > _MOST_RUNS_JOINED else [], end
        for first, after in spans:
            if word := _as_one(found[first:after]):
                yield word, first, after


def _are_joined(left: Run, right: Run, over_spaces: bool) -> bool:
    gap = left.string[left.end() : right.start()]
    if len(gap) != 1 or is_unspaced(left) or is_unspaced(right):
        return False
    if gap == " ":
        return over_spaces or (_may_be_in_a_code(left[0]) and _may_be_in_a_code(right[0]))
    return gap in _JOINTS or (gap in ",'" and left[0].isdigit() and right[0].isdigit())


def _may_be_in_a_code(word: str) -> bool:
    return not word.isalpha() or (word.isupper() and len(word) <= _LONGEST_INITIALS)


def _as_one(found: Sequence[Run]) -> str | None:
    written = found[0].string[found[0].start() : found[-1].end()]
    word = "".join(run[0] for run in found)
    if _THOUSANDS.fullmatch(written):
        return word
    if _DECIMAL.fullmatch(written):
        return re.sub(r"[^\w.]", "", written)
    return None if word.isdigit() and len(word) < _FEWEST_DIGITS_JOINED else word
