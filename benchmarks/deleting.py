"""The CPU time of removing files from a SQLite store, at a size and at ten times that size."""

import argparse
import random
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks.retrieval import setup
from rushlight_rag.chunk import Chunk
from rushlight_rag.encode.embedder import EmbedderSpec
from rushlight_rag.index.protocol import StoredFile
from rushlight_rag.index.sqlite.index import SqliteIndex

_EMBEDDER = EmbedderSpec("random", 384)
_SENTENCES_PER_CHUNK = 5
_SMALL_FILES_TIMED = 20


@contextmanager
def _store(sentences: list[str], file_sizes: Iterable[int]) -> Iterator[SqliteIndex]:
    """Its files' ids are their numbers."""
    draw, vectors = random.Random(0), np.random.default_rng(0)
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(SqliteIndex(Path(folder, "s.db"), _EMBEDDER)) as store,
    ):
        for number, size in enumerate(file_sizes):
            texts = (". ".join(draw.sample(sentences, _SENTENCES_PER_CHUNK)) for _ in range(size))
            chunks = [Chunk(text, "", None, position) for position, text in enumerate(texts)]
            random_vectors = vectors.standard_normal((size, _EMBEDDER.dimensions), "f")
            store.put(StoredFile(str(number), f"{number}.txt"), chunks, list(random_vectors))
        yield store


def _seconds(store: SqliteIndex, numbers: Iterable[int]) -> float:
    started = time.process_time()
    store.remove([str(number) for number in numbers])
    return time.process_time() - started


def large_file(sentences: list[str], chunks: int) -> float:
    with _store(sentences, [chunks]) as store:
        return _seconds(store, [0])


def files_at_once(sentences: list[str], files: int) -> float:
    with _store(sentences, [1] * files) as store:
        return _seconds(store, range(files))


def files_one_by_one(sentences: list[str], files: int) -> float:
    with _store(sentences, [1] * files) as store:
        return sum(_seconds(store, [number]) for number in range(files))


def small_file_among(sentences: list[str], chunks: int) -> float:
    with _store(sentences, [1] * _SMALL_FILES_TIMED + [100] * (chunks // 100)) as store:
        return mean(_seconds(store, [number]) for number in range(_SMALL_FILES_TIMED))


def main() -> None:
    sizes = {large_file: 400, files_at_once: 1000, files_one_by_one: 1000, small_file_among: 2000}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds scifact/")
    parser.add_argument("--only", choices=[part.__name__ for part in sizes], nargs="+")
    parser.add_argument("--size", type=int, help="the smaller size, in place of each part's own")
    arguments = parser.parse_args()
    abstracts = setup.scifact_files(arguments.data).values()
    sentences = [part for text in abstracts for part in text.decode().split(". ")]
    for part, usual_size in sizes.items():
        if part.__name__ in (arguments.only or [part.__name__]):
            size = arguments.size or usual_size
            usual, tenfold = part(sentences, size), part(sentences, 10 * size)
            print(f"{part.__name__}: {size:,} in {usual:.4f} s; {10 * size:,} in {tenfold:.4f} s", flush=True)


if __name__ == "__main__":
    main()
