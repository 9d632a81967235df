"""The user's documents as the rest of the server sees them. This joins the parts, and is their one door."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from rushlight.errors import RushlightError
from rushlight.settings import Settings
from rushlight.state.backends import Backends
from rushlight.state.batches import Batch, Batches
from rushlight.state.contents import Contents
from rushlight.state.embedder import SharedEmbedder, provisioned_embedder
from rushlight.state.entries import Attributes, Entries, Entry, Options
from rushlight.state.files import Files
from rushlight.state.folders import Folders, SyncReport
from rushlight.state.indexer import Indexer
from rushlight.state.indexes import Indexes
from rushlight.state.ingestion import Ingestion
from rushlight.state.pacing import AbandonedError, Pacer
from rushlight.state.removal import Removal
from rushlight.state.schema import MIGRATIONS
from rushlight.state.stores import StoreRecord, Stores
from rushlight.state.walk import resolve_roots
from rushlight_rag import InputTooLongError, Passage
from rushlight_rag.encode.embedder import Embedder
from rushlight_rag.index.filters import Filter
from rushlight_rag.index.fusion import search
from rushlight_rag.read import Extractor
from rushlight_rag.sqlite import Database

__all__ = ["Library", "provisioned_embedder"]

logger = logging.getLogger(__name__)

_MOST_EMBEDDING_THREADS = 4
_LISTING_SECONDS = 1


class Library:
    """Every method blocks, is safe across threads and processes, and raises only `RushlightError`."""

    def __init__(
        self,
        settings: Settings,
        load_embedder: Callable[[], Embedder],
        busy: Callable[[], bool] = lambda: False,
        clock: Callable[[], float] = time.time,
    ) -> None:
        home, limits = settings.home, settings.limits
        self._settings = settings
        self._stopping = threading.Event()
        self._syncs: dict[threading.Thread, str] = {}
        self.backends = Backends(settings.rag, home / "stores")
        self.backend = self.backends.for_new_stores
        self.embedder = SharedEmbedder(load_embedder)
        self._database = database = Database(home / "library.db", MIGRATIONS)
        self.files = files = Files(database, home / "files", clock)
        self.stores = Stores(database, self.backend, settings.rag.embedder, clock)
        self.entries = entries = Entries(database, clock)
        self.batches = Batches(database, entries, clock)
        self._indexes = Indexes(self.backends, self.stores, entries, home / "stores")
        self.removal = Removal(database, files, self.stores, entries, self._indexes)
        self._extractor = Extractor(
            timeout_seconds=settings.rag.reader_timeout_seconds,
            max_unpacked_bytes=limits.unpacked_bytes,
            max_memory_bytes=settings.rag.reader_memory_bytes,
        )
        self.contents = Contents(files, entries, self._extractor)
        pacer = Pacer(busy, self._stopping)
        self._folders = Folders(database, files, entries, self.removal, pacer, settings)
        self._indexer = Indexer(
            entries,
            Ingestion(files, entries, self._indexes, self._extractor, pacer, limits.upload_bytes),
            self.embedder,
            self.removal.catch_up,
            home / "indexer.lock",
            min(settings.engine.threads or os.cpu_count() or 1, _MOST_EMBEDDING_THREADS),
            self._stopping,
        )

    def start(self) -> None:
        """For a server: attaches collections, clears up after a kill, and resumes indexing."""
        self.stores.set_attached(self._settings.rag.attach)
        self.files.sweep()
        self.entries.forget_removed()
        self.start_indexing()

    def start_indexing(self) -> bool:
        """False if another process is doing the indexing."""
        return self._indexer.start()

    def close(self) -> None:
        """Unfinished files stay queued for the next start."""
        self._stopping.set()
        self._extractor.close()
        self._indexer.join()
        for thread in self._syncs:
            thread.join()
        self._extractor.close()
        self._indexes.close()
        self._database.close()

    def sync(self, paths: Sequence[Path], store: str) -> SyncReport:
        """Queues what is new or changed under `paths`, and withdraws what is gone from there."""
        roots = resolve_roots(paths)
        try:
            return self._folders.sync(self.stores.get_or_create(store).id, roots)
        finally:
            self._indexer.wake()

    def sync_in_background(self, paths: Sequence[Path], store: str) -> None:
        """Waits a moment, so that the files of any ordinary folder are counted from the first request on."""
        resolve_roots(paths)
        store_id = self.stores.get_or_create(store).id
        thread = threading.Thread(target=self._sync_and_log, args=(paths, store_id), daemon=True)
        self._syncs[thread] = store_id
        thread.start()
        thread.join(_LISTING_SECONDS)

    def is_being_listed(self, store_id: str) -> bool:
        return any(thread.is_alive() for thread, target in list(self._syncs.items()) if target == store_id)

    def create_store(self, create: Callable[[], StoreRecord], files: Mapping[str, Options]) -> StoreRecord:
        """The store comes with all of its first files, or not at all."""
        self._check_options(files)
        with self._database.transaction():
            store = create()
            self._queue(store, files)
        return store

    def add_file(self, reference: str, file_id: str, options: Options) -> Entry:
        self.stores.writable(reference)
        self._check_options({file_id: options})
        with self._database.transaction():
            store = self.stores.writable(reference)
            self._queue(store, {file_id: options})
            return self.entries.get(store.id, file_id)

    def add_batch(self, reference: str, files: Mapping[str, Options]) -> Batch:
        self.stores.writable(reference)
        self._check_options(files)
        with self._database.transaction():
            store = self.stores.writable(reference)
            batch_id = self.batches.create(store.id)
            self._queue(store, files, batch_id)
            return self.batches.get(store.id, batch_id)

    def set_attributes(self, reference: str, file_id: str, attributes: Attributes) -> Entry:
        store = self.stores.writable(reference)
        with _as_api_errors():
            self._indexes.set_attributes(store.id, file_id, attributes)
        return self.entries.get(store.id, file_id)

    def files_pending(self, stores: Sequence[str]) -> int:
        """A folder that is still being listed counts as at least one."""
        ids = {self.stores.get(reference).id for reference in stores}
        return sum(max(self.is_being_listed(each), self.entries.count_pending(each)) for each in ids)

    def search(
        self,
        stores: Sequence[str],
        query: str,
        *,
        limit: int = 10,
        filter: Filter | None = None,  # noqa: A002
        base_url: str | None = None,
    ) -> list[Passage]:
        """`base_url` is where the caller reached this server, for the links to uploaded files."""
        records = {store.id: store for store in map(self.stores.live, stores)}.values()
        embedder = self.embedder()
        with _as_api_errors():
            indexes = [self._indexes.open(store, embedder.spec) for store in records]
            hidden = {file_id for store in records for file_id in self.entries.unsettled(store.id)}
            passages = search(indexes, embedder, query, limit=limit, filter=filter, hidden_file_ids=hidden)
        for store in records:
            self.stores.note_activity(store)
        settings = self._settings
        server = str(settings.public_url or base_url or f"http://{settings.host}:{settings.port}")
        files_url = f"{server.rstrip('/')}/v1/files"
        return [
            replace(p, title=p.title or p.file_id, url=p.url or f"{files_url}/{quote(p.file_id, '')}/content")
            for p in passages
        ]

    def _check_options(self, files: Mapping[str, Options]) -> None:
        """Also refuses at once without the embedder, since clients would poll a waiting file for ever."""
        for options in files.values():
            if options.overlap_tokens > (most := self.embedder().window // 2):
                raise RushlightError(
                    "unsupported_option",
                    f"chunk_overlap_tokens is {options.overlap_tokens}, but the embedder reads "
                    f"{self.embedder().window} tokens at a time. Use at most {most}, or the type 'auto'.",
                    param="chunking_strategy.static.chunk_overlap_tokens",
                )

    def _queue(self, store: StoreRecord, files: Mapping[str, Options], batch_id: str | None = None) -> None:
        for file_id, options in files.items():
            self.entries.add(store.id, self.files.get(file_id).id, options, batch_id)
        self.stores.note_activity(store)
        self._indexer.wake()

    def _sync_and_log(self, paths: Sequence[Path], store_id: str) -> None:
        try:
            with suppress(AbandonedError):
                report = self.sync(paths, store_id)
                logger.info("%d files to index, %d removed", len(report.queued), report.removed)
                for path, reason in report.skipped.items():
                    logger.warning("Skipped %r: %s", str(path), reason)
        except RushlightError as error:
            logger.error("The folder was not indexed: %s", error.message)


@contextmanager
def _as_api_errors() -> Iterator[None]:
    try:
        yield
    except InputTooLongError as error:
        raise RushlightError("invalid_request", str(error), param="query") from error
