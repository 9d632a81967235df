"""Chooses and orders the part of a store's files that a person is looking at. Pure."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from rushlight_rag.library.records.documents import ListedFile, State

Order = Literal["name", "modified", "size"]

_ACCENTS = re.compile(r"[\u0300-\u036f]")
_NUMBER = re.compile(r"[0-9]+")


@dataclass(frozen=True)
class View:
    """With a `query` or a `state`, every match below `folder`. Otherwise, what lies directly in it."""

    folder: str = ""
    query: str = ""
    state: State | None = None
    order: Order = "name"
    descending: bool = False
    offset: int = 0
    limit: int = 100


@dataclass(frozen=True)
class ListedFolder:
    path: str
    bytes: int
    modified_at: int
    counts: dict[State, int]


@dataclass(frozen=True)
class Browsed:
    items: list[ListedFolder | ListedFile]
    total: int
    counts: dict[State, int]
    """Of the files below the folder that match the query, whatever their state."""


def browse(files: Sequence[ListedFile], view: View) -> Browsed:
    prefix = view.folder and f"{view.folder.rstrip('/')}/"
    matching = [file for file in files if file.path.startswith(prefix)]
    if words := _folded(view.query).split():
        matching = [file for file in matching if all(map(_folded(file.path).__contains__, words))]
    shown = [f for f in matching if (f.state == view.state if view.state else f.state != "removed")]
    folders: list[ListedFolder] = []
    if not (words or view.state):
        folders, shown = _one_level(shown, len(prefix))
    items = [*_ordered(folders, view), *_ordered(shown, view)]
    return Browsed(items[view.offset : view.offset + view.limit], len(items), _counts(matching))


def _one_level(files: Sequence[ListedFile], start: int) -> tuple[list[ListedFolder], list[ListedFile]]:
    below: dict[str, list[ListedFile]] = defaultdict(list)
    here: list[ListedFile] = []
    for file in files:
        # Past the first character, so that a name which begins with a slash makes no nameless folder.
        end = file.path.find("/", start + 1)
        (here if end < 0 else below[file.path[:end]]).append(file)
    folders = [
        ListedFolder(path, sum(f.bytes for f in held), max(f.modified_at for f in held), _counts(held))
        for path, held in below.items()
    ]
    return folders, here


def _ordered(items: Sequence[ListedFolder | ListedFile], view: View) -> list[ListedFolder | ListedFile]:
    def key(item: ListedFolder | ListedFile) -> tuple[int, str]:
        figure = {"name": 0, "modified": item.modified_at, "size": item.bytes}[view.order]
        return figure, _NUMBER.sub(lambda digits: digits[0].zfill(12), _folded(item.path))

    return sorted(items, key=key, reverse=view.descending)


def _counts(files: Sequence[ListedFile]) -> dict[State, int]:
    counted = Counter(file.state for file in files)
    return {state: counted[state] for state in get_args(State)}


def _folded(text: str) -> str:
    return (
        text.lower() if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))
    )
