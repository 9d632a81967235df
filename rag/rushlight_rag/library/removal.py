"""Deletes files and stores: one commit withdraws them, and their text is erased now or when it can be."""

import logging
import threading
import time
from collections.abc import Callable, Collection
from functools import partial

from rushlight_rag.errors import RagError
from rushlight_rag.library.disk import Reserve
from rushlight_rag.library.indexes.access import Indexes
from rushlight_rag.library.indexes.writer import IndexWriter
from rushlight_rag.library.records.deletions import RetiredIndex
from rushlight_rag.library.records.stores import StoreRecord, require_own
from rushlight_rag.library.records.tables import Records
from rushlight_rag.library.uploads import Uploads

logger = logging.getLogger(__name__)

_RETRY_SECONDS = 30

EraseQuotes = Callable[[Collection[str]], None]
"""Erases what a program keeps of these files, but for what is still in their `present_text`."""


class Removal:
    def __init__(
        self,
        records: Records,
        uploads: Uploads,
        indexes: Indexes,
        writer: IndexWriter,
        reserve: Reserve,
        erase_quotes: EraseQuotes,
    ) -> None:
        self._records = records
        self._uploads = uploads
        self._indexes = indexes
        self._writer = writer
        self._reserve = reserve
        self._erase_quotes = erase_quotes
        self._retry_at: dict[str, float] = {}
        self._erasing_files = threading.Lock()

    def delete_file(self, file_id: str) -> None:
        """A file in a folder is left there, and stays out of its store."""
        self._reserve.give_up_if_full()
        with self._records.transaction():
            file = self._records.files.get(file_id, even_absent=True)
            if file.original and file.owner_id:
                self._records.roots.exclude(file.owner_id, file.original.path, file.sha256)
            self.withdraw_files([file.id])
        self.erase()

    def remove_from_store(self, reference: str, file_id: str) -> None:
        """An upload stays. A note is deleted, and a folder's file keeps only its record."""
        self._reserve.give_up_if_full()
        records = self._records
        with records.transaction():
            store = records.stores.writable(reference)
            entry = records.entries.find(store.id, file_id) or records.entries.get(store.id, file_id)
            file = records.files.get(entry.file_id, even_absent=True)
            records.entries.remove(file.id, store.id)
            if file.owner_id == store.id and file.original:
                records.roots.exclude(store.id, file.original.path, file.sha256)
                records.deletions.add_file(file.id)
            elif file.owner_id == store.id:
                self.withdraw_files([file.id])
        self.erase()

    def set_aside(self, store_id: str, file_id: str) -> None:
        """As `remove_from_store`, but the file keeps its bytes for a while. `erase` does the rest."""
        records = self._records
        with records.transaction():
            entry = records.entries.get(records.stores.writable(store_id).id, file_id)
            file = records.files.get(file_id)
            records.documents.set_aside(entry)
            records.entries.remove(file_id, store_id)
            if file.owner_id == store_id and file.original:
                records.roots.exclude(store_id, file.original.path, file.sha256)
            if file.owner_id == store_id or not records.documents.is_in_a_store(file_id):
                records.deletions.add_file(file_id)

    def delete_store(self, reference: str) -> str:
        """Uploads outlive a store. Its own files, and the records of those in its folders, do not."""
        self._reserve.give_up_if_full()
        with self._records.transaction():
            store = require_own(self._records.stores.get(reference))
            self._empty(store)
            self._records.stores.forget(store.id)
        self.erase()
        return store.id

    def withdraw_files(self, file_ids: Collection[str]) -> None:
        """Hides them for good. `erase` does the rest."""
        with self._records.transaction():
            for file_id in file_ids:
                self._records.files.forget(file_id)
                self._records.entries.remove(file_id)
                self._records.deletions.add_file(file_id)

    def catch_up(self) -> None:
        """Ends what has expired, and erases what a kill, another process or an outage has left."""
        records = self._records
        if expired := records.files.expired_ids():
            self.withdraw_files(expired)
        if records.documents.overdue():
            self._end_set_aside()
        for store in records.stores.due_to_expire():
            with records.transaction():
                self._empty(store)
                records.stores.expire(store.id)
        if self._steps():
            self._reserve.give_up_if_full()
            self.erase()

    def erase(self) -> None:
        for subject, step in self._steps():
            try:
                step()
            except RagError as error:
                self._retry_at[subject] = time.monotonic() + _RETRY_SECONDS
                logger.warning("Deleted text in %s is hidden, and will be erased later. %s", subject, error)
        self._records.scrub()

    def _end_set_aside(self) -> None:
        records = self._records
        with records.transaction():
            for store_id, file_id in records.documents.overdue():
                records.documents.forget(store_id, file_id)
                if (file := records.files.find(file_id)) and file.owner_id == store_id:
                    self.withdraw_files([file_id])

    def _steps(self) -> list[tuple[str, Callable[[], None]]]:
        """Uploads come first: on a full disk, they make room for the rest."""
        steps: list[tuple[str, Callable[[], None]]] = []
        if self._records.deletions.files():
            steps.append(("the data folder", self._erase_files))
        for index in self._records.deletions.indexes():
            steps.append((index.store_id, partial(self._indexes.destroy, index)))
        for store_id in self._records.queue.unsettled_stores():
            steps.append((store_id, partial(self._writer.erase, store_id)))
        now = time.monotonic()
        return [(subject, step) for subject, step in steps if self._retry_at.get(subject, 0) <= now]

    def _erase_files(self) -> None:
        with self._erasing_files:
            pending = self._records.deletions.files()
            locked = self._uploads.erase(
                {each for each in pending.values() if not self._records.files.find(each)}
            )
            self._erase_quotes(set(pending.values()))
            self._records.deletions.finish_files(
                [n for n, file_id in pending.items() if file_id not in locked]
            )

    def present_text(self, file_id: str) -> str | None:
        file = self._records.files.find(file_id)
        entry, embedded = self._writer.held(file.owner_id, file_id) if file and file.owner_id else (None, [])
        return "\n".join(f"{chunk.heading}\n{chunk.text}" for chunk, _ in embedded) if entry else None

    def _empty(self, store: StoreRecord) -> None:
        records = self._records
        records.entries.forget_store(store.id)
        records.roots.drop(store.id, records.roots.of_store(store.id))
        self.withdraw_files([file.id for file in records.files.owned_by(store.id)])
        # Even if the record has no index yet: a search may be making one at this moment.
        for name in [store.index_name, *([store.next_index_name] if store.next_embedder else [])]:
            records.deletions.add_index(RetiredIndex(name, store.id, store.index_kind))
