"""What the steps of one turn can call on. Each must work with `retrieve` alone."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import partial

from rushlight_rag.encode.languages import language_of
from rushlight_rag.ground.match.copies import search_without_copies
from rushlight_rag.ground.overlap import Keywords
from rushlight_rag.passage import Passage, file_of
from rushlight_rag.shelf import Shelf

Retriever = Callable[[str, int], Sequence[Passage]]
Rerank = Callable[[str, str], float]
"""A cross-encoder's logit for a query and a text: above 0, the text more likely answers it than not."""
Extract = Callable[[str, str], Sequence[tuple[str, float]]]
"""The stretches of a text that may answer a question, best first, each with its chance.

An empty one has the chance that the text holds no answer."""

_RUNNERS_UP = 7


@dataclass(frozen=True)
class Reach:
    retrieve: Retriever
    limit: int
    keywords: Keywords
    min_similarity: float | None = None
    shelf: Shelf | None = None
    rerank: Rerank | None = None
    min_score: float | None = None
    _found: dict[tuple[str, frozenset[str]], Sequence[Passage]] = field(default_factory=dict)

    def search(self, query: str, file_ids: Collection[str] = ()) -> Sequence[Passage]:
        """Only in `file_ids`, if there are any. Copies count once. Asking again costs nothing."""
        return self.search_widely(query, file_ids)[: self.limit]

    def search_widely(self, query: str, file_ids: Collection[str] = ()) -> Sequence[Passage]:
        """With the runners-up. They are only fetched for a cross-encoder, which can sift them."""
        if (key := (query, frozenset(file_ids))) not in self._found:
            fetch = partial(self._fetch, query, file_ids)
            self._found[key] = search_without_copies(fetch, query, self._depth)
        return self._found[key]

    def judge_of(self, passages: Sequence[Passage]) -> Rerank | None:
        """The cross-encoder knows only English."""
        can_read = self.rerank and language_of([passage.text for passage in passages]) in ("en", None)
        return self.rerank if can_read else None

    def prefer(self, query: str, passages: Sequence[Passage]) -> None:
        """From now on, a search of all the files for `query` gives these."""
        self._found[query, frozenset()] = [p for p in passages if p.text.strip()][: self._depth]

    @property
    def _depth(self) -> int:
        return self.limit + _RUNNERS_UP if self.rerank else self.limit

    def _fetch(self, query: str, file_ids: Collection[str], limit: int) -> Sequence[Passage]:
        if file_ids and self.shelf:
            found = self.shelf.search(query, limit, file_ids)
        else:
            found = [p for p in self.retrieve(query, limit) if not file_ids or file_of(p) in file_ids]
        return [p for p in found if self.min_score is None or p.score >= self.min_score][:limit]
