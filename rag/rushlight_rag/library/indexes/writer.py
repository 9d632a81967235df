"""Keeps each store's index in step with the records, whenever the process may be killed.

The records decide what may be found. An entry is marked unsettled before its first text enters the index, and
by the commit that withdraws it. A search leaves unsettled entries out, and `erase` takes their text away.
"""

from collections.abc import Sequence

from rushlight_rag.chunk import Chunk
from rushlight_rag.encode.embedder import EmbedderSpec, Vector
from rushlight_rag.index.filters import Attributes
from rushlight_rag.index.protocol import StoredFile
from rushlight_rag.library.indexes.access import Indexes
from rushlight_rag.library.records.entries import Entry
from rushlight_rag.library.records.files import FileRecord
from rushlight_rag.library.records.queue import Reading
from rushlight_rag.library.records.stores import StoreRecord
from rushlight_rag.library.records.tables import Records

Embedded = Sequence[tuple[Chunk, Vector]]


def stored_file(file: FileRecord, entry: Entry) -> StoredFile:
    url, path = (file.original.url, file.original.seen.label) if file.original else ("", entry.path or "")
    return StoredFile(file.id, file.name, url, entry.options.attributes, path)


class IndexWriter:
    def __init__(self, records: Records, indexes: Indexes) -> None:
        self._records = records
        self._indexes = indexes

    def held(self, store_id: str, file_id: str, source: str | None = None) -> tuple[Entry | None, Embedded]:
        """What the index has of a file: its own chunks, or those of any that was made from `source`."""
        with self._indexes.locked(store_id) as store:
            entry = self._records.entries.find(store_id, file_id)
            if entry and source and entry.source != source:
                entry = self._records.queue.with_source(store_id, source) or entry
            if not (store and entry and entry.searchable):
                return None, []
            with self._indexes.open(store) as index:
                chunks = index.chunks(entry.file_id)
            # An index that was lost gives nothing, and the entry then says so.
            return self._records.entries.find(store_id, entry.file_id), chunks

    def publish(
        self, entry: Entry, file: FileRecord, embedder: EmbedderSpec, embedded: Embedded, reading: Reading
    ) -> None:
        """Does nothing for an entry that is no longer wanted, or that must be embedded by another model."""
        with self._indexes.locked(entry.store_id) as store:
            if (
                store is None
                or store.state != "live"
                or (store.dimensions and store.embedder != embedder.name)
            ):
                return
            with self._indexes.open(store, embedder) as index:
                if (wanted := self._records.queue.begin_writing(entry)) is None:
                    return
                self._remove_from_next(store, [file.id])
                chunks, vectors = [chunk for chunk, _ in embedded], [vector for _, vector in embedded]
                index.put(stored_file(file, wanted), chunks, vectors)
            usage_bytes = sum(len(chunk.text.encode()) + vector.nbytes for chunk, vector in embedded)
            with self._records.transaction():
                self._records.queue.finish_writing(entry, reading, usage_bytes)
                if file.owner_id == store.id and entry.searchable and entry.lane in ("quick", "read"):
                    self._records.deletions.add_file(file.id)

    def set_attributes(self, store_id: str, file_id: str, attributes: Attributes) -> None:
        with self._indexes.locked(store_id) as store:
            entry = self._records.entries.get(store_id, file_id)
            if store and entry.searchable:
                if store.next_embedder:
                    self._records.queue.set_moved(store_id, file_id, moved=False)
                    self._remove_from_next(store, [file_id])
                with self._indexes.open(store) as index:
                    index.set_attributes(file_id, attributes)
            self._records.entries.set_attributes(entry, attributes)
        self._records.scrub()

    def erase(self, store_id: str) -> None:
        """Takes out of the index whatever the records have withdrawn."""
        with self._indexes.locked(store_id) as store:
            if store and (file_ids := self._records.queue.unsettled(store_id)):
                self._remove_from_next(store, file_ids)
                with self._indexes.open(store) as index:
                    index.remove(file_ids)
                self._records.queue.settle(store_id, file_ids)

    def _remove_from_next(self, store: StoreRecord, file_ids: Sequence[str]) -> None:
        if store.next_embedder:
            with self._indexes.open_next(store) as index:
                index.remove(file_ids)
