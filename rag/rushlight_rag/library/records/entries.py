"""The records of which file is in which store, as a user sees and changes them."""

import json
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from rushlight_rag.errors import RagError
from rushlight_rag.index.filters import Attributes
from rushlight_rag.library.records.paging import Page, PageRequest, read_page
from rushlight_rag.read import Gap
from rushlight_rag.sqlite import Database

Status = Literal["in_progress", "completed", "failed", "cancelled"]
Lane = Literal["quick", "read", "ocr", "refresh"]
"""Notes and small edits; any other file; scanned pages; and files to read again, whose status stays."""

_SELECT = """SELECT position, revision, store, file, status, created_at, usage_bytes, error_code,
    error_message, lane, searchable, source, reader, (SELECT label FROM files WHERE id = file),
    (SELECT key FROM notes WHERE notes.file = entries.file),
    gaps, attributes, chunk_tokens, overlap_tokens FROM entries"""
_SHOWN = "status != 'removed' AND NOT absent"
# What was searchable stays so, until its next version replaces it in one step.
_REQUEUE = "revision = revision + 1, status = 'in_progress', error_code = NULL, error_message = NULL"
# What was searchable is hidden by the same commit, and erased from the index afterwards.
WITHDRAW = """revision = revision + 1, unsettled = unsettled OR searchable, searchable = 0, lane = NULL,
    source = NULL, usage_bytes = 0, gaps = '[]', error_code = NULL, error_message = NULL"""


@dataclass(frozen=True)
class Options:
    """`chunk_tokens` of None is what suits the embedder."""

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
    lane: Lane | None
    searchable: bool
    source: str | None
    reader: str | None
    path: str | None
    """Below its root, for a file in a folder; as it was given, for an upload that was added by its path."""
    note_key: str | None
    gaps: tuple[Gap, ...]
    options: Options


