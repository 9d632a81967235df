"""Opens a SQLite file and brings it up to date through numbered migrations."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import apsw

from rushlight.errors import RushlightError

_BUSY_TIMEOUT_MS = 30_000


class Database:
    """One connection that threads share in turn. Migration N takes the file from version N - 1 to N."""

    def __init__(self, path: Path, migrations: Sequence[str]) -> None:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._path = path
        self._lock = threading.RLock()
        with self._translated_errors():
            self._connection = apsw.Connection(str(path))
            try:
                self._connection.set_busy_timeout(_BUSY_TIMEOUT_MS)
                self._migrate(migrations)
            except BaseException:
                self._connection.close()
                raise

    def execute(self, sql: str, *values: Any) -> list[Any]:
        """Every row, as a tuple. Outside `transaction`, the statement commits by itself."""
        with self._lock, self._translated_errors():
            return self._connection.execute(sql, values or None).fetchall()

    def value(self, sql: str, *values: Any) -> Any:
        """The first column of the first row, or None."""
        rows = self.execute(sql, *values)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """One commit, with every other thread and process kept out. An inner one joins the outer."""
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
            self.execute("BEGIN IMMEDIATE")
            try:
                yield
                self.execute("COMMIT")
            finally:
                if self._connection.in_transaction:
                    self.execute("ROLLBACK")

    def scrub(self) -> None:
        """Deleted rows are zeroed in the file, but stay in the write-ahead log until this empties it."""
        self.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _migrate(self, migrations: Sequence[str]) -> None:
        if (version := self.value("PRAGMA user_version")) > len(migrations):
            raise RushlightError(
                "unsupported_runtime",
                f"{self._path} has format {version}, and this version of Rushlight reads up to "
                f"{len(migrations)}. Upgrade Rushlight, or use another RUSHLIGHT_HOME.",
            )
        self.execute("PRAGMA journal_mode = WAL; PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON")
        with self.transaction():
            # Read again: another process may have migrated meanwhile.
            for number in range(self.value("PRAGMA user_version"), len(migrations)):
                self.execute(migrations[number])
                self.execute(f"PRAGMA user_version = {number + 1}")

    @contextmanager
    def _translated_errors(self) -> Iterator[None]:
        try:
            yield
        except apsw.FullError as error:
            message = f"The disk that holds {self._path} is full. Free some space."
            raise RushlightError("insufficient_disk", message) from error
        except (apsw.CantOpenError, apsw.CorruptError, apsw.NotADBError, apsw.ReadOnlyError) as error:
            message = (
                f"{self._path} cannot be used ({error}). Check its permissions, or restore it from a backup."
            )
            raise RushlightError("engine_failed", message) from error
