"""The records of files, and the bytes of those that were uploaded."""

import errno
import os
import shutil
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from rushlight.errors import RushlightError
from rushlight.state.paging import Page, PageRequest, new_id, read_page
from rushlight_rag.sqlite import Database

_SELECT = "SELECT id, name, purpose, bytes, created_at, expires_at, path, modified_ns, sha256 FROM files"
_ABANDONED_AFTER_SECONDS = 600


@dataclass(frozen=True)
class Fingerprint:
    """What tells whether a file in a folder has changed."""

    bytes: int
    modified_ns: int
    sha256: str | None


@dataclass(frozen=True)
class FileRecord:
    id: str
    name: str
    purpose: str
    bytes: int
    created_at: int
    expires_at: int | None
    path: Path
    fingerprint: Fingerprint | None
    """None for an upload. Otherwise `path` is the user's own file, which is never copied or changed."""


@contextmanager
def disk_errors(place: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            message = f"The disk that holds {place} is full. Free some space."
            raise RushlightError("insufficient_disk", message) from error
        message = f"Writing to {place} failed: {error.strerror}. Check its permissions."
        raise RushlightError("engine_failed", message) from error


class Files:
    def __init__(self, database: Database, folder: Path, clock: Callable[[], float]) -> None:
        self._database = database
        self._folder = folder
        self._clock = clock

    def upload(self, name: str, purpose: str, content: BinaryIO, expires_seconds: int | None) -> FileRecord:
        """The bytes are on disk before the record is, so every record has its bytes."""
        file_id, now = new_id("file-"), int(self._clock())
        partial = self._folder / f"{file_id}.part"
        try:
            with disk_errors(str(self._folder)):
                self._folder.mkdir(mode=0o700, exist_ok=True)
                with partial.open("xb") as copy:
                    shutil.copyfileobj(content, copy)
                    copy.flush()
                    os.fsync(copy.fileno())
                    size = copy.tell()
                with self._database.transaction():
                    partial.rename(self._folder / file_id)
                    self._database.execute(
                        "INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, NULL, NULL, NULL, NULL)",
                        *(file_id, name, purpose, size, now, expires_seconds and now + expires_seconds),
                    )
        except BaseException:
            self.delete_bytes([partial.name, file_id])
            raise
        return self.get(file_id)

    def note_found(self, store_id: str, path: Path, fingerprint: Fingerprint) -> str:
        """Records a file in a folder, or its new fingerprint, and returns its lasting id."""
        file_id: str = self._database.value(
            """INSERT INTO files VALUES (?, ?, 'assistants', ?, ?, NULL, ?, ?, ?, ?)
               ON CONFLICT (found_for, path) WHERE found_for IS NOT NULL DO UPDATE
               SET bytes = excluded.bytes, modified_ns = excluded.modified_ns, sha256 = excluded.sha256
               RETURNING id""",
            *(new_id("file-"), path.name.encode(errors="replace").decode(), fingerprint.bytes),
            *(int(self._clock()), store_id, os.fsencode(path), fingerprint.modified_ns, fingerprint.sha256),
        )
        return file_id

    def get(self, file_id: str) -> FileRecord:
        for row in self._database.execute(f"{_SELECT} WHERE id = ?", file_id):
            return self._record(*row)
        raise RushlightError("not_found", f"There is no file {file_id!r}. GET /v1/files lists them.")

    def page(self, request: PageRequest, purpose: str | None) -> Page[FileRecord]:
        query = f"{_SELECT} WHERE purpose = coalesce(?, purpose)"
        return read_page(self._database, query, (purpose,), "id", request, self._record)

    def found_for(self, store_id: str) -> list[FileRecord]:
        return [
            self._record(*row) for row in self._database.execute(f"{_SELECT} WHERE found_for = ?", store_id)
        ]

    def expired_ids(self) -> list[str]:
        rows = self._database.execute("SELECT id FROM files WHERE expires_at <= ?", self._clock())
        return [file_id for (file_id,) in rows]

    def forget(self, file_ids: Collection[str]) -> None:
        for file_id in file_ids:
            self._database.execute("DELETE FROM files WHERE id = ?", file_id)

    def delete_bytes(self, file_ids: Collection[str]) -> None:
        """Call this once `forget` is committed."""
        for file_id in file_ids:
            with suppress(OSError):  # Windows refuses while a reader has it open; the next sweep takes it.
                (self._folder / file_id).unlink()

    def sweep(self) -> None:
        """Deletes the bytes that a kill left without a record."""
        with self._database.transaction():
            known = {file_id for (file_id,) in self._database.execute("SELECT id FROM files")}
            for path in self._folder.glob("file-*"):
                with suppress(OSError):
                    is_arriving = (
                        path.suffix and time.time() - path.stat().st_mtime < _ABANDONED_AFTER_SECONDS
                    )
                    if path.name not in known and not is_arriving:
                        path.unlink()

    def _record(self, *row: Any) -> FileRecord:
        file_id, name, purpose, size, created_at, expires_at, path, modified_ns, sha256 = row
        if path is None:
            return FileRecord(
                file_id, name, purpose, size, created_at, expires_at, self._folder / file_id, None
            )
        fingerprint = Fingerprint(size, modified_ns, sha256)
        return FileRecord(
            file_id, name, purpose, size, created_at, None, Path(os.fsdecode(path)), fingerprint
        )
