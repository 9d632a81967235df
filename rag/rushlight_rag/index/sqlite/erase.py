"""Takes files out of a store: hidden by one commit, then overwritten in steps that fit the disk."""

import json
from collections.abc import Sequence
from typing import Any

import apsw
import numpy as np

from rushlight_rag.errors import RagError
from rushlight_rag.index.sqlite.file import StoreFile
from rushlight_rag.index.sqlite.schema import TERM_ID_TYPE, as_words

# FTS5 can cut a chunk out of its pages, which takes as long as rewriting this many. Cuts also leave empty
# pages for each later cut to step over, which is quadratic. So once they have cost a rewrite, one is made.
_CHUNKS_REWRITTEN_PER_CUT = 50
# The most files and chunks in a commit. Each limit is tried when the disk had no room to log the one before.
_NO_LIMIT = 2**62
_STEPS = (_NO_LIMIT, 256, 32, 4, 1)


def withdraw(db: apsw.Connection, file_ids: Sequence[str]) -> None:
    """Hides the files, and frees their ids: a blob equals no text."""
    rows = db.execute(
        """UPDATE files SET file_id = CAST(id AS BLOB)
           WHERE file_id IN (SELECT value FROM json_each(?)) RETURNING id""",
        (json.dumps(file_ids),),
    ).fetchall()
    db.executemany("INSERT INTO withdrawn VALUES (?)", rows)


def erase(file: StoreFile, file_ids: list[str]) -> None:
    """Erases these files, and whatever an earlier call left withdrawn."""
    for step in _STEPS:
        try:
            _erase_in_steps(file, file_ids, step)
            break
        except RagError as error:
            if error.code != "insufficient_disk" or step == _STEPS[-1]:
                raise


def _erase_in_steps(file: StoreFile, file_ids: list[str], step: int) -> None:
    start, finished = 0, False
    while start < len(file_ids) or not finished:
        with file.writing() as db:
            withdraw(db, file_ids[start : start + step])
            finished = _erase_withdrawn(db, step)
        file.scrub()
        start += step


def _erase_withdrawn(db: apsw.Connection, limit: int) -> bool:
    """Whether none is left."""
    query = "SELECT chunk FROM sketches WHERE file IN withdrawn LIMIT ?"
    chunks = sorted(db.execute(query, (limit,)).fetchall())
    if chunks:
        _forget_keywords(db, chunks, may_rewrite=limit == _NO_LIMIT)
        db.executemany("DELETE FROM sketches WHERE chunk = ?", chunks)
    if len(chunks) == limit:
        return False
    db.execute("DELETE FROM files WHERE id IN (SELECT file FROM withdrawn LIMIT ?)", (limit,))
    return db.changes() < limit


def _forget_keywords(db: apsw.Connection, chunks: list[Any], may_rewrite: bool) -> None:
    wear = db.execute("SELECT chunks FROM wear").get + len(chunks)
    total = db.execute("SELECT count(*) FROM sketches").get
    rewrite = may_rewrite and wear * _CHUNKS_REWRITTEN_PER_CUT >= total
    db.execute("INSERT INTO keywords (keywords, rank) VALUES ('secure-delete', ?)", (not rewrite,))
    # FTS5 keeps no copy of a row, so it must be told the terms to forget.
    rows: Any = db.executemany("SELECT chunk, term_ids FROM chunks WHERE chunk = ?", chunks)
    db.executemany(
        "INSERT INTO keywords (keywords, rowid, terms) VALUES ('delete', ?, ?)",
        ((chunk, as_words(np.frombuffer(ids, TERM_ID_TYPE).tolist())) for chunk, ids in rows),
    )
    if rewrite:
        db.execute("INSERT INTO keywords (keywords) VALUES ('optimize')")
    db.execute("UPDATE wear SET chunks = ?", (0 if rewrite else wear,))
