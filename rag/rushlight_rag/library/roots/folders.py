"""What a user does with a store's folders: ingests, serves, watches and forgets them."""

import os
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from rushlight_rag.library.disk import Reserve
from rushlight_rag.library.locks import StoreLocks
from rushlight_rag.library.records.roots import path_digest
from rushlight_rag.library.roots.paths import lies_in
from rushlight_rag.library.roots.sync import Occasion, Syncing, SyncReport
from rushlight_rag.library.roots.walk import Avoided, Listing, list_documents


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
        self._own_logs = _own_logs()
        self._wake = wake

    def ingest(self, store_id: str, roots: Collection[str], *, watch: bool | None) -> SyncReport:
        """`watch` of None leaves a root as it was."""
        with self._locks.holding(store_id):
            with self._records.transaction():
                stored = self._records.roots
                # Ingesting a served folder, to hurry it along, must not keep it once another is served.
                served = set() if watch else stored.of_store(store_id, "served")
                stored.mark(store_id, [root for root in roots if not lies_in(root, served)], "ingested")
                if watch is not None:
                    stored.mark(store_id, roots, "watched", value=watch)
                for root in roots:
                    stored.readmit(store_id, path_digest(root))
            return self.sync(store_id, self.look(store_id, roots), Occasion(named=set(roots)))

    def serve(self, store_id: str, roots: Collection[str]) -> None:
        """Hides the files of the folders that were served before. They return if those are served again."""
        records = self._records
        with self._locks.holding(store_id), records.transaction():
            former = records.roots.of_store(store_id, "served") - set(roots)
            records.roots.mark(store_id, roots, "served")
            records.roots.mark(store_id, former, "served", value=False)
            records.files.hide(self._only_under(store_id, former))

    def forget(self, store_id: str, paths: Collection[str]) -> int:
        """Stops following these paths, deletes the store's files from under them, and counts those."""
        records, places = self._records, set(paths)
        self._reserve.give_up_if_full()
        with self._locks.holding(store_id), records.transaction():
            records.roots.drop(store_id, [r for r in records.roots.of_store(store_id) if lies_in(r, places)])
            remaining = records.roots.of_store(store_id)
            files = {p: f for p, f in records.files.by_path(store_id).items() if lies_in(p, places)}
            for place in places:
                if lies_in(place, remaining):  # Or the folder above would bring it back.
                    records.roots.exclude(store_id, place, files[place].sha256 if place in files else None)
            self._syncing.removal.withdraw_files([file.id for file in files.values()])
        self._wake()
        return len(files)

    def look(self, store_id: str, roots: Collection[str]) -> Listing:
        stored = self._records.roots
        avoided = Avoided(self._own_folders, self._own_logs, stored.exclusions(store_id).keys())
        return list_documents(roots, stored.of_store(store_id), avoided)

    def has_news_of_hidden_files(self, store_id: str, listing: Listing) -> bool:
        """A file that was missing only when its turn came to be read has changed no listing."""
        files = self._records.files
        return files.has_overdue(store_id) or any(
            path in listing.files for path in files.absent_paths(store_id)
        )

    def sync(self, store_id: str, listing: Listing, occasion: Occasion) -> SyncReport:
        self._reserve.give_up_if_full()
        with self._locks.holding(store_id):
            stored = self._records.roots.of_store(store_id)
            if not all(lies_in(root, stored) for root in listing.roots):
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


def _own_logs() -> set[tuple[int, int]]:
    """Where this process's output goes. Indexing that would add to it, and so on for ever."""
    identities = set()
    for descriptor in 1, 2:
        with suppress(OSError):
            status = os.fstat(descriptor)
            identities.add((status.st_dev, status.st_ino))
    return identities - {(0, 0)}  # Windows gives that for a console, and for every file of a listing.
