"""The rate of ingestion, and the search route's latency and memory on large sqlite-vec stores.

The large stores are filled directly, with chunks of random SciFact sentences and random vectors: embedding
100,000 chunks would take an hour, and what a search costs does not depend on the vectors' values.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median, quantiles

import numpy as np
import psutil

from benchmarks.retrieval import setup
from rushlight.state.encoders import Encoders
from rushlight_provisioning import Provisioner
from rushlight_rag.chunk import Chunk
from rushlight_rag.encode.embedder import Embedder, EmbedderSpec, Vector
from rushlight_rag.index.fusion import search
from rushlight_rag.index.protocol import StoredFile
from rushlight_rag.index.sqlite.index import SqliteIndex
from tests.support.server import Running, rushlight

_EMBEDDER = EmbedderSpec("all-minilm-l6-v2", 384)
_CHUNKS_PER_FILE = 500
_SENTENCES_PER_CHUNK = 5
_QUERIES = 100


def folder(running: Running, home: Path, arguments: argparse.Namespace) -> None:
    """The time is that of the whole command, with its start and the loading of the embedder."""
    with tempfile.TemporaryDirectory() as root:
        for name, text in _abstracts(arguments).items():
            Path(root, name).write_bytes(text)
        started = time.perf_counter()
        rushlight(home, "ingest", root, "--store", store := f"folder-{time.time_ns()}").check_returncode()
        _report_rate("From a folder", running, store, time.perf_counter() - started)


def uploads(running: Running, home: Path, arguments: argparse.Namespace) -> None:
    files = _abstracts(arguments)
    started = time.perf_counter()
    store = setup.store_of(running, f"uploads-{time.time_ns()}", files)
    _report_rate("Uploaded one by one", running, store, time.perf_counter() - started)


def _abstracts(arguments: argparse.Namespace) -> dict[str, bytes]:
    abstracts = list(setup.scifact_files(arguments.data).items())
    return dict(setup.sample(abstracts, arguments.sample, arguments.seed))


def _report_rate(label: str, running: Running, store: str, seconds: float) -> None:
    indexed = running.openai.vector_stores.retrieve(store).file_counts.completed
    print(f"{label}: {indexed / seconds:.1f} abstracts a second ({indexed} indexed)")


def latency(running: Running, home: Path, arguments: argparse.Namespace) -> None:
    claims = setup.sample(list(setup.scifact_claims(arguments.data).values()), _QUERIES, arguments.seed)
    setup.post(running, "/v1/embeddings", model=_EMBEDDER.name, input=claims)
    embedder = _EmbeddedBefore(Encoders(Provisioner(home)).get(_EMBEDDER.name), claims)
    process = psutil.Process(running.ready["pid"])
    for chunks in arguments.chunks:
        name = f"chunks-{chunks}"
        store = setup.find_store(running, name) or setup.post(running, "/v1/vector_stores", name=name)["id"]
        _fill(path := home / "stores" / f"{store}.db", chunks, arguments.data)
        resident_before = process.memory_info().rss
        route = _timed(partial(_ten_hits, running, store), claims)
        growth_mib = (process.memory_info().rss - resident_before) / 2**20
        with closing(SqliteIndex(path, _EMBEDDER)) as index:
            alone = _timed(partial(search, [index], embedder), claims)
        print(f"{chunks:,} chunks. Search: {alone}. Route: {route}; the server grew by {growth_mib:.0f} MiB")


class _EmbeddedBefore:
    """Takes the embedder's time, which no store can change, out of a search."""

    def __init__(self, embedder: Embedder, texts: Sequence[str]) -> None:
        self._embedder = embedder
        self._vectors: dict[str, Vector] = {}
        print(f"Embedding a query: {_timed(self._remember, texts)}")

    def __getattr__(self, name: str) -> object:
        return getattr(self._embedder, name)

    def embed_long(self, text: str, role: str) -> Vector:
        return self._vectors[text]

    def _remember(self, text: str) -> None:
        self._vectors[text] = self._embedder.embed_long(text, "query")


def _ten_hits(running: Running, store: str, query: str) -> None:
    if len(setup.search(running, store, query, 10)) < 10:
        raise SystemExit("The server is not searching the store that was filled.")


def _timed(run: Callable[[str], object], queries: Sequence[str]) -> str:
    milliseconds = []
    for query in queries:
        started = time.perf_counter()
        run(query)
        milliseconds.append((time.perf_counter() - started) * 1000)
    return f"median {median(milliseconds):.1f} ms, p95 {quantiles(milliseconds, n=20)[-1]:.1f} ms"


def _fill(path: Path, chunks: int, data: Path) -> None:
    sentences = [part for text in setup.scifact_files(data).values() for part in text.decode().split(". ")]
    with closing(SqliteIndex(path, _EMBEDDER)) as store:
        for number in range(chunks // _CHUNKS_PER_FILE):
            if store.chunks(f"file-{number}"):
                continue
            draw = random.Random(number)
            texts = [". ".join(draw.sample(sentences, _SENTENCES_PER_CHUNK)) for _ in range(_CHUNKS_PER_FILE)]
            vectors = np.random.default_rng(number).standard_normal((len(texts), _EMBEDDER.dimensions), "f")
            store.put(
                StoredFile(f"file-{number}", f"{number}.txt"),
                [Chunk(text, "", None, position) for position, text in enumerate(texts)],
                list(vectors / np.linalg.norm(vectors, axis=1, keepdims=True)),
            )


def main() -> None:
    parts = {part.__name__: part for part in (folder, uploads, latency)}
    parser = setup.options(__doc__)
    parser.add_argument("--only", choices=parts, nargs="+", default=list(parts))
    parser.add_argument("--chunks", type=int, nargs="+", default=[10_000, 100_000])
    arguments = parser.parse_args()
    with setup.server(arguments) as (running, home):
        for name in arguments.only:
            parts[name](running, home, arguments)


if __name__ == "__main__":
    main()
