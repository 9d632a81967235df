"""Tidies lines of text, and joins those that only a margin broke."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from statistics import median_low

_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\ud800-\udfff\ufeff\ufffe\uffff]")
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")  # In saved terminal output, it sticks to the next word.
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_ITEM_OR_FIELD = re.compile(r"[-*+–]\s|[•◦▪●■‣\uf0b7|>]|\(?(?:\d{1,2}|[a-z])[.)]\s|\w{1,30}(?::\s|\s?=)")
_UNSPACED_SCRIPT = re.compile("[\u3000-\u9fff\uff00-\uffef]")
_NARROWEST_MARGIN = 30
_WIDEST_MARGIN = 160


def visible(text: str) -> str:
    if text.isascii() and text.isprintable():
        return text
    text = _INVISIBLE.sub("", _COLOUR_CODE.sub("", text))
    text = _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    return unicodedata.normalize("NFC", text)


def one_line(text: str) -> str:
    return " ".join(visible(text).split())


def tidy_lines(text: str) -> str:
    return "\n".join(filter(None, map(one_line, text.splitlines())))


def unwrap(lines: Sequence[str]) -> Iterator[str]:
    """Joins wrapped prose, and leaves rows, items and fields on their own lines. No line may be empty."""
    parts: list[str] = []
    for index, line in enumerate(lines):
        parts.append(line)
        if index + 1 == len(lines) or not _runs_on(
            line, lines[index + 1], lines[max(0, index - 2) : index + 3]
        ):
            yield "".join(parts)
            parts = []
        elif not (_UNSPACED_SCRIPT.match(line[-1]) or (line[-1] == "-" and line[-2].isalnum())):
            parts.append(" ")


def _runs_on(line: str, following: str, neighbours: Sequence[str]) -> bool:
    width = _width(line)
    if width < _NARROWEST_MARGIN or _ITEM_OR_FIELD.match(following):
        return False
    margin = median_low(map(_width, neighbours))
    if margin > _WIDEST_MARGIN or width < (0.4 if following[0].islower() else 0.75) * margin:
        return False
    if _UNSPACED_SCRIPT.match(line[-1]):
        return line.count(" ") < 4
    words = line.split()
    if following[0].islower():
        return sum(word[0].isalpha() for word in words) >= 0.4 * len(words)
    return line[-1] not in ".!?:" and sum(word[0].islower() for word in words) >= 0.4 * len(words)


def _width(line: str) -> int:
    return len(line) + len(_UNSPACED_SCRIPT.findall(line, 0, _WIDEST_MARGIN))
