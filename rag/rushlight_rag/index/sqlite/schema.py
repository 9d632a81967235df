"""The formats of a store's file. A released migration is never changed: add another."""

from collections.abc import Sequence
from typing import Any

import apsw
import numpy as np

from rushlight_rag.encode.embedder import EmbedderSpec
from rushlight_rag.index.keywords import SAMPLED_CHUNKS, ChunkTerms, chunk_terms, usual_language
from rushlight_rag.index.words.stems import language_of
from rushlight_rag.sqlite import Migration

TERM_ID_TYPE = np.dtype("<u4")

# Every search reads all of `sketches`, so the wide columns live in tables of their own.
_FORMAT_1 = """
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

# `withdrawn` holds the files that no search may see, until they are erased. `wear` counts the chunks
# cut out of the keyword index since it was last rewritten.
_FORMAT_2 = """
ALTER TABLE files ADD COLUMN path TEXT NOT NULL DEFAULT '';
ALTER TABLE chunks ADD COLUMN layout TEXT;
CREATE TABLE withdrawn (file INTEGER PRIMARY KEY REFERENCES files ON DELETE CASCADE);
CREATE TABLE wear (chunks INTEGER NOT NULL);
INSERT INTO wear VALUES (0);
"""


def migrations(embedder: EmbedderSpec) -> Sequence[Migration]:
    def create(db: apsw.Connection) -> None:
        db.execute(_FORMAT_1)
        db.execute("INSERT INTO embedder VALUES (?, ?)", (embedder.name, embedder.dimensions))

    return [create, _FORMAT_2, _rebuild_terms]


def _rebuild_terms(db: apsw.Connection) -> None:
    """Format 3 has more terms for a chunk than it has words, so `length` counts those."""
    db.execute("ALTER TABLE chunks ADD COLUMN length INTEGER NOT NULL DEFAULT 0")
    db.execute("INSERT INTO keywords (keywords) VALUES ('delete-all'); UPDATE wear SET chunks = 0")
    files: Any = db.execute("SELECT id, path, title FROM files ORDER BY id").fetchall()
    query = (
        "SELECT chunk, heading, text FROM sketches JOIN chunks USING (chunk) WHERE file = ? ORDER BY chunk"
    )
    for file, path, title in files:
        rows: Any = db.execute(query, (file,)).fetchall()
        usual = usual_language(language_of(text) for _, _, text in rows[:SAMPLED_CHUNKS])
        for row, heading, text in rows:
            found = chunk_terms(path, title, heading, text, usual)
            update = "UPDATE chunks SET term_ids = ?, length = ? WHERE chunk = ?"
            db.execute(update, (as_blob(found), found.length, row))
            db.execute("INSERT INTO keywords (rowid, terms) VALUES (?, ?)", (row, as_words(found.ids)))


def as_blob(terms: ChunkTerms) -> bytes:
    return np.array(terms.ids, TERM_ID_TYPE).tobytes()


def as_words(term_ids: list[int]) -> str:
    """A row of `keywords`."""
    return " ".join(map(str, term_ids))
