"""The records of file batches."""

from collections.abc import Callable
from dataclasses import dataclass

from rushlight_rag.errors import RagError
from rushlight_rag.library.records.entries import Entries, Status
from rushlight_rag.library.records.paging import new_id
from rushlight_rag.sqlite import Database


@dataclass(frozen=True)
class Batch:
    id: str
    store_id: str
    created_at: int
    status: Status
    counts: dict[Status, int]


class Batches:
    def __init__(self, database: Database, entries: Entries, clock: Callable[[], float]) -> None:
        self._database = database
        self._entries = entries
        self._clock = clock

    def create(self, store_id: str) -> str:
        batch_id = new_id("vsfb_")
        self._database.execute(
            "INSERT INTO batches VALUES (?, ?, ?, 0)", batch_id, store_id, int(self._clock())
        )
        return batch_id

    def get(self, store_id: str, batch_id: str) -> Batch:
        query = "SELECT created_at, cancelled FROM batches WHERE id = ? AND store = ?"
        for created_at, cancelled in self._database.execute(query, batch_id, store_id):
            counts = self._entries.counts("batch", batch_id)
            return Batch(
                batch_id, store_id, created_at, "cancelled" if cancelled else _status(counts), counts
            )
        raise RagError("not_found", f"The vector store {store_id} has no file batch {batch_id!r}.")

    def cancel(self, store_id: str, batch_id: str) -> Batch:
        """Files that are done stay searchable."""
        with self._database.transaction():
            if self.get(store_id, batch_id).status == "in_progress":
                self._entries.cancel_batch(batch_id)
                self._database.execute("UPDATE batches SET cancelled = 1 WHERE id = ?", batch_id)
            return self.get(store_id, batch_id)


def _status(counts: dict[Status, int]) -> Status:
    if counts["in_progress"]:
        return "in_progress"
    return "failed" if counts["failed"] and not counts["completed"] else "completed"
