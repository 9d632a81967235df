"""Spells a line's words as text: its spaces, raised and lowered marks, and right-to-left runs."""

import re
from collections.abc import Sequence

from rushlight_rag.read.formats.lines import one_line
from rushlight_rag.read.pages.model import Word

_RTL_LETTERS = "\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
RIGHT_TO_LEFT = re.compile(f"[{_RTL_LETTERS}]")
UNSPACED = re.compile("[\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef]")
LEADER = " … "
LONGEST_FULL_SIZE_POWER = 3
"""In characters. Some programs raise an exponent without making it smaller."""

_SPACE = 0.14
_LEADER = re.compile(r" ?(?:[.·…] ?){5,}")
_BLANK = re.compile(r"_{3,}")
_NOTE_MARKS = re.compile(r"\d{1,3}(?:[,–-]\d{1,3})*")
_TAKES_A_NOTE = re.compile(r"""(?:[^\W\d_]{3}|[.,;:!?"”’%]|[^\W\d_]{3}\)|\b(?:1[5-9]|20)\d\d)$""")
_TAKES_A_POWER = re.compile(r"(?<![^\W\d_])(?:sec|inch|feet|foot|met(?:re|er)s?|sin|cos|tan)$")
_PLAIN_WHEN_RAISED = re.compile(r"st|nd|rd|th|[eè]re?|[eè]me|[eoa]|TM|\W+|[\[(].*[\])]")
_LATIN = rf"[^\W\d_{_RTL_LETTERS}]"
# A number, or words that read from left to right with the numbers among them.
_LEFT_TO_RIGHT_RUN = re.compile(
    rf"{_LATIN}(?:[^{_RTL_LETTERS}]*[^\W_{_RTL_LETTERS}])?|[$€£₪]?\d+(?:[.,:/٫٬-]\d+)*(?:%|{_LATIN}+)?"
)
_RIGHT_TO_LEFT_RUN = re.compile(rf"[{_RTL_LETTERS}](?:(?:(?!{_LATIN}).)*[{_RTL_LETTERS}])?")
_BRACKET = re.compile(r"(?<!\S)[)\]](?=\w)|(?<=\w)[(\[](?![\w(\[)\]])")
_MIRRORED = {"(": ")", ")": "(", "[": "]", "]": "["}


def spell(words: Sequence[Word], base: float, size: float) -> str:
    text = " ".join([word.text for word in words])
    if (
        not all(word.spaced and word.size == size for word in words[1:])
        or words[0].size != size
        or UNSPACED.search(text)
    ):
        text = _set_closely(words, base, size)
    if "___" in text:
        text = _BLANK.sub(" ", text)
    if text.count(".") > 4 or not text.isascii():
        text = _LEADER.sub(LEADER, text)
    return " ".join(text.split()) if text.isascii() else one_line(reordered(text))


def _set_closely(words: Sequence[Word], base: float, size: float) -> str:
    text, last, raised, lowered = "", None, False, False
    for index, word in enumerate(words):
        apart = last is not None and _is_apart(last, word, size)
        part, was_raised, was_lowered = word.text, raised, lowered
        small = word.size < 0.9 * size
        is_set_on = last is not None and not apart and not (word.ocr or word.filled_in or last.filled_in)
        raised = (
            small or (is_set_on and len(part) <= LONGEST_FULL_SIZE_POWER)
        ) and base - word.base > 0.18 * size
        lowered = small and word.base - base > 0.08 * size
        if raised and part.isdigit() and _is_over(words[index + 1 : index + 3], size):
            apart |= text[-1:].isdigit()
        elif raised and not was_raised:
            part = _raised(part, "" if apart else text[-8:], opens_line=last is None)
        elif lowered and not apart and (text[-1:] + part[0]).isdigit():
            part = f"_{part}"
        elif was_raised and not raised and part[0].isalnum():
            apart = True  # Or it would read as more of the exponent.
        elif was_lowered and not small and (text[-1] + part[0]).isdigit():
            apart = True
        text += f" {part}" if apart else part
        last = word
    return text


def _is_over(following: Sequence[Word], size: float) -> bool:
    """Whether a stroke and small figures come next, as in a fraction."""
    return len(following) == 2 and following[0].text in "/⁄" and following[1].size < 0.9 * size


def _is_apart(last: Word, word: Word, size: float) -> bool:
    gap = (word.left - last.right) / size
    if not word.text.isascii() and UNSPACED.match(word.text) and UNSPACED.match(last.text[-1]):
        return gap > 0.6
    if abs(word.base - last.base) > (
        0 if word.size != last.size else 0.18 * size
    ):  # Scripts are set a little apart.
        return gap > 0.2 or (word.spaced and gap > _SPACE)
    return word.spaced or gap > _SPACE or gap < -0.6


def _raised(text: str, before: str, opens_line: bool) -> str:
    """A footnote's mark becomes [1], and an exponent ^1: neither may join the word or figure before it."""
    is_power = text in ("2", "3") and _TAKES_A_POWER.search(before)
    if (
        not is_power
        and _NOTE_MARKS.fullmatch(text)
        and (opens_line or not before or _TAKES_A_NOTE.search(before))
    ):
        return f"[{text}] " if opens_line else f"[{text}]"
    if not before or (_PLAIN_WHEN_RAISED.fullmatch(text) and text not in "+-−–"):
        return text
    return f"^({text})" if re.search(r"\w[+−*/-]\w", text) else f"^{text}"


def reads_right_to_left(text: str) -> bool:
    return not text.isascii() and 2 * len(RIGHT_TO_LEFT.findall(text)) > len(re.findall(_LATIN, text))


def reordered(text: str) -> str:
    """From the order shown to the order read, or back."""
    return _as_read(text) if RIGHT_TO_LEFT.search(text) else text


def _as_read(shown: str) -> str:
    if not reads_right_to_left(shown):
        return _RIGHT_TO_LEFT_RUN.sub(lambda run: _turned(run[0]), shown)
    # Some programs store a bracket as it looks, and others as it is meant. Its place tells.
    return _BRACKET.sub(lambda bracket: _MIRRORED[bracket[0]], _turned(shown))


def _turned(shown: str) -> str:
    return _LEFT_TO_RIGHT_RUN.sub(lambda run: run[0][::-1], shown)[::-1]
