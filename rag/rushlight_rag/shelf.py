"""What a library can tell grounding beyond a search. A bare retriever has no shelf."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Protocol

from rushlight_rag.passage import Passage


@dataclass(frozen=True)
class ShelvedFile:
    id: str
    title: str
    path: str = ""
    searchable: bool = True
    problem: str | None = None
    """Why it could not be read, as a sentence."""


class Shelf(Protocol):
    """The files that one turn may draw on: its stores, after its filter. A failure is a `StoreError`."""

    def files(self) -> list[ShelvedFile]:
        """Also those that wait or could not be read. Another program's collection lists none."""

    def passages(self, file_id: str) -> list[Passage]:
        """All of a file, in order. Each `layout` marks the tables."""

    def search(self, query: str, limit: int, file_ids: Collection[str] | None = None) -> list[Passage]:
        """Best first, and only from `file_ids` if there are any."""

    def similarity(self, first: str, second: str) -> float:
        """By meaning: 0 for unrelated texts, and about 1 for a question and the passage that answers it."""
