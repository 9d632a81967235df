"""The embedded store: one SQLite file, searched with sqlite-vec and FTS5. This module opens and writes it."""

import json
import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import apsw
import numpy as np
import sqlite_vec

from rushlight_rag.chunk import Chunk
from rushlight_rag.encode.embedder import EmbedderSpec, Vector
from rushlight_rag.errors import StoreError
from rushlight_rag.index.filters import Attributes, attribute_tag, numeric_attributes
from rushlight_rag.index.protocol import (
    Candidate,
    Probe,
    StoredFile,
    check_embedder,
    check_format,
    chunk_term_ids,
)
from rushlight_rag.index.sqlite.search import TERM_ID_TYPE, find_candidates, read_chunks

FORMAT = 2
_BUSY_TIMEOUT_MS = 30_000

# Every search reads all of `sketches`, so the wide columns live in tables of their own.
_SCHEMA = """
CREATE TABLE embedder (name TEXT NOT NULL, dimensions INTEGER NOT NULL);
CREATE TABLE files (
    id INTEGER PRIMARY KEY, file_id TEXT NOT NULL UNIQUE,
    title TEXT NOT NULL, url TEXT NOT NULL, attributes TEXT NOT NULL
);
CREATE TABLE attributes (
    file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    key TEXT NOT NULL, tag TEXT NOT NULL, number REAL
);
CREATE INDEX attributes_by_file ON attributes (file);
CREATE INDEX attributes_by_tag ON attributes (tag, file);
CREATE INDEX attributes_by_number ON attributes (key, number, file);
CREATE TABLE sketches (
    chunk INTEGER PRIMARY KEY, file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE, signs BLOB NOT NULL
);
CREATE INDEX sketches_by_file ON sketches (file);
CREATE TABLE vectors (chunk INTEGER PRIMARY KEY REFERENCES sketches ON DELETE CASCADE, vector BLOB NOT NULL);
CREATE TABLE chunks (
    chunk INTEGER PRIMARY KEY REFERENCES sketches ON DELETE CASCADE,
    term_ids BLOB NOT NULL, position INTEGER NOT NULL, page INTEGER, heading TEXT NOT NULL, text TEXT NOT NULL
);
CREATE VIRTUAL TABLE keywords USING fts5(terms, content='', tokenize='ascii');
INSERT INTO keywords (keywords, rank) VALUES ('secure-delete', 1);
CREATE VIRTUAL TABLE vocabulary USING fts5vocab(keywords, row);
"""
_PATHS_AND_LAYOUTS = """
ALTER TABLE files ADD COLUMN path TEXT NOT NULL DEFAULT '';
ALTER TABLE chunks ADD COLUMN layout TEXT;
"""


class SqliteIndex:
    """Has one connection that writes and one that reads, so that indexing never holds up a search."""

    def __init__(self, path: Path, embedder: EmbedderSpec) -> None:
        self._writer_lock = threading.Lock()
        self._reader_lock = threading.Lock()
        path.parent.mkdir(parents=True, exist_ok=True)
        with _as_store_error():
            self._writer = _connect(path)
            self._reader = _connect(path)
        try:
            self._create_or_check(embedder)
            self._empty_log()  # A kill may have come between a removal and its scrub.
        except StoreError:
            self.close()
            raise

    def put(self, file: StoredFile, chunks: Sequence[Chunk], vectors: Sequence[Vector]) -> None:
        with self._writing() as db:
            replaced = _erase(db, file.id)
            row = db.execute(
                "INSERT INTO files VALUES (NULL, ?, ?, ?, '{}', ?) RETURNING id",
                (file.id, file.title, file.url, file.path),
            ).get
            _write_attributes(db, row, file.attributes)
            for chunk, vector in zip(chunks, vectors, strict=True):
                _write_chunk(db, row, chunk, vector, chunk_term_ids(file, chunk))
        if replaced:
            self._empty_log()

    def remove(self, file_ids: Collection[str]) -> None:
        with self._writing() as db:
            for file_id in file_ids:
                _erase(db, file_id)
        self._empty_log()

    def set_attributes(self, file_id: str, attributes: Attributes) -> None:
        with self._writing() as db:
            if (row := _file_row(db, file_id)) is not None:
                _write_attributes(db, row, attributes)

    def chunks(self, file_id: str) -> list[tuple[Chunk, Vector]]:
        with self._reader_lock, _transaction(self._reader, "DEFERRED"):
            return read_chunks(self._reader, file_id)

    def candidates(self, probe: Probe) -> list[Candidate]:
        with self._reader_lock, _transaction(self._reader, "DEFERRED"):
            return find_candidates(self._reader, probe)

    def close(self) -> None:
        with self._writer_lock, self._reader_lock:
            self._reader.close()
            self._writer.close()

    def _create_or_check(self, embedder: EmbedderSpec) -> None:
        with self._writing() as db:
            if db.pragma("user_version") == 0:
                db.execute(_SCHEMA)
                db.execute("INSERT INTO embedder VALUES (?, ?)", (embedder.name, embedder.dimensions))
                db.pragma("user_version", 1)
            if db.pragma("user_version") == 1:
                db.execute(_PATHS_AND_LAYOUTS)
                db.pragma("user_version", FORMAT)
            check_format(db.pragma("user_version"), FORMAT)
            check_embedder(EmbedderSpec(*db.execute("SELECT name, dimensions FROM embedder").get), embedder)

    @contextmanager
    def _writing(self) -> Iterator[apsw.Connection]:
        with self._writer_lock, _transaction(self._writer, "IMMEDIATE"):
            yield self._writer

    def _empty_log(self) -> None:
        """Erased pages are zeroed, but the write-ahead log still holds their earlier contents."""
        with self._writer_lock, self._reader_lock, _as_store_error():
            self._writer.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)


