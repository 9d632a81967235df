"""Searches stores, each with its own embedder, for what the records allow to be found."""

from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import replace

from rushlight_rag.encode.embedder import Embedder, Embedders
from rushlight_rag.errors import InputTooLongError, RagError, StoreError
from rushlight_rag.index.filters import Filter
from rushlight_rag.index.fusion import holders, search
from rushlight_rag.index.protocol import Index
from rushlight_rag.library.indexes.access import Indexes, ReplacedIndexError
from rushlight_rag.library.records.stores import StoreRecord
from rushlight_rag.library.records.tables import Records
from rushlight_rag.passage import Passage

_Find = Callable[[Index, Embedder, list[str]], list[Passage]]
"""Its last argument is the files to leave out."""


def best_of(passages: Iterable[Passage], limit: int) -> list[Passage]:
    """Best first. A passage that several stores or queries found counts once, with its highest score."""
    distinct: dict[tuple[str, int, str], Passage] = {}
    for passage in sorted(passages, key=lambda passage: -passage.score):
        distinct.setdefault((passage.file_id, passage.position, passage.text), passage)
    return list(distinct.values())[:limit]


class Search:
    def __init__(self, records: Records, indexes: Indexes, embedders: Embedders) -> None:
        self._records = records
        self._indexes = indexes
        self._embedders = embedders
        self._strays: dict[str, set[str]] = {}  # By store: files in its index that have no record.

    def run(
        self, store: StoreRecord, query: str, limit: int, condition: Filter | None, left_out: Collection[str]
    ) -> list[Passage]:
        def find(index: Index, embedder: Embedder, hidden: list[str]) -> list[Passage]:
            hidden = [*hidden, *left_out]
            return search([index], embedder, query, limit=limit, filter=condition, hidden_file_ids=hidden)

        return self._guarded(store, find)

    def holding(self, store: StoreRecord, words: str, condition: Filter | None) -> list[Passage]:
        return self._guarded(store, lambda index, _, hidden: holders(index, words, condition, hidden))

    def _guarded(self, store: StoreRecord, find: _Find) -> list[Passage]:
        try:
            passages = self._run(store, find)
        except ReplacedIndexError:
            passages = self._run(self._records.stores.live(store.id), find)
        except InputTooLongError as error:
            raise RagError(error.code, error.message, param="query") from error
        with suppress(RagError):  # A full disk does not stop a search.
            self._records.stores.note_activity(store)
        return passages

    def _run(self, store: StoreRecord, find: _Find) -> list[Passage]:
        entries, embedder = self._records.entries, self._embedders.get(store.embedder)
        strays = self._strays.get(store.id, set())
        while True:
            with self._indexes.open(store, embedder.spec) as index:
                passages = find(index, embedder, [*entries.hidden(store.id), *strays])
            if store.index_kind == "attached":
                return passages
            self._refuse_while_rebuilding(store.id)
            # A file may have been deleted during the search, or the records restored from an older backup.
            found = {passage.file_id for passage in passages}
            if not (unfindable := found - entries.findable(found, store.id)):
                return list(map(self._at_its_present_path, passages))
            strays = strays | unfindable
            self._strays[store.id] = {each for each in strays if not self._records.files.find(each)}

    def _at_its_present_path(self, passage: Passage) -> Passage:
        """After a large rename, the index takes a while to follow."""
        file = self._records.files.find(passage.file_id)
        if file is None or file.original is None:
            return passage
        return replace(passage, title=file.name, url=file.original.url, path=file.original.seen.label)

    def _refuse_while_rebuilding(self, store_id: str) -> None:
        """A part of what was there before would pass for all of it."""
        if self._records.stores.get(store_id).rebuilding and (
            left := len(self._records.queue.file_ids(store_id, "read"))
        ):
            raise StoreError(
                f"The store's index was lost or damaged, and is being built again: {left} files to go."
            )