class Entries:
    def __init__(self, database: Database, clock: Callable[[], float]) -> None:
        self._database = database
        self._clock = clock

    def add(
        self, store_id: str, file_id: str, options: Options, batch_id: str | None = None, lane: Lane = "read"
    ) -> None:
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
                (store, file, batch, created_at, attributes, chunk_tokens, overlap_tokens, lane, status)
                VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, 'in_progress')
                ON CONFLICT DO UPDATE SET {_REQUEUE}, batch = ?3, created_at = ?4, attributes = ?5,
                chunk_tokens = ?6, overlap_tokens = ?7, lane = ?8,
                position = (SELECT max(position) + 1 FROM entries)""",
            *(store_id, file_id, batch_id, int(self._clock())),
            *(attributes, options.chunk_tokens, options.overlap_tokens, lane),
        )

    def requeue_file(self, file_id: str, lane: Lane) -> None:
        """In every store that holds it."""
        update = f"UPDATE entries SET {_REQUEUE}, lane = ? WHERE file = ? AND +status != 'removed'"
        self._database.execute(update, lane, file_id)

    def refresh_file(self, file_id: str) -> None:
        """For a change that leaves its text as it is."""
        self._database.execute(
            """UPDATE entries SET revision = revision + 1, lane = coalesce(lane, 'refresh')
               WHERE file = ? AND +status IN ('in_progress', 'completed')""",
            file_id,
        )

    def requeue_store(self, store_id: str) -> bool:
        """For a store whose index is lost. Whether that held anything."""
        update = f"""UPDATE entries SET {_REQUEUE}, lane = 'read', searchable = 0, source = NULL
            WHERE store = ? AND searchable RETURNING 1"""
        return bool(self._database.execute(update, store_id))

    def cancel_batch(self, batch_id: str) -> None:
        update = (
            f"UPDATE entries SET {WITHDRAW}, status = 'cancelled' WHERE batch = ? AND status = 'in_progress'"
        )
        self._database.execute(update, batch_id)

    def remove(self, file_id: str, store_id: str | None = None) -> None:
        """From one store, or from all."""
        self._database.execute(
            f"""UPDATE entries SET {WITHDRAW}, status = 'removed', attributes = '{{}}'
                WHERE file = ? AND store = coalesce(?, store) AND +status != 'removed' """,
            *(file_id, store_id),
        )

    def forget_store(self, store_id: str) -> None:
        self._database.execute("DELETE FROM entries WHERE store = ?", store_id)

    def forget_removed(self) -> None:
        self._database.execute("DELETE FROM entries WHERE status = 'removed' AND NOT unsettled")

    def set_attributes(self, entry: Entry, attributes: Attributes) -> None:
        update = "UPDATE entries SET attributes = ? WHERE store = ? AND file = ? AND +status != 'removed'"
        self._database.execute(update, json.dumps(dict(attributes)), entry.store_id, entry.file_id)

    def find(self, store_id: str, file_id: str) -> Entry | None:
        """That of an absent file too."""
        return self.first("store = ? AND file = ? AND +status != 'removed'", store_id, file_id)

    def get(self, store_id: str, file_id: str) -> Entry:
        if entry := self.first(f"store = ? AND file = ? AND +{_SHOWN}", store_id, file_id):
            return entry
        raise RagError("not_found", f"The vector store {store_id} has no file {file_id!r}. Add it first.")

    def first(self, condition: str, *values: object) -> Entry | None:
        rows = self._database.execute(f"{_SELECT} WHERE {condition} LIMIT 1", *values)
        return _entry(*rows[0]) if rows else None

    def of_store(self, store_id: str) -> list[Entry]:
        rows = self._database.execute(f"{_SELECT} WHERE store = ? AND status != 'removed'", store_id)
        return [_entry(*row) for row in rows]

    def failed(self, store_id: str) -> list[Entry]:
        rows = self._database.execute(
            f"{_SELECT} WHERE status = 'failed' AND store = ? AND NOT absent", store_id
        )
        return [_entry(*row) for row in rows]

    def page(
        self, store_id: str, request: PageRequest, status: Status | None, batch_id: str | None = None
    ) -> Page[Entry]:
        after, before = (self._position(store_id, cursor) for cursor in (request.after, request.before))
        query = f"""{_SELECT} WHERE store = ?1 AND {_SHOWN}
            AND (?2 IS NULL OR status = ?2) AND (?3 IS NULL OR batch = ?3)"""
        request = replace(request, after=after, before=before)
        return read_page(self._database, query, (store_id, status, batch_id), "position", request, _entry)

    def counts(self, column: Literal["store", "batch"], owner_id: str) -> dict[Status, int]:
        query = f"SELECT status, count(*) FROM entries WHERE {column} = ? AND {_SHOWN} GROUP BY 1"
        zeros: dict[Status, int] = {"in_progress": 0, "completed": 0, "failed": 0, "cancelled": 0}
        return zeros | dict(self._database.execute(query, owner_id))

    def totals(self, store_id: str) -> list[int]:
        """The bytes in use, the files that are absent, and those that were read in part."""
        query = """SELECT total(usage_bytes), total(absent), total(gaps != '[]' AND NOT absent)
            FROM entries WHERE store = ? AND status != 'removed' """
        return list(map(int, self._database.execute(query, store_id)[0]))

    def count_by_language(self, store_id: str) -> dict[str | None, int]:
        query = "SELECT language, count(*) FROM entries WHERE store = ? AND searchable GROUP BY 1"
        return dict(self._database.execute(query, store_id))

    def hidden(self, store_id: str) -> list[str]:
        """The files whose text the index may hold, and must not give."""
        query = "SELECT file FROM entries INDEXED BY entries_hidden WHERE store = ? AND (unsettled OR absent)"
        return [file_id for (file_id,) in self._database.execute(query, store_id)]

    def findable(self, file_ids: Collection[str], store_id: str | None = None) -> set[str]:
        rows = self._database.execute(
            """SELECT file FROM entries WHERE file IN (SELECT value FROM json_each(?))
               AND store = coalesce(?, store) AND searchable AND NOT absent""",
            *(json.dumps(list(file_ids)), store_id),
        )
        return {file_id for (file_id,) in rows}

    def _position(self, store_id: str, cursor: str | int | None) -> int | None:
        if cursor is None:
            return None
        query = "SELECT position FROM entries WHERE store = ? AND file = ?"
        if (position := self._database.value(query, store_id, cursor)) is None:
            message = f"The cursor {cursor!r} is no file of this vector store. List from the start."
            raise RagError("invalid_request", message)
        return int(position)


def _entry(*row: Any) -> Entry:
    *fields, gaps, attributes, chunk_tokens, overlap_tokens = row
    fields.append(tuple(Gap(*gap) for gap in json.loads(gaps)))
    fields.append(Options(json.loads(attributes), chunk_tokens, overlap_tokens))
    return Entry(*fields)
