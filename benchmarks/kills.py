"""Kills a server at random moments, and checks that nothing is lost and nothing deleted stays.

Uploads, notes, stored responses and a followed folder change meanwhile. Every tenth kill falls instead into
the migration of a released data folder. Each server is the real command, forked from a warm process to save
its imports.
"""

import argparse
import importlib
import json
import os
import random
import secrets
import shutil
import signal
import sys
import tempfile
import threading
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from rushlight.cli import main as command
from tests.support.library import files_holding
from tests.support.provisioning import wait_until
from tests.support.real_models import real_home
from tests.support.released import unpack_released
from tests.support.server import copy_models

_MOST_OF_A_KIND = 5


@contextmanager
def server(home: Path, *arguments: str, qdrant: bool) -> Iterator[Callable[[], httpx.Client]]:
    """Yields what waits for the ready line. Leaving kills the server."""
    reading, writing = os.pipe()
    if not (pid := os.fork()):
        sys.stdout = os.fdopen(writing, "w")
        os.environ |= {"RUSHLIGHT_HOME": str(home), "RUSHLIGHT_LOG_LEVEL": "error"}
        os.environ |= {"RUSHLIGHT_RAG__QDRANT_PATH": str(home / "qdrant")} if qdrant else {}
        sys.argv = ["rushlight", "serve", "--port", "0", *arguments]
        try:
            command()
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)
    os.close(writing)
    with os.fdopen(reading) as ready:
        try:
            yield lambda: httpx.Client(
                base_url=json.loads(ready.readline())["url"], timeout=60, trust_env=False
            )
        finally:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)


def ok(response: httpx.Response) -> dict:
    return response.raise_for_status().json()


def found(http: httpx.Client, store: str, query: str = "word") -> list[dict]:
    wait_until(lambda: ok(http.get(f"/vector_stores/{store}"))["status"] == "completed")
    return ok(http.post(f"/vector_stores/{store}/search", json={"query": query, "max_num_results": 50}))[
        "data"
    ]


def words_in(hits: list[dict], key: str) -> dict[str, set[str]]:
    words: dict[str, set[str]] = {}
    for hit in hits:
        words.setdefault(hit[key], set()).update(
            w for w in hit["content"][0]["text"].split() if w[:2] == "zq"
        )
    return words


def text_with(word: str) -> str:
    return "".join(f"# Part {part}\n\nThe word is {word} in this part.\n\n" for part in range(3))


class User:
    """Acts, and remembers. What a kill cut short may have happened or not, but never in part."""

    def __init__(self, folder: Path, chance: random.Random) -> None:
        self.folder, self.chance, self.counts = folder, chance, Counter()
        self.uploads: dict[str, str] = {}  # the word of each file id
        self.attached: set[str] = set()
        self.maybe_deleted: set[str] = set()
        self.notes: dict[str, list[str | None]] = {}  # the acknowledged version, then any other sent
        self.deleted: list[str] = []
        self.deleted_in_folder: list[str] = []
        self.replaced_notes: list[str] = []
        self.in_folder: dict[str, str] = {}

    def change_uploads(self, http: httpx.Client) -> None:
        if len(self.uploads) >= _MOST_OF_A_KIND:
            self.maybe_deleted.add(file_id := self.chance.choice(list(self.uploads)))
            ok(http.delete(f"/files/{file_id}"))
            self._deleted(file_id)
            return
        word = _new_word()
        form = {"files": {"file": (f"{word}.md", text_with(word))}, "data": {"purpose": "assistants"}}
        self.uploads[file_id := ok(http.post("/files", **form))["id"]] = word
        ok(http.post("/vector_stores/uploads/files", json={"file_id": file_id}))
        self.attached.add(file_id)
        rag = {"vector_store_ids": ["uploads"], "mode": "extractive"}
        ok(
            http.post(
                "/responses", json={"model": "none", "input": "What is the word in this part?", "rag": rag}
            )
        )
        self.counts["uploads"] += 1

    def change_notes(self, http: httpx.Client) -> None:
        key = str(self.chance.randrange(_MOST_OF_A_KIND))
        versions = self.notes.setdefault(key, [None])
        versions.append(word := self.chance.choice([None, _new_word(), _new_word()]))
        url = f"/vector_stores/notes/notes/{key}"
        ok(http.put(url, json={"text": text_with(word)}) if word else http.delete(url))
        self._note_is(key, word)
        self.counts["note changes"] += 1

    def change_folder(self, _: httpx.Client) -> None:
        name = f"{secrets.token_hex(3)}.md"
        old = self.chance.choice(list(self.in_folder)) if len(self.in_folder) > 1 else None
        action = (
            self.chance.choice(["rename", "edit", "delete" if len(self.in_folder) > 3 else "add"])
            if old
            else "add"
        )
        if action == "rename":
            (self.folder / old).rename(self.folder / name)
            self.in_folder[name] = self.in_folder.pop(old)
        elif action == "delete":
            (self.folder / old).unlink()
            self.deleted_in_folder.append(self.in_folder.pop(old))
        else:
            if action == "edit":
                self.deleted_in_folder.append(self.in_folder[name := old])
            self.in_folder[name] = _new_word()
            (self.folder / name).write_text(text_with(self.in_folder[name]))
        self.counts[f"folder {action}s"] += 1
        time.sleep(self.chance.uniform(0, 1))

    def check(self, http: httpx.Client, home: Path) -> None:
        for store in "uploads", "notes":
            ok(http.put(f"/vector_stores/{store}"))
        listed = {file["id"] for file in ok(http.get("/files"))["data"] if file["filename"][:2] == "zq"}
        for file_id in self.maybe_deleted - listed:
            self._deleted(file_id)
        self.maybe_deleted.clear()
        _expect_gone(home, self.deleted)
        assert self.uploads.keys() <= listed, "An acknowledged upload is lost."
        assert {path.name for path in home.glob("files/*")} == listed, "The bytes and the records differ."
        for file_id in listed - self.uploads.keys():
            ok(http.delete(f"/files/{file_id}"))
        hits = found(http, "uploads")
        for file_id, word in self.uploads.items():
            assert http.get(f"/files/{file_id}/content").text == text_with(word)
            assert sum(hit["file_id"] == file_id for hit in hits) in (
                (3,) if file_id in self.attached else (0, 3)
            )

        notes = words_in(found(http, "notes"), "filename")
        for key, versions in self.notes.items():
            (word,) = notes.get(key, [None])
            assert word in versions, "An acknowledged version of a note is lost."
            self._note_is(key, word)
        expected = {name: {word} for name, word in self.in_folder.items()}
        assert words_in(found(http, "docs"), "path") == expected, "The store differs from the folder."
        with suppress(AssertionError):  # Text that the start's own look withdrew is erased just after.
            wait_until(lambda: not any(files_holding(home, word) for word in self.deleted_in_folder), 5)
        _expect_gone(home, self.replaced_notes + self.deleted_in_folder)
        self.counts["words checked as gone"] += len(
            self.deleted + self.deleted_in_folder + self.replaced_notes
        )
        self.deleted, self.deleted_in_folder, self.replaced_notes = [], [], []

    def _deleted(self, file_id: str) -> None:
        self.maybe_deleted.discard(file_id)
        self.deleted.append(self.uploads.pop(file_id))

    def _note_is(self, key: str, word: str | None) -> None:
        (self.replaced_notes if word else self.deleted).extend(w for w in self.notes[key] if w and w != word)
        self.notes[key] = [word]


