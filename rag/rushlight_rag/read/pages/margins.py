"""Takes running heads and page numbers off pages, by comparing each page with those around it."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from statistics import median

from rushlight_rag.read.pages.model import Frame, Page
from rushlight_rag.read.pages.phrases import Line, Phrase, is_figure, lines_of, phrases_of
from rushlight_rag.read.pages.wrapping import is_wordy

_NEIGHBOURS = 4
_MARGIN, _HEAD_MARGIN = 0.2, 0.135
"""How far into a page, as a share of it, a page number may stand, and a head without one."""
_MOST_LINES = 3
_APART = 1.75
"""In ems, from a head's baseline to the body's."""
_NUMBER = r"(\d{1,5}|[ivxl]{1,7})"
_PAGE = r"(?:page|p\.|pg\.?|seite|blatt|p[áa]g(?:ina|\.)?|strona|sida|side|sivu|стр\.?|страница|第)"
_OF = r"(?: ?(?:/|of|von|de|sur|di|van|av|af|z|из) ?\d+| ?\(\d+\))"
_NAMED = re.compile(rf"(?<!\w){_PAGE}:? ?{_NUMBER}{_OF}?(?: ?[页頁])?(?![\w,])", re.IGNORECASE)
_PAGE_OF = re.compile(rf"{_PAGE} {_NUMBER}{_OF}", re.IGNORECASE)
_BARE = re.compile(
    rf"(?:^|(?<=[|·•–—-] )|^[\[(–—-] ?|^\w{{1,2}}-){_NUMBER}{_OF}?(?:$|(?= [|·•–—-])| ?[\])–—-]$)",
    re.IGNORECASE,
)
# An account number or a condition in a footer is a fact, however often it is printed.
_FACT = re.compile(r"(?:\d\D{0,2}){5}|[^\W\d]{3}: \S|@|[$€£¥%]|\w\w\w \w+\.$")
_NO_FACT = re.compile(r"\b(?:19|20)\d\d\b|^(?:\w+ )?\d+(?:\.\d+)*\b")
"""The figures of a mere title: a year, and a chapter's number."""
_DIGITS = re.compile(r"\d[\d,.]*")
_WORD = re.compile(r"\w+")
_ROMAN = {"i": 1, "v": 5, "x": 10, "l": 50}


@dataclass(frozen=True, slots=True)
class _Candidate:
    phrase: Phrase
    rest: str
    """Its text without the page number."""
    offset: int | None
    """The page number that it may hold, less the page's place in the file."""
    named: bool
    height: float
    """From the nearer edge of the page, and negative from the bottom."""

    @property
    def text(self) -> str:
        return self.phrase.text


@dataclass(frozen=True, slots=True)
class _Margin:
    frame: Frame
    lines: list[list[_Candidate]]
    """From the edge inwards, as far as a space parts them from the body."""
    stops: list[int]
    """After how many lines there is such a space."""
    body_size: float


def without_margins(pages: Iterable[Page]) -> Iterator[Page]:
    waiting: deque[tuple[Page, list[_Margin]]] = deque()
    behind: deque[list[_Margin]] = deque(maxlen=_NEIGHBOURS)
    seen: set[str] = set()

    def settled() -> Page:
        page, margins = waiting.popleft()
        around = _Around([*behind, *(ahead for _, ahead in waiting)])
        for margin in margins:
            _strip(margin, around, seen)
        behind.append(margins)
        return page

    for page in pages:
        waiting.append((page, [margin for frame in page.frames for margin in _margins(frame, page.number)]))
        if len(waiting) > _NEIGHBOURS:
            yield settled()
    while waiting:
        yield settled()


def _margins(frame: Frame, number: int) -> Iterator[_Margin]:
    if not frame.words:
        return
    body_size = median(word.size for word in frame.words)
    for edge, sign in ((frame.top, 1), (frame.bottom, -1)):
        depth = _MARGIN * (frame.bottom - frame.top)
        reach = max(depth, min(sign * (word.base - edge) for word in frame.words)) + 5 * body_size
        near = [word for word in frame.words if sign * (word.base - edge) < reach]
        lines: list[Line] = lines_of(phrases_of(near))[::sign]
        heights = [sign * (line[0].base - edge) for line in lines] + [float("inf")]
        stops = [
            count
            for count in range(1, min(len(lines), _MOST_LINES) + 1)
            if heights[count - 1] < depth
            and heights[count] - heights[count - 1] > _APART * lines[count - 1][0].size
            and not _is_a_row(lines, count)
            and not any(_is_in_a_list(lines[first : first + 3]) for first in range(count))
        ]
        if not stops and len(lines[0]) == 1 and _PAGE_OF.fullmatch(lines[0][0].text):
            stops = [1]  # Wherever the page's text ends.
        if stops:
            found = [[_candidate(p, number, p.base - edge) for p in line] for line in lines[: stops[-1]]]
            yield _Margin(frame, found, stops, body_size)


def _is_in_a_list(lines: Sequence[Line]) -> bool:
    """Evenly spaced lines of one style belong together, however far apart."""
    if len(lines) < 3:
        return False
    a, b, c = (line[0] for line in lines)
    is_even = abs(a.base + c.base - 2 * b.base) < 0.5 and abs(a.base - b.base) > _APART * a.size
    return is_even and a.size == b.size == c.size and abs(a.left - b.left) < 1


