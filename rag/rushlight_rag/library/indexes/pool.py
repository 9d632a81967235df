"""Keeps the few indexes that were used last open. Each costs several descriptors, and stores may be many."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from rushlight_rag.index.protocol import Index
from rushlight_rag.library.indexes.kinds import Place

_MOST_KEPT = 8


@dataclass
class Lease:
    place: Place
    index: Index
    users: int = 1


class IndexPool:
    def __init__(self) -> None:
        self._leases: dict[Place, Lease] = {}  # The one used last is last.
        self._changed = threading.Condition()

    def take(self, place: Place) -> Lease | None:
        with self._changed:
            if lease := self._leases.pop(place, None):
                self._leases[place] = lease
                lease.users += 1
            return lease

    def add(self, place: Place, index: Index) -> Lease:
        """The caller has taken it."""
        with self._changed:
            lease = self._leases[place] = Lease(place, index)
            return lease

    @contextmanager
    def using(self, lease: Lease) -> Iterator[Index]:
        try:
            yield lease.index
        finally:
            with self._changed:
                lease.users -= 1
                self._changed.notify_all()
                idle = [each for each in self._leases.values() if not each.users]
                for each in idle[: max(len(self._leases) - _MOST_KEPT, 0)]:
                    self._leases.pop(each.place).index.close()

    def drop(self, place: Place) -> None:
        """Closes an index once its present users are done. The caller must not be one of them."""
        with self._changed:
            if lease := self._leases.pop(place, None):
                self._changed.wait_for(lambda: not lease.users)
                lease.index.close()

    def close(self) -> None:
        for place in list(self._leases):
            self.drop(place)
