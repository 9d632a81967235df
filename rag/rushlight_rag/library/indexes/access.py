"""Lends out a store's index, and has one that is lost or damaged built again."""

import logging
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rushlight_rag.encode.embedder import EmbedderSpec
from rushlight_rag.errors import DamagedStoreError, IncompatibleStoreError, StoreError
from rushlight_rag.index.protocol import Index
from rushlight_rag.library.disk import Reserve
from rushlight_rag.library.indexes.kinds import IndexKinds, Place
from rushlight_rag.library.indexes.pool import IndexPool, Lease
from rushlight_rag.library.locks import StoreLocks
from rushlight_rag.library.records.deletions import RetiredIndex
from rushlight_rag.library.records.stores import StoreRecord
from rushlight_rag.library.records.tables import Records

logger = logging.getLogger(__name__)


class ReplacedIndexError(IncompatibleStoreError):
    def __init__(self) -> None:
        super().__init__("The store has just been deleted, or moved to another embedder.")


class Indexes:
    """Whoever holds an index must not wait for a store's lock: dropping the index would wait in turn."""

    def __init__(
        self,
        records: Records,
        kinds: IndexKinds,
        locks: StoreLocks,
        reserve: Reserve,
        wake: Callable[[], None],
    ) -> None:
        self._records = records
        self._kinds = kinds
        self._locks = locks
        self._reserve = reserve
        self._wake = wake
        self._pool = IndexPool()

    @contextmanager
    def locked(self, store_id: str) -> Iterator[StoreRecord | None]:
        """One writer to a store. It gets the record as it is once the lock is held."""
        with self._locks.holding(store_id):
            yield self._records.stores.find(store_id)
        if self._records.stores.find(store_id) is None:
            self._locks.discard(store_id)

    @contextmanager
    def open(self, store: StoreRecord, embedder: EmbedderSpec | None = None) -> Iterator[Index]:
        """With no `embedder`, as it was built: erasing works after the model was removed."""
        embedder = embedder or store.spec
        place = _place(store)
        try:
            with self._pool.using(self._lease(store, place, embedder)) as index:
                yield index
        except DamagedStoreError as error:
            with self.locked(store.id) as now:
                if now and (_place(now), now.rebuilt_at) == (place, store.rebuilt_at):
                    self._start_afresh(now)
            raise StoreError(f"The store's index was damaged. {_REMEDY}") from error
        except StoreError:
            if place.kind != "sqlite":  # Its next use finds out whether the collection is still there.
                self._pool.drop(place)
            raise

    @contextmanager
    def open_next(self, store: StoreRecord) -> Iterator[Index]:
        """The index that a move is filling. Call it with the store locked."""
        place = Place(store.index_kind, store.next_index_name)
        if (lease := self._pool.take(place)) is None:
            if not self._kinds.exists(place):
                self._records.queue.forget_moves(store.id)
            lease = self._pool.add(place, self._kinds.open(place, store.next_spec))
        with self._pool.using(lease) as index:
            yield index

    def check(self, store: StoreRecord) -> StoreRecord:
        """Notices a store's file that has gone, at the cost of one `stat`."""
        if store.index_kind == "sqlite" and store.dimensions and not self._kinds.exists(_place(store)):
            with self.locked(store.id) as now:
                if now and now.dimensions and not self._kinds.exists(_place(now)):
                    self._start_afresh(now)
            return self._records.stores.find(store.id) or store
        return store

    def destroy(self, retired: RetiredIndex) -> None:
        with self.locked(retired.store_id):
            if retired in self._records.deletions.indexes():  # Its name may be in use again by now.
                self._pool.drop(place := Place(retired.kind, retired.name))
                self._kinds.destroy(place)
                self._records.deletions.finish_index(retired)

    def close(self) -> None:
        self._pool.close()
        self._kinds.close()

    def _lease(self, store: StoreRecord, place: Place, embedder: EmbedderSpec) -> Lease:
        if store.dimensions and embedder != store.spec:
            raise IncompatibleStoreError(
                f"{store.embedder} has changed since the store was built with it. To embed the store anew: "
                f"rushlight ingest --store {store.id} --embedder {shlex.quote(embedder.name)}"
            )
        self.check(store)
        if lease := self._pool.take(place):
            return lease
        self._reserve.give_up_if_full()
        with self.locked(store.id) as now:
            if lease := self._pool.take(place):
                return lease
            if now is None or now.state != "live" or _place(now) != place:
                raise ReplacedIndexError
            if place.kind != "attached" and not now.dimensions:
                self._records.stores.note_embedder(
                    now.id, embedder.name, embedder.dimensions, embedder.digest
                )
            elif place.kind == "qdrant" and not self._kinds.exists(place):
                self._start_afresh(now)
            return self._pool.add(place, self._kinds.open(place, embedder))

    def _start_afresh(self, store: StoreRecord) -> None:
        self._reserve.give_up_if_full()
        with self._records.transaction():
            if self._records.entries.requeue_store(store.id):
                self._records.stores.note_rebuilding(store.id)
                logger.warning("The index of the store %s is lost or damaged. %s", store.id, _REMEDY)
        self._pool.drop(_place(store))
        self._kinds.destroy(_place(store))
        self._wake()


_REMEDY = "It is being built again from its files."


def _place(store: StoreRecord) -> Place:
    return Place(store.index_kind, store.name if store.index_kind == "attached" else store.index_name)
