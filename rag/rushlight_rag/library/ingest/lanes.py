"""Hands queued files to threads. Each lane has a reader process of its own, so none waits for another."""

import logging
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field

from rushlight_rag.encode.embedder import Embedders
from rushlight_rag.errors import RagError
from rushlight_rag.library.ingest.embedding import Embedding
from rushlight_rag.library.ingest.ingestion import Ingestion, may_pass
from rushlight_rag.library.ingest.moving import Moving
from rushlight_rag.library.ingest.outages import Outages
from rushlight_rag.library.ingest.pacing import AbandonedError, Pacer
from rushlight_rag.library.records.entries import Entry, Lane
from rushlight_rag.library.records.stores import StoreRecord
from rushlight_rag.library.records.tables import Records
from rushlight_rag.read import Extractor

logger = logging.getLogger(__name__)


@dataclass
class _LaneState:
    files_at_once: int
    extractor: Extractor
    running: dict[Future[None], Entry] = field(default_factory=dict)
    last_store_id: str = ""


class Lanes:
    """One thread calls `dispatch`, whenever `wake` has been called and once a second."""

    def __init__(
        self,
        records: Records,
        ingestion: Ingestion,
        moving: Moving,
        embedders: Embedders,
        pacer: Pacer,
        new_extractor: Callable[[], Extractor],
        threads: int,
        wake: Callable[[], None],
    ) -> None:
        self._records = records
        self._ingestion = ingestion
        self._moving = moving
        self._embedders = embedders
        self._pacer = pacer
        self._wake = wake
        # Some files are being read or written while the others are embedded.
        widths: dict[Lane, int] = {"quick": 2, "read": threads + 4, "ocr": 1, "refresh": 2}
        self._lanes = {lane: _LaneState(width, new_extractor()) for lane, width in widths.items()}
        self._file_threads = ThreadPoolExecutor(sum(widths.values()) + 1, "ingest")
        self._embedding_threads = ThreadPoolExecutor(threads, "embed")
        self._outages = Outages()
        self._move: tuple[Future[None], str] | None = None

    def dispatch(self) -> None:
        for lane, state in self._lanes.items():
            self._collect(state)
            if lane != "refresh" or not self._lanes["read"].running:
                self._fill(lane, state)
        scans = self._lanes["ocr"]
        if not all(map(self._records.queue.still_wanted, scans.running.values())):
            scans.extractor.close()  # It could go on for an hour with a file that was deleted.
        self._move_a_store()

    def end_readers(self) -> None:
        for state in self._lanes.values():
            state.extractor.close()

    def close(self) -> None:
        """Call this once the pacer is stopping, and `dispatch` is called no more."""
        self.end_readers()
        self._file_threads.shutdown()
        self._embedding_threads.shutdown()
        self.end_readers()

    def _collect(self, state: _LaneState) -> None:
        for future in [future for future in state.running if future.done()]:
            entry = state.running.pop(future)
            try:
                future.result()
            except RagError as error:
                if not (may_pass(error) and self._outages.wait_out(entry.store_id, error)):
                    self._ingestion.fail(entry, "server_error", error.message)
            else:
                self._outages.end(entry.store_id)

    def _fill(self, lane: Lane, state: _LaneState) -> None:
        while len(state.running) < state.files_at_once:
            taken = [entry.position for entry in state.running.values()]
            entry = self._records.queue.next(lane, state.last_store_id, taken, self._outages.paused())
            if entry is None:
                return
            future = self._file_threads.submit(self._ingest, entry, state.extractor)
            future.add_done_callback(lambda _: self._wake())
            state.running[future], state.last_store_id = entry, entry.store_id

    def _ingest(self, entry: Entry, extractor: Extractor) -> None:
        if store := self._records.stores.find(entry.store_id):
            threads = None if entry.lane == "quick" else self._embedding_threads
            embedding = Embedding(self._embedders.get(store.embedder), self._pacer, threads)
            self._ingestion.run(entry, extractor, embedding)

    def _move_a_store(self) -> None:
        if self._move and self._move[0].done():
            (future, store_id), self._move = self._move, None
            try:
                future.result()
            except RagError as error:
                if not self._outages.wait_out(_move_of(store_id), error):
                    logger.error("The store %s keeps its embedder. %s", store_id, error.message)
                    self._moving.call_off(store_id)
                    self._outages.end(_move_of(store_id))
        if self._move is None:
            paused = self._outages.paused()
            for store in self._records.stores.moving():
                if _move_of(store.id) not in paused:
                    self._move = self._file_threads.submit(self._move_once, store), store.id
                    return

    def _move_once(self, store: StoreRecord) -> None:
        embedder = self._embedders.get(store.next_embedder or "")
        with suppress(AbandonedError):
            self._moving.run(store.id, Embedding(embedder, self._pacer, self._embedding_threads))


def _move_of(store_id: str) -> str:
    """A move has outages of its own, which hold up none of its store's files."""
    return f"the move of {store_id}"
