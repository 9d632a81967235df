"""Builds a library's parts and joins them."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

from rushlight_rag.encode.embedder import Embedders
from rushlight_rag.library.config import LibraryConfig
from rushlight_rag.library.contents import Contents
from rushlight_rag.library.disk import Reserve
from rushlight_rag.library.indexes.access import Indexes
from rushlight_rag.library.indexes.kinds import IndexKinds
from rushlight_rag.library.indexes.writer import IndexWriter
from rushlight_rag.library.ingest.indexer import Indexer
from rushlight_rag.library.ingest.ingestion import Ingestion
from rushlight_rag.library.ingest.lanes import Lanes
from rushlight_rag.library.ingest.moving import Moving
from rushlight_rag.library.ingest.pacing import Pacer
from rushlight_rag.library.ingest.reading import FileReader
from rushlight_rag.library.locks import StoreLocks
from rushlight_rag.library.notices import Notices
from rushlight_rag.library.records.tables import Records
from rushlight_rag.library.removal import EraseQuotes, Removal
from rushlight_rag.library.roots.folders import Folders
from rushlight_rag.library.roots.sync import Syncing
from rushlight_rag.library.roots.watch import Watcher
from rushlight_rag.library.search import Search
from rushlight_rag.library.uploads import Uploads
from rushlight_rag.read import Extractor


@dataclass(frozen=True)
class Host:
    """What a library needs from the program around it."""

    embedders: Embedders
    new_extractor: Callable[[], Extractor]
    link_to: Callable[[str, str | None], str]
    """Where a file id can be fetched, given the URL at which the caller reached the program."""
    erase_quotes: EraseQuotes
    busy: Callable[[], bool]
    clock: Callable[[], float]


class Parts:
    def __init__(self, config: LibraryConfig, host: Host) -> None:
        home, folder = config.home, config.home / "stores"
        self.config, self.host = config, host
        self._stopping, woken = threading.Event(), threading.Event()
        self.wake = wake = woken.set
        self.reserve = reserve = Reserve(home)
        reserve.give_up_if_full()
        self.records = records = Records(home / "library.db", host.clock)
        self.uploads = uploads = Uploads(home / "files", records.files)
        kinds = IndexKinds(config.qdrant, folder)
        self.indexes = indexes = Indexes(records, kinds, StoreLocks(folder, ".lock"), reserve, wake)
        self.writer = writer = IndexWriter(records, indexes)
        self.removal = removal = Removal(records, uploads, indexes, writer, reserve, host.erase_quotes)
        self.search = Search(records, indexes, host.embedders)
        self._extractor = host.new_extractor()
        self.contents = Contents(records, uploads, writer, self._extractor)

        self.notices = notices = Notices(records, host.embedders)
        pacer = Pacer(host.busy, self._stopping)
        ingestion = Ingestion(
            records, FileReader(records, uploads, pacer, config.max_file_bytes), writer, reserve, notices
        )
        self.moving = moving = Moving(records, indexes, writer)
        threads = config.embedding_threads
        lanes = Lanes(records, ingestion, moving, host.embedders, pacer, host.new_extractor, threads, wake)
        self.indexer = Indexer(records, lanes, removal, home / "indexer.lock", woken, self._stopping)

        own_folders = [home, *([config.qdrant.path] if config.qdrant and config.qdrant.path else [])]
        syncing = Syncing(records, removal, pacer, config.max_file_bytes)
        self.folder_locks = StoreLocks(folder, ".roots.lock")
        self.folders = Folders(syncing, self.folder_locks, reserve, own_folders, wake)
        self.watcher = Watcher(records.roots, self.folders, config.rescan_seconds, self._stopping)

    def close(self) -> None:
        self._stopping.set()
        self.indexer.close()
        self.watcher.join()
        self._extractor.close()
        self.indexes.close()
        self.records.close()
