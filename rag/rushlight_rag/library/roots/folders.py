"""What a user does with a store's folders: ingests, serves, watches and forgets them."""

from collections.abc import Callable, Collection
from pathlib import Path

from rushlight_rag.library.disk import Reserve
from rushlight_rag.library.locks import StoreLocks
from rushlight_rag.library.roots.paths import lies_in
from rushlight_rag.library.roots.sync import Occasion, Syncing, SyncReport
from rushlight_rag.library.roots.walk import Listing, list_documents


class Folders:
    """Changes only the records. The indexer, in whichever process, follows them."""

    def __init__(
        self,
        syncing: Syncing,
        locks: StoreLocks,
        reserve: Reserve,
        own_folders: Collection[Path],
        wake: Callable[[], None],
    ) -> None:
        self._syncing = syncing
        self._records = syncing.records
        self._locks = locks
        self._reserve = reserve
        self._own_folders = {str(folder.resolve()) for folder in own_folders}
        self._wake = wake

    def ingest(self, store_id: str, roots: Collection[str], *, watch: bool | None) -> SyncReport:
        """`watch` of None leaves a root as it was."""
        with self._locks.holding(store_id):
            with self._records.transaction():
                self._records.roots.mark(store_id, roots, "ingested")
                if watch is not None:
                    self._records.roots.mark(store_id, roots, "watched", value=watch)
            return self.sync(store_id, self.look(store_id, roots), Occasion(named=set(roots)))

    def serve(self, store_id: str, roots: Collection[str]) -> None:
        """Hides the files of the folders that were served before. They return if those are served again."""
        records = self._records
        with self._locks.holding(store_id), records.transaction():
            former = records.roots.of_store(store_id, "served") - set(roots)
            records.roots.mark(store_id, roots, "served")
            records.roots.mark(store_id, former, "served", value=False)
            records.files.set_absent(self._only_under(store_id, former))

    def forget(self, store_id: str, paths: Collection[str]) -> int:
        """Stops following these paths, deletes the store's files from under them, and counts those."""
        records, places = self._records, set(paths)
        self._reserve.give_up_if_full()
        with self._locks.holding(store_id), records.transaction():
            records.roots.drop(store_id, [r for r in records.roots.of_store(store_id) if lies_in(r, places)])
            remaining = records.roots.of_store(store_id)
            files = {p: f for p, f in records.files.by_path(store_id).items() if lies_in(p, places)}
            for path, file in files.items():
                if lies_in(path, remaining):  # Or the folder above would bring it back.
                    records.roots.exclude(store_id, path, file.sha256)
            self._syncing.removal.withdraw_files([file.id for file in files.values()])
        self._wake()
        return len(files)

    def look(self, store_id: str, roots: Collection[str]) -> Listing:
        return list_documents(roots, self._records.roots.of_store(store_id), self._own_folders)

    def sync(self, store_id: str, listing: Listing, occasion: Occasion) -> SyncReport:
        self._reserve.give_up_if_full()
        with self._locks.holding(store_id):
            if not listing.roots <= self._records.roots.of_store(store_id):
                return SyncReport(store_id)  # One was forgotten during the look.
            try:
                return self._syncing.apply(store_id, listing, occasion)
            finally:
                self._wake()
                self._records.scrub()  # Of the names that files had before.

    def _only_under(self, store_id: str, former: Collection[str]) -> list[str]:
        if not former:
            return []
        remaining = self._records.roots.of_store(store_id)
        files = self._records.files.by_path(store_id).items()
        return [file.id for path, file in files if lies_in(path, former) and not lies_in(path, remaining)]
