"""Which of a question's names and codes are in none of the passages."""

import re
from collections.abc import Sequence

from rushlight_rag.ground.match.reading import Reading
from rushlight_rag.ground.match.subjects import Subject
from rushlight_rag.index.query import Word
from rushlight_rag.index.terms import pairs
from rushlight_rag.index.words.slips import typos
from rushlight_rag.index.words.stems import ENGLISH_STOP_WORDS, stem
from rushlight_rag.index.words.tokens import fold, is_unspaced, pieces, runs, squeeze


def is_absent(subject: Subject, reading: Reading) -> bool:
    if subject.is_code:
        return not _has_code(subject.text, reading)
    if reading.is_across_languages:  # There, the name may be another too.
        return False
    parts = runs(subject.text)
    if is_unspaced(parts[0]):
        # Where such a name starts is a guess, so only its end counts.
        return not any(pairs(parts[-1][0])[-1] in held for held in reading.terms)
    words = reading.words_of(subject.text)
    if _has_together(subject, words, reading) and all(
        _is_spelt_nearly(word, reading) for word in words if word.is_guessed
    ):
        return False
    if len(words) > 1 and _is_a_common_word(words[0].text, reading):  # "Holiday Allowance" is no name.
        return False
    return not _is_abbreviated(subject.text, reading)


def _has_together(subject: Subject, words: Sequence[Word], reading: Reading) -> bool:
    name = subject.numbered
    return any(
        all(word.terms & held for word in words) and (name is None or name.has_its_number(text))
        for held, text in zip(reading.terms, reading.texts, strict=True)
    )


def _has_code(code: str, reading: Reading) -> bool:
    """Whole: XJ-90 is not in XJ-900."""
    wanted, joined = _in_pieces(code), stem(squeeze(code), reading.language)
    return any(joined in held for held in reading.terms) or any(
        wanted in _in_pieces(text) for text in reading.texts
    )


def _in_pieces(text: str) -> str:
    return " ".join(["", *(fold(piece) for run in runs(text) for piece in pieces(run[0])), ""])


def _is_spelt_nearly(word: Word, reading: Reading) -> bool:
    """A search may take Paris for a typo of "parts". A name is only a typo, or the start, of another name."""
    folded = fold(word.text)
    near, parts = set(typos(folded)), {fold(piece) for piece in pieces(word.text)}
    for passage, text in zip(reading.passages, reading.texts, strict=True):
        body = len(text) - len(passage.text)  # The names of files often have no capitals.
        names = (fold(run[0]) for run in runs(text) if run.start() < body or not run[0].islower())
        if any(name in near or name in parts or name.startswith(folded) for name in names):
            return True
    return False


def _is_a_common_word(word: str, reading: Reading) -> bool:
    lower_case = re.compile(rf"(?<![\w./@-]){re.escape(word.lower())}\b(?![./@_-]\w)")
    return any(lower_case.search(passage.text) for passage in reading.passages[:1])


def _is_abbreviated(name: str, reading: Reading) -> bool:
    """Whether a passage spells out what the question abbreviates, or the other way round."""
    if name.isupper() and name.isalpha():
        return any(name in _initials(text, capitals_only=len(name) < len("ABC")) for text in reading.texts)
    initials = _initials(name, capitals_only=True)
    return len(initials) > 1 and any(re.search(rf"\b{re.escape(initials)}\b", text) for text in reading.texts)


def _initials(text: str, *, capitals_only: bool) -> str:
    letters = "".join(run[0][0] for run in runs(text) if run[0] not in ENGLISH_STOP_WORDS)
    return letters if capitals_only else letters.upper()


def refusal_for(absent: Sequence[Subject]) -> str:
    names = list(dict.fromkeys(f"“{subject.text}”" for subject in absent))
    return f"Nothing that I found mentions {' or '.join(names[:3])}."
