"""The embedded store: one SQLite file, searched with sqlite-vec and FTS5."""

import json
from collections.abc import Collection, Sequence, Set
from pathlib import Path

import apsw
import numpy as np

from rushlight_rag.chunk import Chunk
from rushlight_rag.encode.embedder import EmbedderSpec, Vector
from rushlight_rag.index.filters import Attributes, attribute_tag, numeric_attributes
from rushlight_rag.index.keywords import SAMPLED_CHUNKS, ChunkTerms, chunk_terms, usual_language
from rushlight_rag.index.protocol import Candidate, Probe, StoredFile, Wanted, check_embedder
from rushlight_rag.index.sqlite.erase import erase, withdraw
from rushlight_rag.index.sqlite.file import StoreFile
from rushlight_rag.index.sqlite.schema import as_blob, as_words, migrations
from rushlight_rag.index.sqlite.search import find_candidates, find_held, find_holders, read_chunks
from rushlight_rag.index.words.stems import language_of
from rushlight_rag.passage import Passage


class SqliteIndex:
    def __init__(self, path: Path, embedder: EmbedderSpec) -> None:
        self._file = StoreFile(path, migrations(embedder))
        try:
            with self._file.reading() as db:
                recorded = EmbedderSpec(*db.execute("SELECT name, dimensions FROM embedder").get)
            check_embedder(recorded, embedder)
        except BaseException:
            self.close()
            raise

    def put(self, file: StoredFile, chunks: Sequence[Chunk], vectors: Sequence[Vector]) -> None:
        usual = usual_language(language_of(chunk.text) for chunk in chunks[:SAMPLED_CHUNKS])
        with self._file.writing() as db:
            withdraw(db, [file.id])
            row = db.execute(
                "INSERT INTO files VALUES (NULL, ?, ?, ?, '{}', ?) RETURNING id",
                (file.id, file.title, file.url, file.path),
            ).get
            _write_attributes(db, row, file.attributes)
            for chunk, vector in zip(chunks, vectors, strict=True):
                terms = chunk_terms(file.path, file.title, chunk.heading, chunk.text, usual)
                _write_chunk(db, row, chunk, vector, terms)
            left_over = db.execute("SELECT EXISTS (SELECT * FROM withdrawn)").get
        if left_over:
            erase(self._file, [])
        elif self._file.owes_scrub:
            self._file.scrub()

    def remove(self, file_ids: Collection[str]) -> None:
        erase(self._file, list(file_ids))

    def set_attributes(self, file_id: str, attributes: Attributes) -> None:
        with self._file.writing() as db:
            if (row := db.execute("SELECT id FROM files WHERE file_id = ?", (file_id,)).get) is not None:
                _write_attributes(db, row, attributes)
        self._file.scrub()

    def chunks(self, file_id: str) -> list[tuple[Chunk, Vector]]:
        with self._file.reading() as db:
            return read_chunks(db, file_id)

    def candidates(self, probe: Probe) -> list[Candidate]:
        with self._file.reading() as db:
            return find_candidates(db, probe)

    def held(self, term_ids: Set[int]) -> set[int]:
        with self._file.reading() as db:
            return find_held(db, term_ids)

    def holders(self, wanted: Wanted) -> list[Passage]:
        with self._file.reading() as db:
            return find_holders(db, wanted)

    def close(self) -> None:
        self._file.close()


def _write_attributes(db: apsw.Connection, file_row: int, attributes: Attributes) -> None:
    numbers = numeric_attributes(attributes)
    db.execute("UPDATE files SET attributes = ? WHERE id = ?", (json.dumps(dict(attributes)), file_row))
    db.execute("DELETE FROM attributes WHERE file = ?", (file_row,))
    db.executemany(
        "INSERT INTO attributes VALUES (?, ?, ?, ?)",
        [(file_row, key, attribute_tag(key, value), numbers.get(key)) for key, value in attributes.items()],
    )


def _write_chunk(db: apsw.Connection, file_row: int, chunk: Chunk, vector: Vector, terms: ChunkTerms) -> None:
    db.execute("INSERT INTO sketches VALUES (NULL, ?, ?)", (file_row, np.packbits(vector > 0).tobytes()))
    row = db.last_insert_rowid()
    db.execute("INSERT INTO vectors VALUES (?, ?)", (row, vector.astype(np.float32).tobytes()))
    db.execute(
        "INSERT INTO chunks VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (
            row,
            as_blob(terms),
            chunk.position,
            chunk.page,
            chunk.heading,
            chunk.text,
            chunk.layout and chunk.layout.to_json(),
            terms.length,
        ),
    )
    db.execute("INSERT INTO keywords (rowid, terms) VALUES (?, ?)", (row, as_words(terms.ids)))
