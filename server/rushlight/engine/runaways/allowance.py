"""How often a request gives its reply reason to repeat something. Pure."""

import re
from collections.abc import Callable
from functools import cached_property

from rushlight.engine.messages import Asked

NUMBER = "\ufffc"  # In a unit, it stands for a number that differs from one repeat to the next.

_INSTRUCTION_CHARACTERS = 600  # at either end of a request: what lies between is material
_LONGEST_LABEL_CHARACTERS = 200
_LARGEST_COUNT = 10_000
_COUNTS_IN_WORDS = {
    r"five|six|seven|eight|nine|ten|eleven|twelve|\w+teen": 20,
    r"(?:twen|thir|for|fif|six|seven|eigh|nine)ty(?:-\w+)?|dozen": 100,
    r"hundred": 1000,
    r"thousand": _LARGEST_COUNT,
}
_ANY_COUNT = re.compile(r"(?<!\d)(\d{1,5})(?!\d|[- ]?(?:word|character|token))")
_COUNT_OF_REPEATS = re.compile(r"(?<!\d)(\d{1,5}) ?(?:\w+ )?(?:times|x\b|×|lines|rows|copies|repe)")
_PERIODS = re.compile(r"\b(?:(?:each|every) (?:minute|hour|day|week|month|year)|(?:hour|dai|week|year)ly)")
_LONGEST_SERIES = 100  # Many more would fill the context before they could be closed.
_YEARS = range(1001, 2101)
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
_WORD = re.compile(r"[^\W\d_]+")


def words_of(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


class Allowance:
    def __init__(self, asked: Asked) -> None:
        self._asked = asked

    def repeats(self, unit: str, plain: Callable[[str], str]) -> int:
        """A little over what may be meant. `plain` makes of a text what was made of the reply."""
        given = plain(self._asked.given)
        copied = given.count(unit) + 1
        numbers_given = given.count(NUMBER) if NUMBER in unit else 0
        one_for_each_line = self._asked.request.count("\n") if len(unit) <= _LONGEST_LABEL_CHARACTERS else 0
        return max(self._count(unit), copied, numbers_given, one_for_each_line) * 5 // 4 + 2

    @property
    def series(self) -> int:
        """How many records of figures a request may mean without a count, as by "each week of the year"."""
        return _LONGEST_SERIES if _PERIODS.search(self._instruction) else 0

    def _count(self, unit: str) -> int:
        """In any language, a number may count what is numbered, or what the request itself spells out."""
        is_named = NUMBER in unit or all(word in self._instruction for word in words_of(unit))
        counts = set(map(int, _COUNT_OF_REPEATS.findall(self._instruction)))
        if is_named:
            numbers = set(map(int, _ANY_COUNT.findall(self._instruction)))
            # "What happened in 1969?" does not ask for so many lines, but two years may span a series.
            years = {number for number in numbers if number in _YEARS and words_of(unit)}
            counts |= numbers - years | {max(years, default=0) - min(years, default=0)}
        return max((count for count in counts if count <= _LARGEST_COUNT), default=0)

    @cached_property
    def _instruction(self) -> str:
        request = self._asked.request
        text = f"{request[:_INSTRUCTION_CHARACTERS]}\n{request[-_INSTRUCTION_CHARACTERS:]}".casefold()
        for words, count in _COUNTS_IN_WORDS.items():
            text = re.sub(rf"\b(?:{words})\b", rf"{count} \g<0>", text)
        return _THOUSANDS.sub("", text)
