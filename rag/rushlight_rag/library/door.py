"""The user's documents, as the rest of a program sees them."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

from rushlight_rag.errors import RagError
from rushlight_rag.index.filters import Filter
from rushlight_rag.library.config import LibraryConfig
from rushlight_rag.library.documents.door import Documents
from rushlight_rag.library.parts import Host, Parts
from rushlight_rag.library.records.entries import Options
from rushlight_rag.library.records.files import FileRecord
from rushlight_rag.library.records.paging import Page, PageRequest
from rushlight_rag.library.records.stores import IndexKind, StoreDraft, StoreRecord
from rushlight_rag.library.roots.paths import resolve_roots
from rushlight_rag.library.shelf import StoreShelf
from rushlight_rag.library.store import Store, check_can_index, queue_files
from rushlight_rag.passage import Passage
from rushlight_rag.read import DrawnPage
from rushlight_rag.shelf import Shelf

logger = logging.getLogger(__name__)


class Library:
    """Every method blocks, is safe across threads and processes, and raises only `RagError`.

    A store is referred to by its id, or by its name.
    """

    def __init__(self, config: LibraryConfig, host: Host) -> None:
        self._parts = Parts(config, host)
        self._records = self._parts.records
        self.index_kind: IndexKind = "qdrant" if config.qdrant else "sqlite"
        """That of new stores."""

    def start(self) -> None:
        """For a data folder's one server: clears up after a kill, resumes indexing, and follows folders."""
        try:
            self._clear_up()
        except RagError as error:
            if error.code != "insufficient_disk":
                raise
            logger.warning("%s Until then, documents can only be read and deleted.", error.message)
        self.follow()

    def follow(self) -> None:
        """Indexes and follows folders, which any process may do beside the data folder's server."""
        self.start_indexing()
        self._parts.watcher.start()

    def start_indexing(self) -> bool:
        """False if another process is doing the indexing."""
        return self._parts.indexer.start()

    def close(self) -> None:
        """Unfinished files stay queued for the next start."""
        self._parts.close()

    def upload(
        self, name: str, purpose: str, content: BinaryIO, lifetime_seconds: int | None = None
    ) -> FileRecord:
        self._parts.reserve.keep()
        return self._parts.uploads.receive(name, purpose, content, lifetime_seconds)

    def files(self, page: PageRequest, purpose: str | None = None) -> Page[FileRecord]:
        return self._records.files.page(page, purpose)

    def file(self, file_id: str) -> FileRecord:
        return self._records.files.get(file_id)

    def open_file(self, file: FileRecord) -> BinaryIO:
        return self._parts.contents.open(file)

    def draw_page(self, file_id: str, number: int) -> DrawnPage:
        return self._parts.contents.page(self.file(file_id), number)

    def delete_file(self, file_id: str) -> None:
        self._parts.removal.delete_file(file_id)

    def present_text(self, file_id: str) -> str | None:
        """What the index still holds of a folder's file or a note that has changed. None once it is gone."""
        return self._parts.removal.present_text(file_id)

    def stores(self, page: PageRequest) -> Page[Store]:
        found = self._records.stores.page(page)
        return Page([Store(self._parts, record) for record in found.items], found.has_more)

    def store(self, reference: str) -> Store:
        return Store(self._parts, self._records.stores.get(reference))

    def documents(self, reference: str) -> Documents:
        return Documents(self._parts, self.store(reference))

    def find_store(self, reference: str) -> Store | None:
        return self.store(reference) if self._records.stores.matching(reference) else None

    def create_store(self, draft: StoreDraft, files: Mapping[str, Options]) -> Store:
        """The store comes with all of its first files, or not at all."""
        check_can_index(self._parts, draft.embedder or self._parts.config.embedder, files.values())
        with self._records.transaction():
            record = self._create(draft)
            queue_files(self._parts, record.id, files)
        return Store(self._parts, record)

    def store_named(self, draft: StoreDraft) -> Store:
        """Makes it only if there is none, however many ask at once."""
        with self._records.transaction():
            return self.find_store(draft.name) or Store(self._parts, self._create(draft))

    def delete_store(self, reference: str) -> str:
        store_id = self._parts.removal.delete_store(reference)
        self._parts.folder_locks.discard(store_id)
        return store_id

    def serve_folders(self, name: str, paths: Sequence[Path]) -> None:
        """From the next `start` on, the name means the store that follows exactly these folders."""
        roots, records = resolve_roots(paths), self._records
        with records.transaction():
            record = self._store_for_folders(name) or self._create(StoreDraft(name))
        self._parts.folders.serve(records.stores.writable(record.id).id, roots)

    def embedder_for_folders(self, name: str) -> str:
        """The one that `serve_folders` will need."""
        record = self._store_for_folders(name)
        return record.embedder if record else self._parts.config.embedder

    def embedders_in_use(self) -> set[str]:
        return self._records.stores.embedders()

    def files_pending(self, stores: Sequence[str]) -> int:
        """A folder that is still being listed counts as at least one."""
        ids = {self._records.stores.get(reference).id for reference in stores}
        queue, watcher = self._records.queue, self._parts.watcher
        return sum(max(watcher.is_listing(each), queue.count_in_progress(each)) for each in ids)

    def search(
        self,
        stores: Sequence[str],
        query: str,
        *,
        limit: int = 10,
        filter: Filter | None = None,  # noqa: A002
        base_url: str | None = None,
    ) -> list[Passage]:
        """`base_url` is where the caller reached this program, for the links to uploaded files."""
        return self.shelf(stores, filter=filter, base_url=base_url).search(query, limit)

    def shelf(
        self,
        stores: Sequence[str],
        *,
        filter: Filter | None = None,  # noqa: A002
        base_url: str | None = None,
        paths: Sequence[str] = (),
    ) -> Shelf:
        """With `paths`, it holds only those files, and what lies in those folders."""
        return StoreShelf(self._parts, stores, filter, base_url, paths)

    def _store_for_folders(self, name: str) -> StoreRecord | None:
        found = self._records.stores.matching(name)
        if len(found) > 1:  # An app has made namesakes, whose uploads are not to be mixed with the folders.
            found = [store for store in found if self._records.files.by_path(store.id)]
        return next(iter(found), None)

    def _create(self, draft: StoreDraft) -> StoreRecord:
        embedder = self._parts.host.embedders.canonical(draft.embedder or self._parts.config.embedder)
        return self._records.stores.create(draft, self.index_kind, embedder)

    def _clear_up(self) -> None:
        parts, records = self._parts, self._records
        attachments = parts.config.qdrant.attachments if parts.config.qdrant else {}
        records.stores.set_attached({name: each.embedder for name, each in attachments.items()})
        parts.uploads.recover()
        records.entries.forget_removed()
        for store in records.stores.indexed("sqlite"):
            parts.indexes.check(store)
        parts.reserve.keep()
