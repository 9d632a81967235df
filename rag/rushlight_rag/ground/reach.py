"""What the steps of one turn can call on. Each must work with `retrieve` alone."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from rushlight_rag.ground.overlap import Keywords
from rushlight_rag.passage import Passage
from rushlight_rag.shelf import Shelf

Retriever = Callable[[str, int], Sequence[Passage]]
Rerank = Callable[[str, str], float]
"""A cross-encoder's logit for a query and a text: above 0, the text more likely answers it than not."""


@dataclass(frozen=True)
class Reach:
    retrieve: Retriever
    limit: int
    keywords: Keywords
    min_similarity: float | None = None
    shelf: Shelf | None = None
    rerank: Rerank | None = None
    _found: dict[tuple[str, frozenset[str]], Sequence[Passage]] = field(default_factory=dict)

    def search(self, query: str, file_ids: Collection[str] = ()) -> Sequence[Passage]:
        """Only in `file_ids`, if there are any. Asking again costs nothing."""
        if (key := (query, frozenset(file_ids))) not in self._found:
            if file_ids and self.shelf:
                found: Sequence[Passage] = self.shelf.search(query, self.limit, file_ids)
            else:
                found = [p for p in self.retrieve(query, self.limit) if not file_ids or p.file_id in file_ids]
            self._found[key] = found[: self.limit]
        return self._found[key]
