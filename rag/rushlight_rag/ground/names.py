"""The names in a text, as far as its capitals show them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from rushlight_rag.index.words.stems import is_function_word, language_of
from rushlight_rag.index.words.tokens import UNSPACED

_WORD = re.compile(rf"(?:[OD]['’])?[^\W_{UNSPACED}]+")
_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,5}", re.ASCII)
_WITHIN_A_NAME = re.compile(r"[- ]|\. ?| & ")
_OPENS = re.compile(r"(?:^|[.:;!?|\n\"“„«(]|\s[-–—])[\W_]*$")
_NO_NAME = re.compile(
    "i|mrs?|ms|dr|inc|ltd|corp|co|plc|sources?|answer|question|yes|no|ok|am|pm|eur|usd|gbp", re.IGNORECASE
)
# German writes every noun with a capital. Without an article, one after these is a name.
_GERMAN = re.compile(r"\b(?:der|das|dem|ist|sind|wird|wurde|und|nicht|eine[mnrs]?|kostet|beträgt|für|Es)\b")
_BEFORE_A_GERMAN_NAME = re.compile(r"\b(?:in|aus|nach|bei|von|heißt|ist|Herrn?|Frau) $")


@dataclass(frozen=True)
class Name:
    start: int
    end: int
    words: tuple[str, ...]
    is_doubtful: bool = False
    """One word, with a capital that its place in the sentence or German spelling would explain."""
    within: str = field(default="", compare=False)
    """The text that it was found in."""

    @property
    def text(self) -> str:
        return self.within[self.start : self.end]


def find_names(text: str) -> list[Name]:
    """E-mail addresses, and runs of words with capitals. A script that has none gives none."""
    is_german = _GERMAN.search(text) is not None
    names = [Name(*address.span(), (address[0],), within=text) for address in _ADDRESS.finditer(text)]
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
            names.append(Name(run[0].start(), run[-1].end(), words, is_plain and (opens or is_a_noun), text))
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
