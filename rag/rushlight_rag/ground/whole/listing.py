"""A list of files as an answer."""

import re
from collections.abc import Sequence

from rushlight_rag.ground.computed import Statement
from rushlight_rag.ground.pieces import Piece
from rushlight_rag.ground.wording import counted
from rushlight_rag.passage import Passage
from rushlight_rag.shelf import Shelf, ShelvedFile

MOST_NAMED = 100
_ATTACHED = "Another program's collection is among the stores, and its files cannot be listed."
_ENTRY = re.compile(r"^- (.*?)(?: \((?:not read|still being indexed).*)?$", re.MULTILINE)


def listing(files: Sequence[ShelvedFile], shelf: Shelf, *, only_unread: bool) -> list[Statement]:
    if only_unread:
        files = [file for file in files if file.problem or file.gaps]
        opening = f"{counted(len(files), 'file')} could not be read, or only in part"
    else:
        opening = f"There {'is' if len(files) == 1 else 'are'} {counted(len(files), 'file')}"
    if not shelf.lists_all() and not files:
        return [Statement([(_ATTACHED, None)])]
    closing = [*the_rest(len(files)), *[_ATTACHED] * (not shelf.lists_all())]
    return [
        plain(opening + (":" if files else ".")),
        *map(entry_for, files[:MOST_NAMED]),
        *map(plain, closing),
    ]


def listed_in(answer: str, shelf: Shelf) -> list[ShelvedFile]:
    """The files that an earlier answer listed."""
    names = set(_ENTRY.findall(answer))
    return [file for file in shelf.files() if one_line(file.name) in names] if names else []


def entry_for(file: ShelvedFile) -> Statement:
    blank = Passage("", file.title, file.url, file.id, attributes=file.attributes, path=file.path)
    name = Piece.beside(blank, f"{one_line(file.name)}{_state(file)}")
    return Statement([(f"- {name.text}", name)], [name], is_in_source=False)


def _state(file: ShelvedFile) -> str:
    if file.searchable:
        return f" (not read: {', '.join(gap.part for gap in file.gaps[:3])})" if file.gaps else ""
    return f" (not read. {file.problem})" if file.problem else " (still being indexed)"


def the_rest(count: int) -> list[str]:
    rest = count - MOST_NAMED
    return [f"\nOnly the first {MOST_NAMED} are named, and {rest:,} are not."] if rest > 0 else []


def plain(text: str) -> Statement:
    return Statement([(text, None)])


def one_line(name: str) -> str:
    return " ".join(name.encode(errors="replace").decode().split())
