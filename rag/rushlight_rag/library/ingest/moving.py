"""Moves a store to another embedder. A second index is filled from the first, and one commit switches."""

from rushlight_rag.chunk import Chunk
from rushlight_rag.encode.embedder import EmbedderSpec
from rushlight_rag.library.indexes.access import Indexes
from rushlight_rag.library.indexes.writer import IndexWriter, stored_file
from rushlight_rag.library.ingest.embedding import Embedding
from rushlight_rag.library.ingest.pacing import AbandonedError
from rushlight_rag.library.records.deletions import RetiredIndex
from rushlight_rag.library.records.entries import Entry
from rushlight_rag.library.records.stores import StoreRecord
from rushlight_rag.library.records.tables import Records


class Moving:
    def __init__(self, records: Records, indexes: Indexes, writer: IndexWriter) -> None:
        self._records = records
        self._indexes = indexes
        self._writer = writer

    def begin(self, store_id: str, target: EmbedderSpec) -> None:
        """Naming the store's present embedder calls a move off."""
        records = self._records
        with self._indexes.locked(store_id) as store:
            if store is None or store.next_spec == target:
                return
            self.call_off(store_id)
            if not store.dimensions:
                records.stores.note_embedder(store.id, target.name, None)
            elif store.spec != target:
                records.stores.set_next_embedder(store.id, target)

    def call_off(self, store_id: str) -> None:
        records = self._records
        with self._indexes.locked(store_id) as store:
            if store is None:
                return
            unfinished = RetiredIndex(store.next_index_name, store.id, store.index_kind)
            if store.next_embedder:
                with records.transaction():
                    records.stores.set_next_embedder(store.id, None)
                    records.queue.forget_moves(store.id)
                    records.deletions.add_index(unfinished)
            self._indexes.destroy(unfinished)  # At once, since another move would take its name.

    def run(self, store_id: str, embedding: Embedding) -> None:
        """Goes once through the files. Those that change meanwhile are left for the next run."""
        target, position = embedding.embedder.spec, 0
        with self._indexes.locked(store_id) as found:
            if found and found.next_embedder == target.name:
                self.begin(store_id, target)  # It starts again if the weights have changed since it began.
        while entry := self._records.queue.next_unmoved(store_id, position):
            self._move(entry, embedding)
            position = entry.position
        records = self._records
        with self._indexes.locked(store_id) as found:
            store = self._still_moving(found, embedding)
            with self._indexes.open_next(store), records.transaction():
                if not records.queue.count_unmoved(store_id):
                    records.deletions.add_index(RetiredIndex(store.index_name, store.id, store.index_kind))
                    records.stores.switch_generation(store_id)
                    records.queue.forget_moves(store_id)

    def _move(self, entry: Entry, embedding: Embedding) -> None:
        def held() -> list[Chunk]:
            return [chunk for chunk, _ in self._writer.held(entry.store_id, entry.file_id)[1]]

        records, chunks = self._records, held()
        embedded = embedding.vectors(chunks, [], lambda: records.entries.find(entry.store_id, entry.file_id))
        with self._indexes.locked(entry.store_id) as found:
            store = self._still_moving(found, embedding)
            is_same = held() == chunks
            now, file = records.entries.find(store.id, entry.file_id), records.files.find(entry.file_id)
            if is_same and now and now.searchable and file:
                with self._indexes.open_next(store) as index:
                    index.put(stored_file(file, now), chunks, [vector for _, vector in embedded])
                records.queue.set_moved(store.id, file.id, moved=True)

    def _still_moving(self, store: StoreRecord | None, embedding: Embedding) -> StoreRecord:
        if store is None or store.next_spec != embedding.embedder.spec:
            raise AbandonedError
        return store
