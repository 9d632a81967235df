"""Asks the store for a name that the best passages lack."""

from collections.abc import Iterator, Set

from rushlight_rag.ground.match.absent import is_absent
from rushlight_rag.ground.match.numbered import Numbered
from rushlight_rag.ground.match.reading import Reading
from rushlight_rag.ground.match.subjects import Subject
from rushlight_rag.passage import Passage
from rushlight_rag.shelf import Shelf

_HOLDERS_READ = 4
# The store takes any 12 for that of "Orion 12", so many of its holders are none.
_FILES_READ, _PASSAGES_SEARCHED = 200, 40


def is_held(subject: Subject, question: str, shelf: Shelf, file_ids: Set[str]) -> bool:
    """By one of `file_ids`, if there are any."""
    if name := subject.numbered:
        holders = with_its_number(name, shelf, file_ids)
        return any(not is_absent(subject, Reading(question, [each])) for each in holders)
    first = _holding(subject.text, shelf, file_ids)[:_HOLDERS_READ]
    return bool(first) and not is_absent(subject, Reading(question, first))


def with_its_number(name: Numbered, shelf: Shelf, file_ids: Set[str]) -> Iterator[Passage]:
    held = _holding(name.text, shelf, file_ids)[:_FILES_READ]
    # The store lists one passage of each file, and another may be the one. Prose would crowd a table out.
    for has_a_table in (True, False):
        listed = [p for p in held if bool(p.layout and p.layout.tables) == has_a_table]
        others = shelf.search(name.text, _PASSAGES_SEARCHED, [p.file_id for p in listed]) if listed else ()
        yield from (p for p in [*others, *listed] if name.has_its_number(f"{p.path}\n{p.heading}\n{p.text}"))


def _holding(words: str, shelf: Shelf, file_ids: Set[str]) -> list[Passage]:
    return [passage for passage in shelf.holding(words) if not file_ids or passage.file_id in file_ids]
