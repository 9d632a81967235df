"""The interface of a store."""

from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Protocol

from rushlight_rag.chunk import Chunk
from rushlight_rag.encode.embedder import EmbedderSpec, Vector
from rushlight_rag.errors import DamagedStoreError, IncompatibleStoreError
from rushlight_rag.index.filters import Attributes, Filter
from rushlight_rag.layout import Layout
from rushlight_rag.passage import Passage


@dataclass(frozen=True)
class StoredFile:
    id: str
    title: str
    url: str = ""
    attributes: Attributes = field(default_factory=dict)
    path: str = ""


@dataclass(frozen=True)
class Probe:
    """One query as a store sees it. The filter and the hidden files apply before the limit."""

    vector: Vector
    terms: Mapping[int, float]
    """The weight of each term, by its id."""
    limit: int
    filter: Filter | None = None
    hidden_file_ids: Collection[str] = ()


@dataclass(frozen=True)
class Wanted:
    """The chunks that hold every one of some words, each by any of its terms."""

    words: Sequence[Set[int]]
    filter: Filter | None = None
    hidden_file_ids: Collection[str] = ()


@dataclass(frozen=True)
class Candidate:
    passage: Passage
    similarity: float
    keyword_score: float = 0.0
    """BM25, over the rarity of a term that one chunk holds; 0 if it is not among the best by keyword."""
    matched_terms: frozenset[int] = frozenset()
    """Those of the query's terms that the score comes from."""
    saved_layout: str | None = None
    """As `Layout.to_json` gave it. Reading it is left for the few candidates that are returned."""


class Index(Protocol):
    """Safe to call from several threads. A failure is a `StoreError`, or a `RagError` about the disk.

    When a write returns, what it replaced or removed is in none of our files. If it is cut short, the same
    call, or a `remove`, finishes that.
    """

    def put(self, file: StoredFile, chunks: Sequence[Chunk], vectors: Sequence[Vector]) -> None:
        """Add or replace a file. A search sees one whole version, even if the process is killed meanwhile."""

    def remove(self, file_ids: Collection[str]) -> None:
        """Erase files, whole or half written. Unknown ids are passed over."""

    def set_attributes(self, file_id: str, attributes: Attributes) -> None:
        """Replace a file's attributes. An unknown id is passed over."""

    def chunks(self, file_id: str) -> list[tuple[Chunk, Vector]]:
        """A file's chunks in order, with their vectors. Empty for an unknown id."""

    def candidates(self, probe: Probe) -> list[Candidate]:
        """The nearest chunks by vector and the best by keyword, `probe.limit` of each, in no order."""

    def held(self, term_ids: Set[int]) -> set[int]:
        """Those of the terms that any chunk has."""

    def holders(self, wanted: Wanted) -> list[Passage]:
        """One chunk of every file that has such chunks, in no order."""

    def close(self) -> None:
        """Release what is open."""


def read_layout(saved: str | None) -> Layout | None:
    try:
        return Layout.from_json(saved) if saved else None
    except (ValueError, KeyError) as error:
        raise DamagedStoreError("A chunk's layout is damaged. The store must be built again.") from error


def check_format(found: int, supported: int) -> None:
    if found > supported:
        raise IncompatibleStoreError(
            f"The store has format {found}, and this version reads up to {supported}. Upgrade Rushlight."
        )


def check_embedder(found: EmbedderSpec, given: EmbedderSpec) -> None:
    if (found.name, found.dimensions) != (given.name, given.dimensions):
        raise IncompatibleStoreError(
            f"The store was built with {found.name} ({found.dimensions} dimensions), not {given.name} "
            f"({given.dimensions}). Use that embedder, or index the files into a new store."
        )
