"""What a library can tell grounding beyond a search. A bare retriever has no shelf."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Protocol

from rushlight_rag.index.filters import Attributes
from rushlight_rag.passage import Passage
from rushlight_rag.read.document import Gap


@dataclass(frozen=True)
class ShelvedFile:
    id: str
    title: str
    path: str = ""
    searchable: bool = True
    problem: str | None = None
    """Why it could not be read, as a sentence."""
    url: str = ""
    attributes: Attributes = field(default_factory=dict)
    gaps: tuple[Gap, ...] = ()
    """The parts that are missing from a file that was read."""

    @property
    def name(self) -> str:
        return self.path or self.title


class Shelf(Protocol):
    """The files that one turn may draw on: its stores, after its filter. A failure is a `StoreError`."""

    def files(self) -> list[ShelvedFile]:
        """Also those that wait or could not be read. Another program's collection lists none."""

    def unread(self) -> list[ShelvedFile]:
        """Those of `files` that could not be read. It is quick, however many the others are."""

    def lists_all(self) -> bool:
        """False if any of the stores is another program's collection."""

    def passages(self, file_id: str) -> list[Passage]:
        """All of a file, in order and each sentence once. Empty for one that a search could not find."""

    def search(self, query: str, limit: int, file_ids: Collection[str] | None = None) -> list[Passage]:
        """Best first, and only from `file_ids` if there are any."""

    def holding(self, words: str) -> list[Passage]:
        """For every file that has them, one passage with all of the words, in its text or its file's name."""

    def is_rare(self, word: str) -> bool:
        """Whether the embedder has to spell it out."""

    def similarity(self, first: str, second: str) -> float:
        """By meaning: 0 for unrelated texts, and about 1 for a question and the passage that answers it."""
