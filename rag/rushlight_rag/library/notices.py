"""Says when a store's embedder cannot read the language of its files."""

import logging

from rushlight_rag.encode.embedder import Embedders
from rushlight_rag.encode.languages import LanguageNotice, unread_files
from rushlight_rag.library.records.stores import StoreRecord
from rushlight_rag.library.records.tables import Records

logger = logging.getLogger(__name__)


class Notices:
    def __init__(self, records: Records, embedders: Embedders) -> None:
        self._records = records
        self._embedders = embedders
        self._logged: set[tuple[str, str, str]] = set()

    def on_language(self, store: StoreRecord) -> LanguageNotice | None:
        """None while the store is moving, too."""
        files = self._records.entries.count_by_language(store.id)
        if store.next_embedder or files.keys() <= {None, "en"}:
            return None
        if unread := unread_files(files, known := self._embedders.languages(store.embedder)):
            return LanguageNotice(store.embedder, unread, self._embedders.best_for(files, known))
        return None

    def log_once(self, store_id: str, language: str) -> None:
        store = self._records.stores.find(store_id)
        if store is None or (key := (store.id, store.embedder, language)) in self._logged:
            return
        if (notice := self.on_language(store)) and language in notice.files:
            self._logged.add(key)
            logger.info("In the store %s, %s", store.id, notice.message(store.id))
