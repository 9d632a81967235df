"""A name with a number, such as "Orion 12" or "12 Alder Street", which a stray 12 does not make."""

import re
from dataclasses import dataclass

from rushlight_rag.index.words.dates import find_dates

_NUMBERED = re.compile(r"(?:(?P<before>\d{1,4})(?:st|nd|rd|th)? )?(?P<name>\D+?)(?: (?P<after>\d{1,4}))?")
# Neither the tail of 4.12, 10:12 or 1,012, nor the head of 12,000 or 12%. But 12.1 is a kind of 12.
_FIGURE = r"(?<!\d)(?<!\d[.,:])(\d{1,4})(?![\d%]|,\d{3}|:\d)"


@dataclass(frozen=True)
class Numbered:
    text: str
    name: str
    """Without the number."""
    number: int
    is_number_first: bool

    def numbers_beside_it(self, text: str) -> set[int]:
        """Those that the text gives the name."""
        words = list(map(re.escape, self.name.split()))
        if self.is_number_first:
            pattern = rf"{_FIGURE}(?:st|nd|rd|th)?[\s_-]?{words[0]}\b"
        else:
            pattern = rf"\b{words[-1]}[\s_-]?(?:v|version |release |no\. )?{_FIGURE}"
        return set(map(int, re.findall(pattern, text, re.IGNORECASE)))

    def has_its_number(self, text: str) -> bool:
        """Beside the name, or anywhere outside a date."""
        starts = [figure.start() for figure in re.finditer(_FIGURE, text) if int(figure[0]) == self.number]
        dates = find_dates(text) if starts else []
        is_free = any(not any(date.start <= start < date.end for date in dates) for start in starts)
        return is_free or self.number in self.numbers_beside_it(text)


def numbered(name: str) -> Numbered | None:
    found = _NUMBERED.fullmatch(name)
    if found and (number := found["after"] or found["before"]):
        return Numbered(name, found["name"], int(number), is_number_first=not found["after"])
    return None
