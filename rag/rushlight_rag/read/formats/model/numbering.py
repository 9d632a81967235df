"""Counts the items of lists, and spells their numbers."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

BULLET = "-"
DEEPEST_LEVEL = 9

_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l"), (40, "xl")),
    *((10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)
_LATIN = "abcdefghijklmnopqrstuvwxyz"
_ALPHABETS = {
    "lowerLetter": _LATIN,
    "russianLower": "абвгдежзиклмнопрстуфхцчшщыэюя",
    "lowerGreek": "αβγδεζηθικλμνξοπρστυφχψω",
    "decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "aiueoFullWidth": "アイウエオカキクケコサシスセソタチツテトナニヌネノ",
    "ganada": "가나다라마바사아자차카타파하",
}
_CAPITALS = {"upperLetter": "lowerLetter", "upperRoman": "lowerRoman", "russianUpper": "russianLower"}
_COUNTING = ("chineseCounting", "chineseCountingThousand", "japaneseCounting", "taiwaneseCountingThousand")
_WORDS = {
    "cardinalText": "One Two Three Four Five Six Seven Eight Nine Ten Eleven Twelve Thirteen Fourteen "
    "Fifteen Sixteen Seventeen Eighteen Nineteen Twenty",
    "ordinalText": "First Second Third Fourth Fifth Sixth Seventh Eighth Ninth Tenth Eleventh Twelfth "
    "Thirteenth Fourteenth Fifteenth Sixteenth Seventeenth Eighteenth Nineteenth Twentieth",
}
_PLACEHOLDER = re.compile(r"%([1-9])")
_LONGEST_TEMPLATE = 200

STYLE_CODES = {
    **dict(enumerate(("decimal", "upperRoman", "lowerRoman", "upperLetter", "lowerLetter", "ordinal"))),
    6: "cardinalText",
    7: "ordinalText",
    11: "japaneseCounting",
    18: "decimalEnclosedCircle",
    20: "aiueoFullWidth",
    22: "decimalZero",
    23: "bullet",
    24: "ganada",
    30: "ideographTraditional",
    37: "chineseCounting",
    39: "chineseCounting",
    58: "russianLower",
    59: "russianUpper",
    255: "none",
}
"""How DOC and RTF name the styles. The names themselves are DOCX's."""
STYLE_SAMPLES = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman", "": "none"}
"""How HTML and OpenDocument name them."""


def numeral(number: int, style: str, *, doubles_letters: bool = True) -> str:
    """After z, Word goes on with aa, bb, and a browser with aa, ab."""
    if style in _CAPITALS:
        return numeral(number, _CAPITALS[style], doubles_letters=doubles_letters).upper()
    if style in ("none", "bullet"):
        return ""
    if not 0 < number < 4000:
        return str(number)
    if letters := _ALPHABETS.get(style):
        turns, index = divmod(number - 1, len(letters))
        if doubles_letters:
            return letters[index] * (turns + 1)
        return (numeral(turns, style, doubles_letters=False) if turns else "") + letters[index]
    return _spelled(number, style)


def _spelled(number: int, style: str) -> str:
    if style == "lowerRoman":
        text = ""
        for value, letters in _ROMAN:
            count, number = divmod(number, value)
            text += letters * count
        return text
    if style in _COUNTING and number < 100:
        tens, ones = (" 一二三四五六七八九"[digit].strip() for digit in divmod(number, 10))
        return (f"{tens.strip('一')}十" if tens else "") + ones
    if style in _WORDS and number <= 20:
        return _WORDS[style].split()[number - 1]
    if style == "ordinal":
        ending = "th" if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
        return f"{number}{ending}"
    return f"{number:02}" if style == "decimalZero" else str(number)


@dataclass(frozen=True, slots=True)
class Level:
    style: str = "bullet"
    template: str = ""
    """`%1.%2`, where each placeholder is a level's number."""
    start: int = 1
    restarts_above: int = DEEPEST_LEVEL
    """It starts again after an item of a level that is higher than both itself and this one."""
    is_legal: bool = False
    """Article IV's first section is 4.1."""
    doubles_letters: bool = True


class Counts:
    """Where one list has got to, at each level."""

    def __init__(self) -> None:
        self._numbers: dict[int, int] = {}

    def next(self, levels: Mapping[int, Level], depth: int, restart_at: int | None = None) -> str:
        """The label of the next item."""
        numbers, level = self._numbers, levels.get(depth, Level())
        for other, each in levels.items():
            if other < depth:
                numbers.setdefault(other, each.start)
            elif other > depth and depth < each.restarts_above:
                numbers.pop(other, None)
        numbers[depth] = numbers.get(depth, level.start - 1) + 1 if restart_at is None else restart_at
        if level.style == "bullet":
            return BULLET

        def spell(placeholder: re.Match[str]) -> str:
            index = int(placeholder[1]) - 1
            shown = levels.get(index, Level())
            style = "decimal" if level.is_legal and shown.style != "decimalZero" else shown.style
            return numeral(numbers.get(index, shown.start), style, doubles_letters=shown.doubles_letters)

        return _PLACEHOLDER.sub(spell, level.template[:_LONGEST_TEMPLATE]).strip()


@dataclass(slots=True)
class WordList:
    """In Word, lists with one definition count on together, but each may restart a level once."""

    levels: dict[int, Level]
    counts: Counts
    restarts: dict[int, int] = field(default_factory=dict)

    def next(self, depth: int) -> str:
        return self.counts.next(self.levels, depth, self.restarts.pop(depth, None))


def template_of(coded: str) -> str:
    """DOC and RTF write a placeholder as the character whose code is its level."""
    return coded.translate({level: f"%{level + 1}" for level in range(DEEPEST_LEVEL)})
