"""Whether a text holds a name, in whatever script, case or ending."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile
from operator import eq

from anyascii import anyascii

from rushlight_rag.ground.names import Name
from rushlight_rag.ground.support.literals import Literal
from rushlight_rag.index.words.dates import find_dates
from rushlight_rag.index.words.stems import language_of, other_script
from rushlight_rag.index.words.tokens import UNSPACED

_PIECE = re.compile(r"[a-z]+|\d+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ROMAN_NUMERAL = re.compile(r"X{0,3}(?:IX|IV|V?I{0,3})")
# Where transliterations differ: Müller and Mueller, Tchaikovsky and Chaykovskiy.
_VARIANTS = {"ae": "a", "oe": "o", "ue": "u", "tch": "h", "tsch": "h", "ch": "h", "kh": "h", "ph": "f",
             "x": "ks", "c": "k", "y": "i", "j": "i", "w": "v", "'": ""}  # fmt: skip
_VARIANT = re.compile("|".join(_VARIANTS))
_DOUBLED = re.compile(r"([a-z])\1+")
_VOWELS = re.compile(r"[aeiou]{0,2}")
# A plural or a possessive; and an adjective, as Canadian, Chinese, Turkish and Berliner are.
_DERIVED = re.compile(r"[ei]?s|[aeiou]{0,2}(?:ns?|se|sh|r)")
_CASE_ENDING = re.compile(r"[aeiou]{0,2}(?:s|mi?|v|h)?")
_DECLINE_NAMES = ("pl", "cs", "fi", "hu", "ro", "tr")
_SHORTEST_STEM = 4
_SHORTEST_INSIDE_WORDS = 6
_MOST_PIECES_JOINED = 5


class Spellings:
    """A text's words, as a name is looked up among them. `around` shows the language of a short one."""

    def __init__(self, text: str, around: str = "") -> None:
        self._around = around or text
        # A date in figures names its month too.
        self._text = " , ".join([text, *(word for date in find_dates(text) for word in date.words)])
        self._pieces = _pieces(self._text)
        self._has_unspaced = re.search(f"[{UNSPACED}]", text) is not None
        self._initials = " ".join("".join(run) for run in _initialled(text))
        self._capitals = set(re.findall(r"\b[A-Z]{2,6}\b", text.replace(".", "")))
        self._by_stem = defaultdict(set)
        for piece in self._pieces:
            self._by_stem[piece[:_SHORTEST_STEM]].add(piece)

    def holds(self, name: Name) -> bool:
        if isinstance(name, Literal):
            return name.is_in(self._text)
        initials = "".join(word[0] for word in name.words)
        if initials in self._capitals:
            return True
        if len(initials) == len("".join(name.words)):
            return initials in self._initials
        if not self._holds_letters(name):
            return False
        return all(self._holds_word(name, at) for at in range(len(name.words))) or self._holds_joined(
            "".join(_pieces(" ".join(name.words)))
        )

    def _holds_letters(self, name: Name) -> bool:
        """J. Reeve is not Tom Reeve, nor Henry VI Henry VIII. A middle initial is let be."""
        first, last = name.words[0], name.words[-1]
        if len(first) == 1 and first.isupper() and first not in anyascii(self._text):
            return False
        is_a_label = last.isascii() and last.isupper() and (len(last) == 1 or _ROMAN_NUMERAL.fullmatch(last))
        return not is_a_label or re.search(rf"(?<![A-Za-z]){last}(?![A-Za-z])", self._text, re.I) is not None

    def _holds_word(self, name: Name, at: int) -> bool:
        word = name.words[at]
        if (
            word.isupper()
            and word.isalpha()
            and (len(word) == 1 or word in self._initials or word in self._capitals)
        ):
            return True
        following = "".join(_pieces("".join(name.words[at + 1 : at + 2]))[:1])
        return all(self._holds_piece(piece, following, name) for piece in _pieces(word))

    def _holds_piece(self, piece: str, following: str, name: Name) -> bool:
        akin = self._by_stem.get(piece[:_SHORTEST_STEM], set())
        if piece in akin or piece.isdigit():
            return piece in akin
        return any(self._are_forms(piece, other, following, name) for other in akin) or (
            self._has_unspaced and self._holds_joined(piece)
        )

    def _are_forms(self, piece: str, other: str, following: str, name: Name) -> bool:
        """Canada and Canadian, Тверь and Твери; but not Daniel and Daniela, or Julia Roth and Julian Roth."""
        shared = sum(1 for _ in takewhile(bool, map(eq, piece, other)))
        endings = sorted([piece[shared:], other[shared:]], key=len)
        if shared < _SHORTEST_STEM or not (_VOWELS.fullmatch(endings[0]) or _VOWELS.fullmatch(endings[1])):
            return False
        is_derived = any(map(_DERIVED.fullmatch, endings))
        if not (is_derived or all(map(_CASE_ENDING.fullmatch, endings))):
            return False
        is_a_first_name = bool(following) and f" {other} {following} " in self._spaced
        return (is_derived and not is_a_first_name) or self._may_inflect(name, other)

    def _may_inflect(self, name: Name, piece: str) -> bool:
        """Where names have cases, or between two languages: Milan is Milano."""
        if any(map(other_script, name.words)) or piece not in self._in_latin_letters:
            return True
        languages = {language_of(name.within), language_of(self._around)} - {None}
        return len(languages) > 1 or not languages.isdisjoint(_DECLINE_NAMES)

    def _holds_joined(self, spelling: str) -> bool:
        """Net App is NetApp, and Python is in CPython and in libpython. Martin is not in Martinez."""
        if self._has_unspaced:
            return (
                len(spelling) >= _SHORTEST_STEM and spelling.isalpha() and spelling in "".join(self._pieces)
            )
        return spelling in self._joinings or (
            len(spelling) >= _SHORTEST_INSIDE_WORDS and spelling.isalpha() and spelling in self._lower_case
        )

    @cached_property
    def _spaced(self) -> str:
        return " ".join(["", *self._pieces, ""])

    @cached_property
    def _in_latin_letters(self) -> set[str]:
        return set(_pieces(re.sub(r"[^\0-\u036f\u1e00-\u1eff’]+", " ", self._text)))

    @cached_property
    def _joinings(self) -> set[str]:
        parts = _pieces(_HUMP.sub(" ", self._text))
        runs = (
            parts[at : at + count + 1] for at in range(len(parts)) for count in range(_MOST_PIECES_JOINED)
        )
        return {joined for run in runs if (joined := _DOUBLED.sub(r"\1", "".join(run))).isalpha()}

    @cached_property
    def _lower_case(self) -> str:
        return " ".join(_pieces(" ".join(filter(str.islower, re.findall(r"[^\W\d_]+", self._text)))))


def _initialled(text: str) -> Iterator[list[str]]:
    for run in re.finditer(r"[A-Z][\w.]*(?:[- ](?:(?:of|and|the|for|&) ){0,2}[A-Z][\w.]*)*", text):
        yield re.findall(r"\b[A-Z]", run[0])


def _pieces(text: str) -> list[str]:
    plain = _VARIANT.sub(lambda variant: _VARIANTS[variant[0]], anyascii(text).lower().replace("'s", " "))
    return [piece.lstrip("0") or "0" for piece in _PIECE.findall(_DOUBLED.sub(r"\1", plain))]