def _is_a_row(lines: Sequence[Line], count: int) -> bool:
    """A table's header recurs on each page too, but the next line keeps to its columns."""
    if count >= len(lines) or len(lines[count - 1]) < 2 or len(lines[count]) < 2:
        return False
    outer, inner = lines[count - 1], lines[count]
    under = [sum(a.left < b.right and b.left < a.right for a in outer) for b in inner]
    return set(under) == {1} and abs(outer[0].base - inner[0].base) < 2.8 * outer[0].size


def _candidate(phrase: Phrase, number: int, height: float) -> _Candidate:
    named = _NAMED.search(phrase.text)
    if (match := named or _BARE.search(phrase.text)) is None:
        return _Candidate(phrase, phrase.text, None, False, height)
    rest = (phrase.text[: match.start()] + phrase.text[match.end() :]).strip(" |·•–—-,")
    return _Candidate(phrase, rest, _value(match[1].lower()) - number, named is not None, height)


def _value(numeral: str) -> int:
    if numeral.isdigit():
        return int(numeral)
    values = [_ROMAN.get(letter, 1) for letter in numeral]
    return sum(-v if v < after else v for v, after in zip(values, [*values[1:], 0], strict=True))


def _strip(margin: _Margin, around: "_Around", seen: set[str]) -> None:
    running = list(takewhile(bool, (around.running_in(line, margin) for line in margin.lines)))
    is_all = sum(len(own.phrase.words) for line in running for own in line) == len(margin.frame.words)
    gone: set[int] = set()
    for line in running[: max((stop for stop in margin.stops if stop <= len(running)), default=0)]:
        for candidate in line:
            is_title = candidate.phrase.size > 1.15 * margin.body_size and any(
                map(str.isalpha, candidate.rest)
            )
            is_alone = candidate.rest and (
                is_all or (candidate.named and not around.count(candidate, "rest"))
            )
            if candidate.rest in seen or not (is_title or is_alone or _states_a_fact(candidate.rest)):
                gone.update(map(id, candidate.phrase.words))
            seen.add(candidate.rest)
    if gone:
        margin.frame.words = [word for word in margin.frame.words if id(word) not in gone]


def _states_a_fact(text: str) -> bool:
    is_statement = text.count(" ") > 4 and is_wordy(text)
    return is_statement or bool(_FACT.search(text) or _DIGITS.search(_NO_FACT.sub("", text)))


class _Around:
    """The margins of the pages before and after one."""

    def __init__(self, pages: Sequence[Sequence[_Margin]]) -> None:
        self._pages = [[c for margin in page for line in margin.lines for c in line] for page in pages]

    def running_in(self, line: Sequence[_Candidate], margin: _Margin) -> list[_Candidate]:
        """What to take off this line. If that is nothing, the line is the body's."""
        numbers = [own for own in line if self._is_page_number(own, alone=len(line) == 1)]
        recurring = [own for own in line if own not in numbers and self._recurs(own, margin.body_size)]
        others = [own for own in line if own not in numbers and own not in recurring]
        if not numbers and abs(line[0].height) > _HEAD_MARGIN * (margin.frame.bottom - margin.frame.top):
            return []
        if not others:
            return list(line)
        if not numbers and (not recurring or any(own.rest.endswith(":") for own in recurring)):
            return []
        if len(others) > 2 or any(is_figure(own.phrase.text) for own in others):
            return [own for own in numbers if own.named]  # The rest is a table's row.
        # A section's title changes from page to page, and stands in the body too.
        head = {id(word) for own in line for word in own.phrase.words}
        body = " ".join(word.text for word in margin.frame.words if id(word) not in head).casefold()
        titles = [
            own
            for own in others
            if self.count(own, "rest") or all(word in body for word in _WORD.findall(own.rest.casefold()))
        ]
        return [*numbers, *recurring, *titles] if numbers or titles == others else []

    def count(self, own: _Candidate, field: str) -> int:
        """On how many pages the same stands at this height."""
        wanted, slack = getattr(own, field), (2.5 if own.phrase.words[0].ocr else 0.6) * own.phrase.size
        return sum(
            any(getattr(other, field) == wanted and abs(other.height - own.height) < slack for other in page)
            for page in self._pages
        )

    def _is_page_number(self, own: _Candidate, alone: bool) -> bool:
        if own.offset is None:
            return False
        if self.count(own, "offset") >= (1 if own.named or abs(own.offset) < 40 else 3):
            return not own.rest or own.named or self.count(own, "rest") > 0
        # A chapter's first page has its number elsewhere than the rest do.
        in_step = own.offset == 0 or any(other.offset == own.offset for page in self._pages for other in page)
        return not own.rest and (own.named or (alone and in_step and own.height < 0))

    def _varies(self, own: _Candidate) -> bool:
        """Whether other pages have other figures here, so that it is each page's own, as a total is."""
        shape = _DIGITS.sub("0", own.rest)
        return any(
            other.rest != own.rest and _DIGITS.sub("0", other.rest) == shape
            for page in self._pages
            for other in page
        )

    def _recurs(self, own: _Candidate, body_size: float) -> bool:
        if own.offset is not None and not self.count(own, "text"):
            return False  # As "Room - 12" and "Room - 7" do not.
        if _FACT.search(own.rest) and self._varies(own):
            return False
        is_plain = len(own.rest) > 11 and not own.phrase.bold and own.phrase.size < 1.05 * body_size
        enough = 1 if is_plain or len(self._pages) < 2 else 2
        return own.phrase.size < 2 * body_size and self.count(own, "rest") >= enough
