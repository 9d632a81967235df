"""A store's files by their paths, and the records of those that were set aside and can be brought back."""

import json
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from rushlight_rag.library.records.entries import Entry, Options
from rushlight_rag.read import Gap
from rushlight_rag.sqlite import Database

State = Literal["ready", "partial", "indexing", "failed", "removed"]
Origin = Literal["folder", "upload", "note"]

SET_ASIDE_SECONDS = 86_400

_FILE = """files.id, coalesce(label, name), bytes, coalesce(modified_ns / 1000000000, files.created_at),
    CASE WHEN path NOT NULL THEN 'folder' WHEN files.id IN (SELECT file FROM notes) THEN 'note'
        ELSE 'upload' END, sha256"""
_PRESENT = f"""SELECT {_FILE}, entries.created_at,
    CASE status WHEN 'completed' THEN iif(gaps = '[]', 'ready', 'partial')
        WHEN 'in_progress' THEN 'indexing' ELSE 'failed' END,
    iif(status = 'cancelled', 'Its indexing was cancelled. Add it again.', error_message), gaps
    FROM entries JOIN files ON files.id = file
    WHERE store = ?1 AND status != 'removed' AND NOT entries.absent"""
_SET_ASIDE = f"""SELECT {_FILE}, removed_at, 'removed', NULL, '[]'
    FROM set_aside JOIN files ON files.id = file WHERE store = ?1 AND NOT absent"""


class ListedFile(NamedTuple):
    id: str
    path: str
    bytes: int
    modified_at: int
    origin: Origin
    sha256: str | None
    listed_at: int
    """When it was added, or removed."""
    state: State
    problem: str | None
    gaps: tuple[Gap, ...]


class DocumentRecords:
    def __init__(self, database: Database, clock: Callable[[], float]) -> None:
        self._database = database
        self._clock = clock

    def of_store(self, store_id: str) -> list[ListedFile]:
        return self._listed(f"{_PRESENT} UNION ALL {_SET_ASIDE}", store_id)

    def at(self, store_id: str, path: str) -> list[ListedFile]:
        named = "file IN (SELECT id FROM files WHERE coalesce(label, name) = ?2)"
        return self._listed(f"{_PRESENT.replace('store = ?1', '+store = ?1')} AND {named}", store_id, path)

    def adopt(self, store_id: str, file_id: str, path: str, sha256: str, modified_at: int | None) -> None:
        """Makes an upload the store's own, so that it goes with the store."""
        self._database.execute(
            """UPDATE files SET found_for = ?, label = ?, sha256 = ?, modified_ns = ? * 1000000000,
               expires_at = NULL WHERE id = ?""",
            *(store_id, path, sha256, modified_at, file_id),
        )

    def set_aside(self, entry: Entry) -> None:
        options = entry.options
        self._database.execute(
            "REPLACE INTO set_aside VALUES (?, ?, ?, ?, ?, ?)",
            *(entry.store_id, entry.file_id, int(self._clock()), json.dumps(dict(options.attributes))),
            *(options.chunk_tokens, options.overlap_tokens),
        )

    def former_options(self, store_id: str, file_id: str) -> Options | None:
        query = "SELECT attributes, chunk_tokens, overlap_tokens FROM set_aside WHERE store = ? AND file = ?"
        rows = self._database.execute(query, store_id, file_id)
        return Options(json.loads(rows[0][0]), *rows[0][1:]) if rows else None

    def is_in_a_store(self, file_id: str) -> bool:
        query = "SELECT 1 FROM entries WHERE file = ? AND +status != 'removed'"
        return bool(self._database.value(query, file_id))

    def overdue(self) -> list[tuple[str, str]]:
        """Each store and file. One that lies in a user's folder can be brought back at any time."""
        query = """SELECT store, file FROM set_aside JOIN files ON id = file
            WHERE removed_at <= ? AND path IS NULL"""
        return self._database.execute(query, self._clock() - SET_ASIDE_SECONDS)

    def forget(self, store_id: str, file_id: str) -> None:
        self._database.execute("DELETE FROM set_aside WHERE store = ? AND file = ?", store_id, file_id)

    def _listed(self, query: str, *values: Any) -> list[ListedFile]:
        return [
            ListedFile._make((*row[:-1], _gaps(row[-1]))) for row in self._database.execute(query, *values)
        ]


def _gaps(saved: str) -> tuple[Gap, ...]:
    return () if saved == "[]" else tuple(Gap(*gap) for gap in json.loads(saved))
