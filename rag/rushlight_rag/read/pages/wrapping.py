"""Tells a line that the margin broke from one that its author ended."""

import re
from collections.abc import Sequence

from rushlight_rag.read.pages.model import Rect
from rushlight_rag.read.pages.phrases import MARKER, Phrase
from rushlight_rag.read.pages.spelling import LEADER, UNSPACED, reads_right_to_left

_SENTENCE_END = re.compile(r"""[.!?:。！？：؟…]["'”’»)\]」]*(?:\[[\d,–-]+\])?$""")
_CLAUSE_NUMBER = re.compile(r"\d+(?:\.\d+)+\.? [A-Z]|[^\s:]{1,20}: ")
_NEVER_LAST = frozenset(["a", "an", "the", "of", "to", "for", "from", "by", "with", "at", "in", "on", "than"])
_STATEMENT = re.compile(r"[{}]$|\);$|=")
_SQUARE = re.compile(f"{UNSPACED.pattern}|[가-힣]")
"""Scripts whose lines may break after any character."""
_CODE = re.compile(r"[;{}=]|^[#$%>]")


def ends_sentence(text: str) -> bool:
    return _SENTENCE_END.search(text[-16:]) is not None


def is_full(line: Phrase, following: Phrase, column: Rect) -> bool:
    """Whether the first word of the next line would not have fitted."""
    if reads_right_to_left(line.text):
        room, word = line.left - column.left, following.words[-1]
    else:
        room, word = column.right - line.right, following.words[0]
    needed = 2 * line.size if _SQUARE.match(following.text) else word.right - word.left
    return room < needed + 1.5 * line.size


def is_wordy(text: str) -> bool:
    """Whether it reads like prose, and not like a row of names and figures."""
    if len(_SQUARE.findall(text)) > 6:
        return True
    words = text.split()
    if "=" in words[:3]:
        return False
    plain = sum(word[:2].isalpha() and not word[0].isupper() for word in words)
    return len(words) > 2 and plain >= 0.4 * len(words)


def are_items(lines: Sequence[Phrase]) -> bool:
    """Whether lines that are all about as long are a list after all: each has a capital, and none a stop."""
    return len(lines) > 2 and all(
        line.text[0].isupper() and is_wordy(line.text) and line.text[-1].isalnum() and ". " not in line.text
        for line in lines
    )


def opens_item(line: Phrase, before: str) -> bool:
    first, space, _ = line.text.partition(" ")
    if space and MARKER.fullmatch(first):
        # A dash or a number may also merely be the next word of a sentence.
        in_doubt = first in "–—" or (first[0].isdigit() and len(first) > 3)
        return not in_doubt or ends_sentence(before) or before.startswith(first)
    return _CLAUSE_NUMBER.match(line.text) is not None and (ends_sentence(before) or ": " in before[:24])


def runs_on(line: Phrase, following: Phrase, column: Rect) -> bool:
    """`column` is that of `line`. The next line may be in another column, or on another page."""
    text, after = line.text, following.text
    if not 0.88 < line.size / following.size < 1.13 or LEADER in text or opens_item(following, text):
        return False
    ems = (line.right - line.left) / line.size
    full = is_full(line, following, column)
    if text[-1] in "{};" and _STATEMENT.search(text):
        return False
    if all(word.mono for word in line.words) and (ems < 24 or _CODE.search(text) or not full):
        return False
    if text[-1] in "-\xad‐" and text[-2:-1].isalnum():
        return full or after[0].islower()
    is_prose = ems > 12 and line.right - line.left > 0.6 * (column.right - column.left) and is_wordy(text)
    if after[0].islower() and not ends_sentence(text):
        return (full and ems > 7 and " " in text) or is_prose
    if (
        is_prose
        and text.rpartition(" ")[2] in _NEVER_LAST
        and line.bold == following.bold
        and not following.words[0].mono
    ):
        return True
    if line.bold != following.bold and (line.bold or ends_sentence(text)):
        return False
    shouted = text.isupper() and after.isupper() and ems > 24 and not any(map(str.isdigit, text))
    return full and ems > 10 and (is_wordy(text) or shouted)
