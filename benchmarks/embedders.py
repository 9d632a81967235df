"""Compare embedders through the hybrid search: SciFact nDCG@10, XQuAD recall@1, and passages a second.

The embedders must be provisioned. With --work, every vector is kept, so a run that is stopped resumes.
"""

import argparse
import sqlite3
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import mean, median

import numpy as np

from benchmarks.retrieval import setup
from rushlight import load_settings
from rushlight.state.encoders import Encoders
from rushlight_provisioning import Provisioner
from rushlight_rag.chunk import chunk_document
from rushlight_rag.encode.embedder import Embedder, Vector
from rushlight_rag.index.fusion import embed_chunk, search
from rushlight_rag.index.protocol import StoredFile
from rushlight_rag.index.sqlite.index import SqliteIndex
from rushlight_rag.read.document import Document, Paragraph

_LANGUAGES = ("en", "de", "zh")


class Remembering:
    """An embedder that makes each vector once, and notes the CPU time that it took."""

    def __init__(self, embedder: Embedder, work: Path) -> None:
        self._embedder = embedder
        self._db = sqlite3.connect(work / f"{Path(embedder.spec.name).name}.vectors", isolation_level=None)
        self._db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
            "CREATE TABLE IF NOT EXISTS made (text, role, vector, seconds, PRIMARY KEY (text, role))"
        )
        self.passage_seconds = 0.0

    def __getattr__(self, name: str) -> object:
        return getattr(self._embedder, name)

    def embed_long(self, text: str, role: str) -> Vector:
        query = "SELECT vector, seconds FROM made WHERE text = ? AND role = ?"
        if not (row := self._db.execute(query, (text, role)).fetchone()):
            started = time.process_time()
            row = self._embedder.embed_long(text, role).tobytes(), time.process_time() - started
            self._db.execute("INSERT OR IGNORE INTO made VALUES (?, ?, ?, ?)", (text, role, *row))
        self.passage_seconds += row[1] if role == "passage" else 0
        return np.frombuffer(row[0], np.float32)


@contextmanager
def indexed(embedder: Remembering, files: Mapping[str, bytes]) -> Iterator[SqliteIndex]:
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(SqliteIndex(Path(folder, "index.db"), embedder.spec)) as index,
    ):
        for name, text in files.items():
            document = Document((Paragraph(text.decode()),))
            chunks = chunk_document(document, embedder.count_tokens, embedder.card.chunk_tokens)
            index.put(StoredFile(name, name), chunks, [embed_chunk(embedder, chunk) for chunk in chunks])
        yield index


def scifact(embedder: Remembering, arguments: argparse.Namespace) -> str:
    files, claims = setup.scifact_files(arguments.data), setup.scifact_claims(arguments.data)
    relevant = setup.scifact_relevant(arguments.data)
    asked = setup.sample(sorted(relevant), arguments.sample, arguments.seed)
    needed = sorted(set().union(*(relevant[claim] for claim in asked)))
    names = list(dict.fromkeys(needed + setup.sample(sorted(files), None, arguments.seed)))
    names = names[: max(arguments.abstracts or len(names), len(needed))]
    embedder.passage_seconds = 0
    with indexed(embedder, {name: files[name] for name in names}) as index:
        found = [
            [hit.file_id for hit in search([index], embedder, claims[claim], limit=30)] for claim in asked
        ]
    gain = mean(setup.ndcg_at_10(hits, relevant[claim]) for claim, hits in zip(asked, found, strict=True))
    return (
        f"SciFact nDCG@10 {gain:.3f} ({len(asked)} claims, {len(names)} abstracts); "
        f"{len(names) / embedder.passage_seconds:.1f} abstracts a second of one core"
    )


def xquad(embedder: Remembering, arguments: argparse.Namespace) -> str:
    """Paragraphs are asked in their own language and in English; the English ones in all three."""
    sets = {language: setup.xquad(arguments.data, language) for language in _LANGUAGES}
    cells = []
    for written, (files, _) in sets.items():
        with indexed(embedder, files) as index:
            for asked in _LANGUAGES if written == "en" else (written, "en"):
                recall = mean(
                    [hit.file_id for hit in search([index], embedder, question.text, limit=1)]
                    == [question.file]
                    for question in setup.sample(sets[asked][1], arguments.sample, arguments.seed)
                )
                cells.append(f"{asked} on {written} {recall:.3f}")
    return f"XQuAD recall@1: {', '.join(cells)}"


def cosines(embedder: Remembering, arguments: argparse.Namespace) -> str:
    """The figures for a preset's card. Without its own article, a question is unanswerable."""
    files, questions = setup.xquad(arguments.data, "en")
    articles = {question.file: question.article for question in questions}
    with indexed(embedder, files) as index:
        vectors = {name: np.array([vector for _, vector in index.chunks(name)]) for name in files}
    related, unrelated, nearest, nearest_other = [], [], [], []
    for question in setup.sample(questions, arguments.sample, arguments.seed):
        query = embedder.embed_long(question.text, "query")
        by_file = {name: float((rows @ query).max()) for name, rows in vectors.items()}
        others = [cosine for name, cosine in by_file.items() if articles[name] != question.article]
        related.append(by_file[question.file])
        unrelated += others
        nearest.append(max(by_file.values()))
        nearest_other.append(max(others))
    threshold = embedder.card.cosines.threshold
    return (
        f"median cosine {median(unrelated):.3f} unrelated and {median(related):.3f} related; the threshold "
        f"{threshold:.3f} passes {mean(c >= threshold for c in nearest):.0%} of answerable questions "
        f"and {mean(c >= threshold for c in nearest_other):.0%} of the others"
    )


def main() -> None:
    parts = {part.__name__: part for part in (xquad, cosines, scifact)}
    parser = setup.options(__doc__)
    parser.add_argument("embedders", nargs="+")
    parser.add_argument(
        "--abstracts", type=int, help="index those that the claims need, and others up to this"
    )
    parser.add_argument("--only", choices=parts, nargs="+", default=list(parts))
    arguments = parser.parse_args()
    encoders = Encoders(Provisioner(arguments.home or load_settings().home))
    with tempfile.TemporaryDirectory() as temporary:
        for name in arguments.embedders:
            embedder = Remembering(encoders.get(name), arguments.work or Path(temporary))
            for part in arguments.only:
                print(f"{name}: {parts[part](embedder, arguments)}", flush=True)


if __name__ == "__main__":
    main()
