"""How every SQLite file of ours is opened, migrated, written and scrubbed."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import apsw

from rushlight_rag.errors import RagError, disk_full

Migration = str | Callable[[apsw.Connection], None]

_BUSY_TIMEOUT_MS = 30_000
# What a full disk gives when it is the log or its index that cannot grow.
_NO_ROOM = frozenset({apsw.SQLITE_FULL, apsw.SQLITE_IOERR_SHMSIZE})
_UNUSABLE = (
    apsw.BusyError,
    apsw.CantOpenError,
    apsw.CorruptError,
    apsw.IOError,
    apsw.NotADBError,
    apsw.PermissionsError,
    apsw.ReadOnlyError,
)


def connect(path: Path) -> apsw.Connection:
    connection = apsw.Connection(str(path))
    try:
        connection.set_busy_timeout(_BUSY_TIMEOUT_MS)
        connection.execute("PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON").fetchall()
        connection.execute("PRAGMA temp_store = MEMORY")
    except BaseException:
        connection.close()
        raise
    return connection


@contextmanager
def transaction(
    connection: apsw.Connection, kind: Literal["IMMEDIATE", "DEFERRED"] = "IMMEDIATE"
) -> Iterator[None]:
    """One commit. An inner one joins the outer."""
    if connection.in_transaction:
        yield
        return
    connection.execute(f"BEGIN {kind}")
    try:
        yield
        connection.execute("COMMIT")
    finally:
        if connection.in_transaction:
            connection.execute("ROLLBACK")


def migrate(
    connection: apsw.Connection,
    migrations: Sequence[Migration],
    before_commit: Callable[[], None] = lambda: None,
) -> None:
    """Migration N takes the file from format N - 1 to N. One that is current, or newer, is not written."""
    if (found := connection.pragma("user_version")) > len(migrations):
        raise RagError(
            "unsupported_runtime",
            f"{connection.filename} has format {found}, and this version of Rushlight reads up to "
            f"{len(migrations)}. Upgrade Rushlight, or use another RUSHLIGHT_HOME.",
        )
    connection.pragma("journal_mode", "wal")
    if found == len(migrations):
        return
    with transaction(connection):
        # Read again: another process may have migrated meanwhile.
        for migration in migrations[connection.pragma("user_version") :]:
            if isinstance(migration, str):
                connection.execute(migration).fetchall()
            else:
                migration(connection)
        connection.pragma("user_version", len(migrations))
        before_commit()


def scrub(connection: apsw.Connection) -> None:
    """Deleted rows are zeroed in the file, but stay in the write-ahead log until this empties it.

    Raises if a reader elsewhere keeps the log in use.
    """
    connection.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)


@contextmanager
def translated_errors(path: Path) -> Iterator[None]:
    """Raises `insufficient_disk` or `storage_failed`, with SQLite's error as the cause."""
    try:
        yield
    except apsw.Error as error:
        if getattr(error, "extendedresult", None) in _NO_ROOM:
            raise disk_full(path) from error
        if not isinstance(error, _UNUSABLE):
            raise
        message = f"{path} cannot be used ({error}). Check its permissions, or restore it from a backup."
        raise RagError("storage_failed", message) from error


class Database:
    """One connection that threads share in turn."""

    def __init__(self, path: Path, migrations: Sequence[Migration]) -> None:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._path = path
        self._lock = threading.RLock()
        with translated_errors(path):
            self._connection = connect(path)
            try:
                migrate(self._connection, migrations)
            except BaseException:
                self._connection.close()
                raise

    def execute(self, sql: str, *values: Any) -> list[Any]:
        """Every row, as a tuple. Outside `transaction`, the statement commits by itself."""
        with self._lock, translated_errors(self._path):
            return self._connection.execute(sql, values or None).fetchall()

    def value(self, sql: str, *values: Any) -> Any:
        """The first column of the first row, or None."""
        rows = self.execute(sql, *values)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Keeps every other thread and process out."""
        with self._lock, translated_errors(self._path), transaction(self._connection):
            yield

    def scrub(self) -> None:
        with self._lock, translated_errors(self._path):
            scrub(self._connection)

    def close(self) -> None:
        with self._lock:
            self._connection.close()
