"""The records of files: uploads, notes, and files that lie in a user's folder."""

import os
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from rushlight_rag.errors import RagError
from rushlight_rag.library.records.paging import Page, PageRequest, new_id, read_page
from rushlight_rag.sqlite import Database

_SELECT = """SELECT id, name, purpose, bytes, created_at, expires_at, sha256, absent,
    (SELECT key FROM notes WHERE file = id), found_for,
    path, modified_ns, changed_ns, label, mount FROM files"""

_DAY_SECONDS = 86_400


class Sighting(NamedTuple):
    """A file as a look at its folder shows it. While this stays the same, so does the file."""

    bytes: int
    modified_ns: int
    changed_ns: int | None
    label: str
    mount: str | None

    def matches(self, status: os.stat_result) -> bool:
        return (self.bytes, self.modified_ns) == (status.st_size, status.st_mtime_ns)


@dataclass(frozen=True)
class Original:
    """The user's own file, which is never copied or changed."""

    path: str
    seen: Sighting

    @property
    def url(self) -> str:
        return Path(self.path).as_uri()


@dataclass(frozen=True)
class FileRecord:
    id: str
    name: str
    purpose: str
    bytes: int
    created_at: int
    expires_at: int | None
    sha256: str | None
    absent: bool
    note_key: str | None
    owner_id: str | None
    """The store that a note, a folder's file or an upload that was added by its path belongs to."""
    original: Original | None


class Files:
    def __init__(self, database: Database, clock: Callable[[], float]) -> None:
        self._database = database
        self._clock = clock

    def add_upload(self, file_id: str, name: str, purpose: str, size: int, lifetime: int | None) -> None:
        now = int(self._clock())
        self._database.execute(
            "INSERT INTO files (id, name, purpose, bytes, created_at, expires_at) VALUES (?, ?, ?, ?, ?, ?)",
            *(file_id, name, purpose, size, now, lifetime and now + lifetime),
        )

    def add_owned(self, store_id: str, name: str) -> str:
        """The start of a note or of a folder's file, to be filled in within the same transaction."""
        self._database.execute(
            """INSERT INTO files (id, name, purpose, bytes, created_at, found_for)
               VALUES (?, ?, 'assistants', 0, ?, ?)""",
            *(file_id := new_id("file-"), name, int(self._clock()), store_id),
        )
        return file_id

    def note_sighting(self, file_id: str, path: str, seen: Sighting, sha256: str | None) -> None:
        self._database.execute(
            """UPDATE files SET path = ?, name = ?, sha256 = ?, absent = 0, was_away = 0, missed_at = NULL,
               bytes = ?, modified_ns = ?, changed_ns = ?, label = ?, mount = ? WHERE id = ?""",
            *(os.fsencode(path), seen.label.rpartition("/")[2], sha256, *seen[:4]),
            *(seen.mount and os.fsencode(seen.mount), file_id),
        )

    def distrust_sighting(self, file_id: str) -> None:
        """The next look at its folder then takes the file for changed."""
        self._database.execute("UPDATE files SET sha256 = NULL, changed_ns = NULL WHERE id = ?", file_id)

    def hide(self, file_ids: Collection[str]) -> None:
        with self._database.transaction():
            for file_id in file_ids:
                self._database.execute("UPDATE files SET absent = 1 WHERE id = ?", file_id)

    def note_away(self, file_id: str) -> None:
        self._database.execute(
            """UPDATE files SET absent = 1, was_away = 1, missed_at = NULL
               WHERE id = ? AND (NOT was_away OR missed_at)""",
            file_id,
        )

    def may_yet_return(self, file_id: str) -> bool:
        """A folder that was away may fill slowly, as from a backup, so each file is given a day."""
        now = int(self._clock())
        update = "UPDATE files SET missed_at = ? WHERE id = ? AND was_away AND missed_at IS NULL"
        self._database.execute(update, now, file_id)
        query = "SELECT missed_at > ? FROM files WHERE id = ?"
        return bool(self._database.value(query, now - _DAY_SECONDS, file_id))

    def absent_paths(self, store_id: str) -> list[str]:
        rows = self._database.execute("SELECT path FROM files WHERE found_for = ? AND absent", store_id)
        return [os.fsdecode(path) for (path,) in rows]

    def has_overdue(self, store_id: str) -> bool:
        query = "SELECT 1 FROM files WHERE found_for = ? AND absent AND missed_at <= ?"
        return bool(self._database.value(query, store_id, self._clock() - _DAY_SECONDS))

    def find(self, file_id: str) -> FileRecord | None:
        """An absent one too."""
        return next(iter(self._where("id = ?", file_id)), None)

    def get(self, file_id: str, *, even_absent: bool = False) -> FileRecord:
        if (file := self.find(file_id)) is None:
            raise RagError("not_found", f"There is no file {file_id!r}. GET /v1/files lists them.")
        if file.absent and not even_absent:
            message = f"The file {file_id} is hidden while its folder is away, or is no longer served."
            raise RagError("not_found", message)
        return file

    def page(self, request: PageRequest, purpose: str | None) -> Page[FileRecord]:
        query = f"{_SELECT} WHERE NOT absent AND purpose = coalesce(?, purpose)"
        return read_page(self._database, query, (purpose,), "id", request, _record)

    def owned_by(self, store_id: str) -> list[FileRecord]:
        return self._where("found_for = ?", store_id)

    def in_store(self, store_id: str) -> list[FileRecord]:
        return self._where("id IN (SELECT file FROM entries WHERE store = ?) AND NOT absent", store_id)

    def by_path(self, store_id: str) -> dict[str, FileRecord]:
        return {file.original.path: file for file in self.owned_by(store_id) if file.original}

    def ids(self) -> set[str]:
        return {file_id for (file_id,) in self._database.execute("SELECT id FROM files")}

    def expired_ids(self) -> list[str]:
        rows = self._database.execute("SELECT id FROM files WHERE expires_at <= ?", self._clock())
        return [file_id for (file_id,) in rows]

    def forget(self, file_id: str) -> None:
        """A file that was ingested by name takes its root with it."""
        for row in self._database.execute(
            "DELETE FROM files WHERE id = ? RETURNING found_for, path", file_id
        ):
            delete = "DELETE FROM roots WHERE store = ? AND path = ? AND NOT (served OR watched)"
            self._database.execute(delete, *row)

    def _where(self, condition: str, *values: object) -> list[FileRecord]:
        return [_record(*row) for row in self._database.execute(f"{_SELECT} WHERE {condition}", *values)]


def _record(*row: Any) -> FileRecord:
    *fields, path, modified_ns, changed_ns, label, mount = row
    seen = Sighting(row[3], modified_ns, changed_ns, label, mount and os.fsdecode(mount))
    fields.append(path and Original(os.fsdecode(path), seen))
    return FileRecord(*fields)