@contextmanager
def _as_store_error() -> Iterator[None]:
    try:
        yield
    except apsw.Error as error:
        raise StoreError(
            f"The SQLite store failed ({error}). Check its disk, or delete the store and make it again."
        ) from error


@contextmanager
def _transaction(db: apsw.Connection, kind: str) -> Iterator[None]:
    with _as_store_error():
        db.execute(f"BEGIN {kind}")
        try:
            yield
            db.execute("COMMIT")
        finally:
            if db.in_transaction:
                db.execute("ROLLBACK")


def _connect(path: Path) -> apsw.Connection:
    db = apsw.Connection(str(path))
    db.set_busy_timeout(_BUSY_TIMEOUT_MS)
    db.enable_load_extension(True)
    db.load_extension(sqlite_vec.loadable_path())
    db.enable_load_extension(False)
    db.pragma("page_size", 8192)  # Five vectors fill such a page; two would waste a quarter of the default.
    db.pragma("journal_mode", "wal")
    db.pragma("foreign_keys", True)
    db.pragma("secure_delete", True)
    db.pragma("temp_store", "memory")
    return db


def _file_row(db: apsw.Connection, file_id: str) -> int | None:
    row: int | None = db.execute("SELECT id FROM files WHERE file_id = ?", (file_id,)).get
    return row


def _write_attributes(db: apsw.Connection, file_row: int, attributes: Attributes) -> None:
    numbers = numeric_attributes(attributes)
    db.execute("UPDATE files SET attributes = ? WHERE id = ?", (json.dumps(dict(attributes)), file_row))
    db.execute("DELETE FROM attributes WHERE file = ?", (file_row,))
    db.executemany(
        "INSERT INTO attributes VALUES (?, ?, ?, ?)",
        [(file_row, key, attribute_tag(key, value), numbers.get(key)) for key, value in attributes.items()],
    )


def _write_chunk(db: apsw.Connection, file_row: int, chunk: Chunk, vector: Vector, ids: list[int]) -> None:
    db.execute("INSERT INTO sketches VALUES (NULL, ?, ?)", (file_row, np.packbits(vector > 0).tobytes()))
    row = db.last_insert_rowid()
    db.execute("INSERT INTO vectors VALUES (?, ?)", (row, vector.astype(np.float32).tobytes()))
    db.execute(
        "INSERT INTO chunks VALUES (?, ?, ?, ?, ?, ?, ?)",
        (
            row,
            np.array(ids, TERM_ID_TYPE).tobytes(),
            chunk.position,
            chunk.page,
            chunk.heading,
            chunk.text,
            chunk.layout and chunk.layout.to_json(),
        ),
    )
    db.execute("INSERT INTO keywords (rowid, terms) VALUES (?, ?)", (row, _as_words(ids)))


def _erase(db: apsw.Connection, file_id: str) -> bool:
    """Whether the file was there. FTS5 keeps no copy of a row, so it must be told the terms to forget."""
    if (row := _file_row(db, file_id)) is None:
        return False
    chunks = db.execute(
        "SELECT chunk, term_ids FROM sketches JOIN chunks USING (chunk) WHERE file = ?", (row,)
    )
    db.executemany(
        "INSERT INTO keywords (keywords, rowid, terms) VALUES ('delete', ?, ?)",
        ((chunk, _as_words(np.frombuffer(ids, TERM_ID_TYPE).tolist())) for chunk, ids in chunks),
    )
    db.execute("DELETE FROM files WHERE id = ?", (row,))
    return True


def _as_words(term_ids: list[int]) -> str:
    return " ".join(map(str, term_ids))
