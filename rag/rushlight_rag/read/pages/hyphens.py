"""Joins lines, and tells a hyphen that belongs to a word from one that only broke it.

The document's own spelling decides where it can. No dictionary would know its names and languages.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

from rushlight_rag.read.pages.spelling import UNSPACED

_WORD = re.compile(r"\w+(?:-\w+)*")
_HEAD = re.compile(r"(\w+(?:-\w+)*)[-‐]$")
_ADDRESS = re.compile(r"(?:://|www\.)(?:\S*[/_=-])?$|https?:$")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_FIRST_HALVES = _words(
    "self well half cross non ill quasi semi high low long short full third first second open one two three "
    "four five six seven eight nine twenty thirty forty fifty sixty seventy eighty ninety year day e x "
    "fourth fifth twelve hundred double single triple large small best worst better left right "
    "vice cost state world user family decision energy tax duty price profit risk health fast slow hard "
    "deep real near same next last top dual front built purpose"
)
_SECOND_HALVES = _words(
    "based free term owned related specific friendly known made scale level law party oriented driven like "
    "year month week day hour minute old time up off only style class quality defined wide "
    "funded run paid backed sponsored operated controlled managed approved registered employed trained "
    "skilled qualified educated licensed certified insured listed priced sized shaped coloured colored "
    "coated covered filled lined powered fired handed sided minded hearted aged born bred grown built held "
    "earned added tested centred centered focused making saving consuming looking standing lasting running "
    "speaking sharing solving seeking raising growing moving paying bearing changing breaking winning "
    "effective efficient intensive sensitive resistant compliant aware conscious rich prone ready exempt "
    "range risk cost income profit purpose price speed size round page point step"
)
_CLOSED_UP = _words("over under out dis mis pre sub con com inter sur")
_LINKS = _words("a and as at by de for in of on or the to")
"""As in mother-in-law and state-of-the-art."""
_PREFIXES = {"co": "o", "re": "e", "pre": "e", "de": "e", "anti": "i", "multi": "i"}
"""Each keeps its hyphen before its own vowel."""
_ENDINGS = _words("ish ing ness est ly er ed teen teenth teenths ty sense ary light lights ever self")
_CONJUNCTIONS = _words("and or und oder bzw sowie och og")


class Hyphens:
    def __init__(self, passages: Iterable[Sequence[str]]) -> None:
        """Each passage is its lines."""
        self._counts: Counter[str] = Counter()
        breaks: list[tuple[str, str]] = []
        for lines in passages:
            self._counts.update(_WORD.findall(" ".join(lines).lower()))
            breaks += filter(None, (_halves(line, following) for line, following in pairwise(lines)))
        for halves in breaks:
            self._counts.subtract(half.lower() for half in halves)
        soft = sum(self._counts[(head + tail).lower()] > 0 for head, tail in breaks)
        # Word processors do not break words unless told to, so there every hyphen is real.
        self._breaks_words = soft > 0.1 * len(breaks) or self._counts.total() < 1500

    def join(self, lines: Sequence[str]) -> tuple[str, list[tuple[int, int]]]:
        """The text, and the start and end of each line in it."""
        parts, spans, start = [], [], 0
        for line, following in zip(lines, [*lines[1:], ""], strict=True):
            kept, glue = self._joint(line, following) if following else (line, "")
            parts += [kept, glue]
            spans.append((start, start + len(kept)))
            start += len(kept) + len(glue)
        return "".join(parts), spans

    def _joint(self, line: str, following: str) -> tuple[str, str]:
        if (halves := _halves(line, following)) is None:
            unspaced = UNSPACED.match(line[-1]) and UNSPACED.match(following)
            dashed = line[-1] in "–—/" and line[-2:-1].isalnum()
            last = line[-200:].rpartition(" ")[2]
            is_address = _ADDRESS.search(last) or (
                "://" in last and last[-1] == "." and following[0].islower()
            )
            return line, "" if unspaced or dashed or is_address else " "
        if halves[1] in _CONJUNCTIONS and self._counts["".join(halves).lower()] <= 0:
            return line, " "
        return line if self._is_compound(*halves) else line[:-1], ""

    def _is_compound(self, head: str, tail: str) -> bool:
        first, second = head.rpartition("-")[2].lower(), tail.partition("-")[0].lower()
        apart = self._counts[f"{head}-{tail}".lower()] + self._counts[f"{first}-{second}"]
        together = self._counts[(head + tail).lower()] + self._counts[first + second]
        if not (head[-1].isalpha() and tail[0].isalpha()):
            return True
        if apart or together:
            return apart > together
        if head[-1].isupper() != tail[0].isupper() or not self._breaks_words:
            return True
        if second in _ENDINGS:
            return False
        if ("-" in tail and second in _LINKS) or ("-" in head and first in _LINKS):
            return True
        if _PREFIXES.get(first) == second[0] and not second.startswith(("ordinat", "operat")):
            return True
        if first in _FIRST_HALVES or (
            second in _SECOND_HALVES and len(first) > 2 and first not in _CLOSED_UP
        ):
            return True
        both_are_words = self._counts[first] > 0 and self._counts[second] > 0
        return (both_are_words and min(len(first), len(second)) > 3) or (
            "-" in head and len(first) < 4 and both_are_words
        )


def _halves(line: str, following: str) -> tuple[str, str] | None:
    if line[-1] not in "-‐":
        return None
    head, tail = _HEAD.search(line[-60:]), _WORD.match(following)
    return (head[1], tail[0]) if head and tail else None
