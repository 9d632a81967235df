"""The files that could not be read, where a question points at them."""

from collections.abc import Sequence
from dataclasses import dataclass

from rushlight_rag.ground.match.reading import Reading
from rushlight_rag.index.names import split_name
from rushlight_rag.index.words.stems import ENGLISH, is_function_word, stem
from rushlight_rag.index.words.tokens import is_unspaced, normalise, pieces, runs
from rushlight_rag.shelf import ShelvedFile

_MOST_MENTIONED = 3


@dataclass(frozen=True)
class Pointer:
    file: ShelvedFile
    is_clear: bool
    """Whether the question has at least half of the words of the file's name."""
    is_only_there: bool
    """Whether it has several of them, and one is in no passage."""


def pointers(files: Sequence[ShelvedFile], reading: Reading) -> list[Pointer]:
    """The clearest first. A file's own folder counts as a second name."""
    asked = {
        term: bool(word.terms) and not word.is_guessed for word in reading.words for term in _words(word.text)
    }
    found = []
    for file in files:
        *folders, name = file.name.split("/")
        names = filter(None, map(_words, [split_name(name)[0], *folders[-1:]]))
        shares = [(len(shared) / len(words), shared) for words in names if (shared := words & asked.keys())]
        if shares:
            share, shared = max(shares, key=lambda each: each[0])
            found.append(
                (share, Pointer(file, share >= 1 / 2, len(shared) > 1 and not all(map(asked.get, shared))))
            )
    return [pointer for _, pointer in sorted(found, key=lambda each: -each[0])]


def _words(name: str) -> set[str]:
    """Without versions, years and the like, which a question seldom repeats."""
    parts = [
        part for run in runs(normalise(name)) for part in (run[0] if is_unspaced(run) else pieces(run[0]))
    ]
    telling = [part for part in parts if not part.isdigit() and (part[1:] or not part.isascii())]
    return {stem(part, ENGLISH) for part in telling if not is_function_word(part)}


def mention(files: Sequence[ShelvedFile]) -> str:
    """A sentence or two for each. Empty if all were read whole."""
    sentences = [sentence for file in files if (sentence := _about(file))]
    others = len(sentences) - _MOST_MENTIONED
    return " ".join(
        [*sentences[:_MOST_MENTIONED], *([f"Files that are missing too: {others}."] if others > 0 else [])]
    )


def _about(file: ShelvedFile) -> str:
    name = " ".join(file.name.split())
    if file.searchable:
        return (
            f"Of “{name}”, {file.gaps[0].part} could not be read. {file.gaps[0].reason}" if file.gaps else ""
        )
    return (
        f"“{name}” could not be read. {file.problem}" if file.problem else f"“{name}” has not been read yet."
    )
