"""Deletes files and stores: one commit withdraws them, and their text is erased now or when it can be."""

import logging
import time
from collections.abc import Collection, Iterable

from rushlight.state.entries import Entries
from rushlight.state.files import Files
from rushlight.state.indexes import Indexes
from rushlight.state.stores import Stores, require_own
from rushlight_rag import StoreError
from rushlight_rag.sqlite import Database

logger = logging.getLogger(__name__)

_RETRY_SECONDS = 30


class Removal:
    def __init__(
        self, database: Database, files: Files, stores: Stores, entries: Entries, indexes: Indexes
    ) -> None:
        self._database = database
        self._files = files
        self._stores = stores
        self._entries = entries
        self._indexes = indexes
        self._retry_at: dict[str, float] = {}

    def delete_file(self, file_id: str) -> None:
        self._erase(self.withdraw_files([self._files.get(file_id).id]))

    def remove_from_store(self, reference: str, file_id: str) -> None:
        store = self._stores.writable(reference)
        self._entries.remove(store.id, self._entries.get(store.id, file_id).file_id)
        self._erase([store.id])

    def delete_store(self, reference: str) -> str:
        """Uploads outlive a store. The records of files that were found in a folder for it do not."""
        with self._database.transaction():
            store = require_own(self._stores.get(reference))
            self._stores.set_state(store.id, "deleted")
            self._entries.remove_store(store.id)
            others = self.withdraw_files([file.id for file in self._files.found_for(store.id)])
        self._erase({store.id, *others})
        return store.id

    def withdraw_files(self, file_ids: Collection[str]) -> set[str]:
        """Returns the stores that held them, whose indexes are still to be erased."""
        with self._database.transaction():
            self._files.forget(file_ids)
            store_ids = {store_id for file_id in file_ids for store_id in self._entries.remove_file(file_id)}
        self._files.delete_bytes(file_ids)
        return store_ids

    def catch_up(self) -> None:
        """Ends what has expired, and erases what a kill, another process or an outage has left."""
        if expired := self._files.expired_ids():
            self.withdraw_files(expired)
        for store in self._stores.due_to_expire():
            with self._database.transaction():
                self._stores.set_state(store.id, "expired")
                self._entries.remove_store(store.id)
        now = time.monotonic()
        due = [store.id for store in self._stores.due_for_erasure() if self._retry_at.get(store.id, 0) <= now]
        if due or expired:
            self._erase(due)

    def _erase(self, store_ids: Iterable[str]) -> None:
        for store_id in store_ids:
            self._erase_index(store_id)
        self._database.scrub()

    def _erase_index(self, store_id: str) -> None:
        try:
            self._indexes.erase(store_id)
        except StoreError as error:
            self._retry_at[store_id] = time.monotonic() + _RETRY_SECONDS
            logger.warning(
                "Deleted text in %s is hidden, and will be erased when it can be: %s", store_id, error
            )
