"""What the retrieval benchmarks share: their options, a server of their own, and the data sets as stores."""

import argparse
import csv
import gzip
import json
import math
import os
import random
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from rushlight import load_settings
from tests.support.server import Running, copy_models, serve_command

T = TypeVar("T")

_FILES_PER_BATCH = 100


@dataclass(frozen=True)
class Question:
    text: str
    answers: tuple[str, ...]
    file: str
    article: int


def options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="holds scifact/, xquad/ and documents/")
    parser.add_argument("--home", type=Path, help="a home with the models provisioned; it is only read")
    parser.add_argument("--work", type=Path, help="keep the indexes here, for the next run to reuse")
    parser.add_argument("--sample", type=int, help="use this many questions or abstracts, drawn by --seed")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    return parser


def sample(items: Sequence[T], count: int | None, seed: int) -> list[T]:
    shuffled = list(items)
    random.Random(seed).shuffle(shuffled)
    return shuffled[:count]


@contextmanager
def server(arguments: argparse.Namespace, store: str = "sqlite") -> Iterator[tuple[Running, Path]]:
    """A running `rushlight serve`, and its home."""
    with tempfile.TemporaryDirectory() as temporary:
        home = (arguments.work or Path(temporary)) / store
        if not (home / "models").exists():
            copy_models(arguments.home or load_settings().home, home)
        variables = {"RUSHLIGHT_ENGINE__THREADS": str(arguments.threads), "RUSHLIGHT_LOG_LEVEL": "warning"}
        if store == "qdrant":
            variables["RUSHLIGHT_RAG__QDRANT_PATH"] = str(home / "qdrant")
        with serve_command(home, **variables) as running:
            yield running, home


def post(running: Running, path: str, **body: Any) -> Any:
    response = running.http.post(path, json=body)
    if response.is_error:
        raise SystemExit(f"{path} answered {response.status_code}: {response.text}")
    return response.json()


def find_store(running: Running, name: str) -> str | None:
    return next((store.id for store in running.openai.vector_stores.list() if store.name == name), None)


def store_of(running: Running, name: str, files: Mapping[str, bytes]) -> str:
    """The id of a store of these files, once they are indexed. One left by an earlier run is reused."""
    if (store_id := find_store(running, name)) is None:
        store_id = post(running, "/v1/vector_stores", name=f"{name} (uploading)")["id"]
        entries = list(files.items())
        for start in range(0, len(entries), _FILES_PER_BATCH):
            ids = [
                running.http.post("/v1/files", files={"file": entry}, data={"purpose": "assistants"}).json()[
                    "id"
                ]
                for entry in entries[start : start + _FILES_PER_BATCH]
            ]
            post(running, f"/v1/vector_stores/{store_id}/file_batches", file_ids=ids)
        post(running, f"/v1/vector_stores/{store_id}", name=name)
    while running.openai.vector_stores.retrieve(store_id).file_counts.in_progress:
        time.sleep(0.2)
    return store_id


def search(running: Running, store_id: str, query: str, count: int) -> list[dict[str, Any]]:
    return list(
        post(running, f"/v1/vector_stores/{store_id}/search", query=query, max_num_results=count)["data"]
    )


def scifact_files(data: Path) -> dict[str, bytes]:
    with gzip.open(data / "scifact" / "corpus.jsonl.gz") as lines:
        return {
            f"{row['_id']}.txt": f"{row['title']} {row['text']}".encode() for row in map(json.loads, lines)
        }


def scifact_claims(data: Path) -> dict[str, str]:
    rows = map(json.loads, (data / "scifact" / "queries.jsonl").read_bytes().splitlines())
    return {row["_id"]: row["text"] for row in rows}


def scifact_relevant(data: Path) -> dict[str, set[str]]:
    """The files that bear on each claim."""
    relevant = defaultdict(set)
    with (data / "scifact" / "qrels.tsv").open() as lines:
        for row in csv.DictReader(lines, delimiter="\t"):
            if int(row["score"]):
                relevant[row["query-id"]].add(f"{row['corpus-id']}.txt")
    return relevant


def ndcg_at_10(files_of_hits: Sequence[str], relevant: set[str]) -> float:
    """A search returns chunks, and a file ranks where its best chunk does."""
    found = [rank for rank, name in enumerate(list(dict.fromkeys(files_of_hits))[:10]) if name in relevant]
    ideal = range(min(10, len(relevant)))
    return sum(1 / math.log2(r + 2) for r in found) / sum(1 / math.log2(r + 2) for r in ideal)


def xquad(data: Path, language: str) -> tuple[dict[str, bytes], list[Question]]:
    """A file for each paragraph. Their names say nothing of their subject, since names are searched too."""
    files, questions = {}, []
    articles = json.loads((data / "xquad" / f"xquad.{language}.json").read_bytes())["data"]
    for number, article in enumerate(articles):
        for paragraph in article["paragraphs"]:
            name = f"p{len(files)}.txt"
            files[name] = paragraph["context"].encode()
            questions += [
                Question(
                    asked["question"], tuple(answer["text"] for answer in asked["answers"]), name, number
                )
                for asked in paragraph["qas"]
            ]
    return files, questions


def sample_documents(data: Path) -> tuple[dict[str, bytes], list[dict[str, Any]]]:
    manifest = json.loads((data / "documents" / "manifest.json").read_bytes())
    return {entry["file"]: (data / "documents" / entry["file"]).read_bytes() for entry in manifest}, manifest
