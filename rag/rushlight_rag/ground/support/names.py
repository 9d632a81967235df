"""The names in a text, and whether another text holds them, in whatever script, case or ending."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from operator import eq

from anyascii import anyascii

from rushlight_rag.index.words.stems import is_function_word, language_of
from rushlight_rag.index.words.tokens import UNSPACED

_WORD = re.compile(rf"(?:[OD]['’])?[^\W_{UNSPACED}]+")
_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,5}", re.ASCII)
_PIECE = re.compile(r"[a-z]+|\d+")
_WITHIN_A_NAME = re.compile(r"[- ]|\. ?| & ")
_OPENS = re.compile(r"(?:^|[.:;!?|\n\"“„«(]|\s[-–—])[\W_]*$")
_NO_NAME = re.compile(
    "i|mrs?|ms|dr|inc|ltd|corp|co|plc|sources?|answer|question|yes|no|ok|am|pm|eur|usd|gbp", re.IGNORECASE
)
# German writes every noun with a capital. Without an article, one after these is a name.
_GERMAN = re.compile(r"\b(?:der|das|dem|ist|sind|wird|wurde|und|nicht|eine[mnrs]?|kostet|beträgt|für|Es)\b")
_BEFORE_A_GERMAN_NAME = re.compile(r"\b(?:in|aus|nach|bei|von|heißt|ist|Herrn?|Frau) $")
# Where transliterations differ: Müller and Mueller, Tchaikovsky and Chaykovskiy.
_VARIANTS = {"ae": "a", "oe": "o", "ue": "u", "tch": "h", "tsch": "h", "ch": "h", "kh": "h", "ph": "f",
             "x": "ks", "c": "k", "y": "i", "j": "i", "w": "v", "'": ""}  # fmt: skip
_VARIANT = re.compile("|".join(_VARIANTS))
_DOUBLED = re.compile(r"([a-z])\1+")
_SHORT_ENDING = re.compile(r"[aeiou]{0,2}")
_LONG_ENDING = re.compile(r"[aeiou]{0,2}(?:ns?|s|se|sh|mi?|v|h|r)?")
_SHORTEST_STEM = 4
_SHORTEST_INSIDE_WORDS = 6


@dataclass(frozen=True)
class Name:
    start: int
    end: int
    words: tuple[str, ...]
    is_doubtful: bool
    """One word, with a capital that its place in the sentence or German spelling would explain."""


def find_names(text: str) -> list[Name]:
    """E-mail addresses, and runs of words with capitals. A script that has none gives none."""
    is_german = _GERMAN.search(text) is not None
    names = [Name(*address.span(), (address[0],), False) for address in _ADDRESS.finditer(text)]
    for run in _capitalised_runs(text):
        before = text[max(run[0].start() - 12, 0) : run[0].start()]
        opens = _OPENS.search(before if run[0].start() <= 12 else f"x{before}") is not None
        if opens and is_function_word(run[0][0], language_of(text)):
            run, opens = run[1:], False
        if not run:
            continue
        opens &= not text.startswith(('"', "”"), run[-1].end())  # A word in quotes is no sentence.
        is_plain = len(run) == 1 and run[0][0][1:].islower() and run[0][0].isalpha()
        is_a_noun = is_german and not _BEFORE_A_GERMAN_NAME.search(before)
        words = tuple(word[0] for word in run)
        if len("".join(words)) > 1:
            names.append(Name(run[0].start(), run[-1].end(), words, is_plain and (opens or is_a_noun)))
    return names


def _capitalised_runs(text: str) -> Iterator[list[re.Match[str]]]:
    run: list[re.Match[str]] = []
    for word in _WORD.finditer(text):
        gap = text[run[-1].end() : word.start()] if run else ""
        is_joined = bool(_WITHIN_A_NAME.fullmatch(gap)) and (gap[0] != "." or len(run[-1][0]) == 1)
        is_of_a_code = gap == "-" and word[0][0].isdigit()
        belongs = is_of_a_code or (
            not word[0][0].isdigit() and word[0] != word[0].lower() and not _NO_NAME.fullmatch(word[0])
        )
        if run and not (belongs and is_joined):
            yield run
            run = []
        if belongs:
            run.append(word)
    if run:
        yield run


class Spellings:
    """A text's words, as a name is looked up among them."""

    def __init__(self, text: str) -> None:
        pieces = _pieces(text)
        self._pieces = set(pieces)
        self._joined = "".join(pieces)
        self._has_unspaced = re.search(f"[{UNSPACED}]", text) is not None
        self._initials = " ".join("".join(word[0] for word in run) for run in _initialled(text))
        self._capitals = set(re.findall(r"\b[A-Z]{2,6}\b", text.replace(".", "")))
        self._by_stem = defaultdict(list)
        for piece in self._pieces:
            self._by_stem[piece[:_SHORTEST_STEM]].append(piece)

    def holds(self, name: Name) -> bool:
        initials = "".join(word[0] for word in name.words)
        is_initials = len(initials) == len("".join(name.words))
        return (
            initials in self._capitals
            or (initials in self._initials if is_initials else all(map(self.holds_word, name.words)))
            or self._holds_inside("".join(_pieces(" ".join(name.words))))
        )

    def holds_word(self, word: str) -> bool:
        if (
            word.isupper()
            and word.isalpha()
            and (len(word) == 1 or word in self._initials or word in self._capitals)
        ):
            return True
        return all(map(self._holds_piece, _pieces(word)))

    def _holds_piece(self, piece: str) -> bool:
        if piece in self._pieces or piece.isdigit():
            return piece in self._pieces
        akin = self._by_stem.get(piece[:_SHORTEST_STEM], ())
        return any(_differ_in_ending(piece, other) for other in akin) or (
            self._has_unspaced and self._holds_inside(piece)
        )

    def _holds_inside(self, spelling: str) -> bool:
        shortest = _SHORTEST_STEM if self._has_unspaced else _SHORTEST_INSIDE_WORDS
        return len(spelling) >= shortest and spelling.isalpha() and spelling in self._joined


def _initialled(text: str) -> Iterator[list[str]]:
    for run in re.finditer(r"[A-Z][\w.]*(?:[- ](?:(?:of|and|the|for|&) ){0,2}[A-Z][\w.]*)*", text):
        yield re.findall(r"\b[A-Z]", run[0])


def _pieces(text: str) -> list[str]:
    plain = _VARIANT.sub(lambda variant: _VARIANTS[variant[0]], anyascii(text).lower().replace("'s", " "))
    return [piece.lstrip("0") or "0" for piece in _PIECE.findall(_DOUBLED.sub(r"\1", plain))]


def _differ_in_ending(first: str, second: str) -> bool:
    """Canada and Canadian, Тверь and Твери; but not Austria and Australia."""
    shared = sum(1 for _ in takewhile(bool, map(eq, first, second)))
    short, long = sorted([first[shared:], second[shared:]], key=len)
    return shared >= _SHORTEST_STEM and bool(_SHORT_ENDING.fullmatch(short) and _LONG_ENDING.fullmatch(long))
