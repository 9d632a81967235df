"""The formats of a store's file. A released migration is never changed: add another."""

from collections.abc import Sequence

import apsw
import numpy as np

from rushlight_rag.encode.embedder import EmbedderSpec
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

    return [create, _FORMAT_2]


def as_words(term_ids: list[int]) -> str:
    """A row of `keywords`."""
    return " ".join(map(str, term_ids))
