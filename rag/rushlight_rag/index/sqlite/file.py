"""The connections to a store's file, and what their failures mean."""

import ctypes
import errno
import json
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import apsw
import sqlite_vec

from rushlight_rag import sqlite
from rushlight_rag.errors import DamagedStoreError, RagError, StoreError, UnavailableStoreError, disk_full
from rushlight_rag.index.protocol import check_format

_PAGE_BYTES = 8192  # Five vectors fill such a page; two would waste a quarter of the default.
_LOG_BYTES = 2 * 2**20  # Left alone, the log stays as large as the largest commit.
_SCRUB_PATIENCE_SECONDS = 10.0
_SCRUB_RETRY_SECONDS = 0.02
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_NO_LOG_INDEX = (apsw.SQLITE_IOERR_SHMOPEN, apsw.SQLITE_IOERR_SHMSIZE)
# SQLite checks its own structures, not our values. The queries are fixed: only damage fails one.
_DAMAGE = (apsw.CorruptError, apsw.NotADBError, apsw.SQLError, UnicodeDecodeError, json.JSONDecodeError)


class StoreFile:
    """One connection reads and another writes, so that indexing never holds up a search.

    The one that writes is opened by the first write.
    """

    def __init__(self, path: Path, migrations: Sequence[sqlite.Migration]) -> None:
        self._path = path
        self._migrations = migrations
        self._writer_lock = threading.RLock()
        self._reader_lock = threading.Lock()
        self._writer: apsw.Connection | None = None
        self._reader: apsw.Connection | None = None
        self._closed = False
        self.owes_scrub = True
        """At first, since a kill may have come between an erasure and its scrub."""

    @contextmanager
    def reading(self) -> Iterator[apsw.Connection]:
        with self._reader_lock, self._translated(), self._any_reader() as db:  # noqa: SIM117
            with sqlite.transaction(db, "DEFERRED"):
                yield db

    @contextmanager
    def writing(self) -> Iterator[apsw.Connection]:
        with self._writer_lock, self._translated():
            db = self._open_writer()
            try:
                with _quotas_as_full(db, self._path), sqlite.transaction(db):
                    yield db
                    _allocate(db, self._path)
            except (apsw.FullError, RagError):
                with suppress(apsw.Error):  # Gives back the room that the failed commit took in the log.
                    self._try_scrub(db)
                raise

    def scrub(self) -> None:
        """Searches go on while it waits for a reader in another process."""
        deadline = time.monotonic() + _SCRUB_PATIENCE_SECONDS
        with self._writer_lock, self._translated():
            self.owes_scrub = True
            db = self._open_writer()
            with _quotas_as_full(db, self._path):
                while not self._try_scrub(db):
                    if time.monotonic() > deadline:
                        raise UnavailableStoreError(
                            f"Another program is reading {self._path}, so erased text is still in its log. "
                            "Close that program, and try again."
                        )
                    time.sleep(_SCRUB_RETRY_SECONDS)
            self.owes_scrub = False

    def close(self) -> None:
        with self._writer_lock, self._reader_lock:
            self._closed = True
            for db in filter(None, (self._reader, self._writer)):
                db.close()
            self._reader = self._writer = None

    def _try_scrub(self, db: apsw.Connection) -> bool:
        patience = db.pragma("busy_timeout")
        db.set_busy_timeout(0)
        try:
            db.wal_checkpoint()  # The copying, which needs no reader to stand aside.
            with self._reader_lock:
                sqlite.scrub(db)
        except apsw.BusyError:
            return False
        finally:
            db.set_busy_timeout(patience)
        return True

    def _open_writer(self) -> apsw.Connection:
        if self._writer is None:
            if not self._path.exists():  # A new file would pass for the store.
                raise DamagedStoreError(f"{self._path} is gone. It must be built again from its files.")
            with self._reader_lock:  # A read-only connection, while open, would make this one read-only too.
                self._writer = self._connect()
            self._writer.pragma("wal_autocheckpoint", _LOG_BYTES // _PAGE_BYTES)
            self._writer.pragma("journal_size_limit", _LOG_BYTES)
        return self._writer

    @contextmanager
    def _any_reader(self) -> Iterator[apsw.Connection]:
        try:
            self._reader = self._reader or _with_vectors(self._connect())
        except (apsw.IOError, RagError) as error:
            if getattr(error.__cause__ or error, "extendedresult", None) not in _NO_LOG_INDEX:
                raise
        if self._reader:
            yield self._reader
            return
        # The disk has no room for the log's index. In this mode SQLite keeps that in memory.
        uri = f"{self._path.absolute().as_uri()}?readonly_shm=1"
        with closing(apsw.Connection(uri, apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI)) as db:
            db.pragma("temp_store", "memory")
            check_format(found := db.pragma("user_version"), len(self._migrations))
            if found < len(self._migrations):
                raise disk_full(self._path)
            yield _with_vectors(db)

    def _connect(self) -> apsw.Connection:
        if self._closed:
            raise StoreError(f"{self._path} has been closed.")
        with suppress(OSError):  # SQLite then names the failure.
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        db = sqlite.connect(self._path)
        try:
            with _quotas_as_full(db, self._path):
                check_format(db.pragma("user_version"), len(self._migrations))
                db.pragma("page_size", _PAGE_BYTES)
                sqlite.migrate(db, self._migrations, before_commit=lambda: _allocate(db, self._path))
        except BaseException:
            db.close()
            raise
        return db

    @contextmanager
    def _translated(self) -> Iterator[None]:
        with sqlite.translated_errors(self._path):
            try:
                yield
            except _DAMAGE as error:
                cause = error if isinstance(error, apsw.Error) else "a value cannot be read"
                raise DamagedStoreError(
                    f"{self._path} is damaged ({cause}). It must be built again from its files."
                ) from error
            except apsw.BusyError as error:
                raise UnavailableStoreError(f"Another program has locked {self._path}. Try again.") from error


@contextmanager
def _quotas_as_full(db: apsw.Connection, path: Path) -> Iterator[None]:
    """SQLite reports a quota, and a limit on a file's size, as it would a failing disk."""
    try:
        yield
    except apsw.IOError as error:
        if db.system_errno in _NO_ROOM:
            raise disk_full(path) from error
        raise


def _allocate(db: apsw.Connection, path: Path) -> None:
    """Grows the file before a commit. One that fitted only in the log would block every later scrub."""
    db.execute("SAVEPOINT flushed; RELEASE flushed")  # FTS5 holds back its pages until one, or the commit.
    unit, size = ctypes.c_int(_PAGE_BYTES), ctypes.c_int64(db.pragma("page_count") * _PAGE_BYTES)
    db.file_control("main", apsw.SQLITE_FCNTL_CHUNK_SIZE, ctypes.addressof(unit))  # Or the hint is ignored.
    try:
        db.file_control("main", apsw.SQLITE_FCNTL_SIZE_HINT, ctypes.addressof(size))
    except apsw.IOError as error:
        raise disk_full(path) from error


def _with_vectors(db: apsw.Connection) -> apsw.Connection:
    db.enable_load_extension(True)
    db.load_extension(sqlite_vec.loadable_path())
    db.enable_load_extension(False)
    return db
