"""The records of which file is in which store, and how far its indexing has come. They are the queue too."""

import json
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from rushlight.errors import RushlightError
from rushlight.state.paging import Page, PageRequest, read_page
from rushlight_rag.sqlite import Database

Status = Literal["in_progress", "completed", "failed", "cancelled"]
Attributes = Mapping[str, str | float | bool]

_SELECT = """SELECT position, revision, store, file, status, created_at, usage_bytes,
    error_code, error_message, attributes, chunk_tokens, overlap_tokens FROM entries"""
# Whatever was searchable is hidden by the same commit, and erased from the index afterwards.
_RESET = """revision = revision + 1, unsettled = unsettled OR status = 'completed',
    usage_bytes = 0, error_code = NULL, error_message = NULL"""


@dataclass(frozen=True)
class Options:
    """`chunk_tokens` of None is the embedder's window."""

    attributes: Attributes = field(default_factory=dict)
    chunk_tokens: int | None = None
    overlap_tokens: int = 0


@dataclass(frozen=True)
class Entry:
    position: int
    revision: int
    store_id: str
    file_id: str
    status: Status
    created_at: int
    usage_bytes: int
    error_code: str | None
    error_message: str | None
    options: Options


class Entries:
    def __init__(self, database: Database, clock: Callable[[], float]) -> None:
        self._database = database
        self._clock = clock

    def add(self, store_id: str, file_id: str, options: Options, batch_id: str | None = None) -> None:
        """Queues a file, unless the store already has it in just this way. Call it in a transaction."""
        present = self.find(store_id, file_id)
        attributes = json.dumps(dict(options.attributes))
        if (
            present
            and present.status in ("completed", "in_progress")
            and present.options == options
            and json.dumps(present.options.attributes) == attributes  # In Python, True equals 1.
        ):
            update = "UPDATE entries SET batch = coalesce(?, batch) WHERE position = ?"
            self._database.execute(update, batch_id, present.position)
            return
        self._database.execute(
            f"""INSERT INTO entries
                (store, file, batch, created_at, attributes, chunk_tokens, overlap_tokens, status)
                VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, 'in_progress')
                ON CONFLICT DO UPDATE SET {_RESET}, status = 'in_progress', batch = ?3, created_at = ?4,
                attributes = ?5, chunk_tokens = ?6, overlap_tokens = ?7,
                position = (SELECT max(position) + 1 FROM entries)""",
            *(store_id, file_id, batch_id, int(self._clock())),
            *(attributes, options.chunk_tokens, options.overlap_tokens),
        )

    def requeue_file(self, file_id: str) -> None:
        self._move("in_progress", "file = ?", file_id)

    def requeue_store(self, store_id: str) -> None:
        self._move("in_progress", "store = ? AND status = 'completed'", store_id)

    def cancel_batch(self, batch_id: str) -> None:
        self._move("cancelled", "batch = ? AND status = 'in_progress'", batch_id)

    def remove(self, store_id: str, file_id: str) -> None:
        self._move("removed", "store = ? AND file = ?", store_id, file_id)

    def remove_file(self, file_id: str) -> set[str]:
        """Returns the stores that held it."""
        return self._move("removed", "file = ?", file_id)

    def remove_store(self, store_id: str) -> None:
        self._move("removed", "store = ?", store_id)

    def forget_removed(self) -> None:
        self._database.execute("DELETE FROM entries WHERE status = 'removed' AND NOT unsettled")

    def find(self, store_id: str, file_id: str) -> Entry | None:
        return next(
            iter(self._where("store = ? AND file = ? AND status != 'removed'", store_id, file_id)), None
        )

    def get(self, store_id: str, file_id: str) -> Entry:
        if entry := self.find(store_id, file_id):
            return entry
        raise RushlightError(
            "not_found", f"The vector store {store_id} has no file {file_id!r}. Add it first."
        )

    def of_store(self, store_id: str) -> list[Entry]:
        return self._where("store = ? AND status != 'removed'", store_id)

    def is_searchable_anywhere(self, file_id: str) -> bool:
        return bool(self._where("file = ? AND +status = 'completed'", file_id))

    def page(
        self, store_id: str, request: PageRequest, status: Status | None, batch_id: str | None = None
    ) -> Page[Entry]:
        after, before = (self._position(store_id, cursor) for cursor in (request.after, request.before))
        query = f"""{_SELECT} WHERE store = ?1 AND status != 'removed'
            AND (?2 IS NULL OR status = ?2) AND (?3 IS NULL OR batch = ?3)"""
        request = replace(request, after=after, before=before)
        return read_page(self._database, query, (store_id, status, batch_id), "position", request, _entry)

    def counts(self, column: Literal["store", "batch"], owner_id: str) -> dict[Status, int]:
        query = f"SELECT status, count(*) FROM entries WHERE {column} = ? AND status != 'removed' GROUP BY 1"
        zeros: dict[Status, int] = {"in_progress": 0, "completed": 0, "failed": 0, "cancelled": 0}
        return zeros | dict(self._database.execute(query, owner_id))

    def count_pending(self, store_id: str) -> int:
        query = "SELECT count(*) FROM entries WHERE status = 'in_progress' AND store = ?"
        return int(self._database.value(query, store_id))

    def count_pending_found(self, store_id: str) -> int:
        """Leaves out uploads."""
        query = """SELECT count(*) FROM entries CROSS JOIN files ON files.id = file
            WHERE status = 'in_progress' AND store = ?1 AND found_for = ?1"""
        return int(self._database.value(query, store_id))

    def usage_bytes(self, store_id: str) -> int:
        return int(self._database.value("SELECT total(usage_bytes) FROM entries WHERE store = ?", store_id))

    def set_attributes(self, entry: Entry, attributes: Attributes) -> None:
        update = "UPDATE entries SET attributes = ? WHERE store = ? AND file = ?"
        self._database.execute(update, json.dumps(dict(attributes)), entry.store_id, entry.file_id)

    def next_pending(self, after_store_id: str, taken: Collection[int]) -> Entry | None:
        """Stores take turns, so that one large folder does not hold up every other upload."""
        condition = """status = 'in_progress' AND store > ?
            AND position NOT IN (SELECT value FROM json_each(?)) ORDER BY store, position LIMIT 1"""
        positions = json.dumps(list(taken))
        found = self._where(condition, after_store_id, positions) or self._where(condition, "", positions)
        return found[0] if found else None

    def still_wanted(self, entry: Entry) -> Entry | None:
        """The entry as it is now, unless it was removed, cancelled or queued afresh."""
        now = self.find(entry.store_id, entry.file_id)
        return now if now and now.revision == entry.revision else None

    def unsettle(self, entry: Entry) -> Entry | None:
        """As `still_wanted`, in the same commit, so that a removal can never miss text that is on its way."""
        with self._database.transaction():
            self._update(entry, "unsettled = 1")
            return self.still_wanted(entry)

    def complete(self, entry: Entry, usage_bytes: int) -> None:
        """The one commit that makes a file searchable."""
        self._update(entry, "status = 'completed', unsettled = 0, usage_bytes = ?", usage_bytes)

    def fail(self, entry: Entry, code: str, message: str) -> None:
        self._update(entry, "status = 'failed', error_code = ?, error_message = ?", code, message)

    def unsettled(self, store_id: str) -> list[str]:
        rows = self._database.execute("SELECT file FROM entries WHERE store = ? AND unsettled", store_id)
        return [file_id for (file_id,) in rows]

    def awaits_erasure(self, store_id: str) -> bool:
        query = "SELECT 1 FROM entries WHERE store = ? AND unsettled AND +status != 'in_progress' LIMIT 1"
        return bool(self._database.value(query, store_id))

    def settle(self, store_id: str, file_ids: Collection[str]) -> None:
        self._database.execute(
            "UPDATE entries SET unsettled = 0 WHERE +store = ? AND file IN (SELECT value FROM json_each(?))",
            *(store_id, json.dumps(list(file_ids))),
        )

    def _update(self, entry: Entry, changes: str, *values: object) -> None:
        """Not by position: a new entry may take that of one whose store was deleted."""
        condition = "file = ? AND store = ? AND revision = ? AND +status = 'in_progress'"
        update = f"UPDATE entries SET {changes} WHERE {condition}"
        self._database.execute(update, *values, entry.file_id, entry.store_id, entry.revision)

    def _move(self, status: Status | Literal["removed"], condition: str, *values: str) -> set[str]:
        wipe = ", attributes = '{}'" if status == "removed" else ""
        update = f"UPDATE entries SET {_RESET}, status = ?{wipe} WHERE status != 'removed' AND {condition}"
        return {
            store_id for (store_id,) in self._database.execute(f"{update} RETURNING store", status, *values)
        }

    def _position(self, store_id: str, cursor: str | int | None) -> int | None:
        if cursor is None:
            return None
        query = "SELECT position FROM entries WHERE store = ? AND file = ?"
        if (position := self._database.value(query, store_id, cursor)) is None:
            message = f"The cursor {cursor!r} is no file of this vector store. List from the start."
            raise RushlightError("invalid_request", message)
        return int(position)

    def _where(self, condition: str, *values: object) -> list[Entry]:
        return [_entry(*row) for row in self._database.execute(f"{_SELECT} WHERE {condition}", *values)]


def _entry(*row: Any) -> Entry:
    *fields, attributes, chunk_tokens, overlap_tokens = row
    fields.append(Options(json.loads(attributes), chunk_tokens, overlap_tokens))
    return Entry(*fields)