def _new_word() -> str:
    return f"zq{secrets.token_hex(6)}"


def _expect_gone(home: Path, words: list[str]) -> None:
    for word in words:
        assert not (holders := files_holding(home, word)), f"{word} is still in {holders}."


def kill_while_in_use(user: User, home: Path, *, qdrant: bool) -> None:
    failures: list[Exception] = []

    def keep_doing(action: Callable[[httpx.Client], None]) -> None:
        try:
            while not is_over.is_set():
                action(http)
        except httpx.TransportError:
            pass
        except Exception as error:
            failures.append(error)

    is_over, actions = threading.Event(), (user.change_uploads, user.change_notes, user.change_folder)
    threads = [threading.Thread(target=keep_doing, args=(action,)) for action in actions]
    with server(home, "--docs", str(user.folder), qdrant=qdrant) as connect:
        user.check(http := connect(), home)
        for thread in threads:
            thread.start()
        time.sleep(user.chance.uniform(0.02, 1.8))
    is_over.set()
    for thread in threads:
        thread.join()
    http.close()
    if failures:
        raise failures[0]


def kill_while_migrating(folder: Path, chance: random.Random) -> None:
    home = unpack_released(folder, with_its_folder=True)
    with server(home, qdrant=True):
        first_sign = chance.choice(["library.db-wal", "responses.db-wal", "stores/*.db-wal"])
        while not any(home.glob(first_sign)):
            time.sleep(0.0005)
        time.sleep(chance.expovariate(1 / 0.02))
    with server(home, qdrant=True) as connect, connect() as http:
        for kind in "sqlite", "qdrant":
            (hit,) = found(http, kind)
            assert http.get(f"/files/{hit['file_id']}/content").text == hit["content"][0]["text"]
            ok(http.get(f"/responses/{(home / f'{kind}-response.txt').read_text()}"))
        assert {"roses.md", "boiler.txt"} <= {hit["filename"] for hit in found(http, "docs")}
    shutil.rmtree(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--qdrant", action="store_true", help="Keep the stores in Qdrant's local mode.")
    arguments = parser.parse_args()
    for module in "rushlight.app", "rushlight.cli.listening", "qdrant_client":
        importlib.import_module(module)
    chance = random.Random(arguments.seed)
    with tempfile.TemporaryDirectory() as name:
        home, user = Path(name, "home"), User(Path(name, "folder"), chance)
        user.folder.mkdir()
        copy_models(real_home(), home)
        for kill in range(1, arguments.kills + 1):
            if kill % 10:
                kill_while_in_use(user, home, qdrant=arguments.qdrant)
            else:
                kill_while_migrating(Path(name, "released"), chance)
                print(f"{kill} kills: {dict(user.counts)}", flush=True)
        with server(home, "--docs", str(user.folder), qdrant=arguments.qdrant) as connect, connect() as http:
            user.check(http, home)
    print(f"Nothing was lost or left behind in {arguments.kills} kills: {dict(user.counts)}")


if __name__ == "__main__":
    main()
