"""What is particular to a SQLite store: damage, other processes, a full disk and its keyword index."""

import random
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import apsw
import psutil
import pytest

from rushlight_rag.errors import DamagedStoreError, IncompatibleStoreError, RagError, UnavailableStoreError
from rushlight_rag.index.fusion import search
from rushlight_rag.index.sqlite import file as store_file
from rushlight_rag.index.terms import term_id
from tests.support.embedder import WordEmbedder
from tests.support.stores import bytes_on_disk, put_texts, watched_disk


@pytest.fixture
def embedder():
    return WordEmbedder(dimensions=32)


@pytest.fixture
def path(sqlite, embedder):
    store = sqlite.open(embedder.spec)
    put_texts(store, embedder, "kept", "Ordinary words.")
    put_texts(store, embedder, "big", *[f"Zanzibar {i} {'-' * 3000}" for i in range(200)])
    sqlite.close()
    return sqlite.folder / "store.sqlite"


def files_found(store, embedder):
    return {passage.file_id for passage in search([store], embedder, "ordinary Zanzibar", limit=100)}


def test_a_newer_format_is_refused_untouched(sqlite, path, embedder):
    with closing(apsw.Connection(str(path))) as db:
        db.pragma("user_version", 99)
    before = path.read_bytes()
    with pytest.raises(IncompatibleStoreError, match="format 99"):
        sqlite.open(embedder.spec)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "spoil",
    [
        lambda whole: b"Not a database. " * 100,
        lambda whole: whole[: len(whole) // 2],
        lambda whole: whole[:16384] + bytes(len(whole) - 16384),
        lambda whole: whole.replace(b"Ordinary", b"\xff" * 8),
    ],
)
def test_damage_is_named(sqlite, path, embedder, spoil):
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(DamagedStoreError, match=r"store\.sqlite is damaged"):
        files_found(sqlite.open(embedder.spec), embedder)


@pytest.mark.skipif(sys.platform == "win32", reason="An open file cannot be deleted.")
def test_a_write_does_not_put_an_empty_store_in_place_of_a_deleted_one(sqlite, path, embedder):
    store = sqlite.open(embedder.spec)
    path.unlink()
    with pytest.raises(DamagedStoreError, match="is gone"):
        put_texts(store, embedder, "new", "Words.")
    assert not path.exists()


@pytest.mark.skipif(sys.platform == "win32", reason="Counts POSIX descriptors.")
def test_a_search_holds_three_descriptors_and_closing_frees_all(sqlite, path, embedder):
    before = psutil.Process().num_fds()
    files_found(store := sqlite.open(embedder.spec), embedder)
    assert psutil.Process().num_fds() <= before + 3
    store.remove(["kept"])
    store.close()
    assert psutil.Process().num_fds() <= before


def test_a_scrub_that_a_reader_blocks_is_reported_and_made_up(sqlite, path, embedder, monkeypatch):
    monkeypatch.setattr(store_file, "_SCRUB_PATIENCE_SECONDS", 0.05)
    store = sqlite.open(embedder.spec)
    with closing(apsw.Connection(str(path))) as other:
        other.execute("BEGIN; SELECT count(*) FROM files").fetchall()
        with pytest.raises(UnavailableStoreError, match="still in its log"):
            store.remove(["big"])
        assert files_found(store, embedder) == {"kept"}

    put_texts(store, embedder, "another", "Any later write.")

    assert b"Zanzibar" not in bytes_on_disk(sqlite.folder)


def room_for_a_log_of(most_bytes):
    def before_write(name, end):
        if name.endswith("-wal") and end > most_bytes:
            raise apsw.exception_for(apsw.SQLITE_FULL)

    return watched_disk(before_write)


def test_a_removal_takes_steps_that_fit_the_disk(sqlite, path, embedder):
    with room_for_a_log_of(300_000), closing(sqlite.open(embedder.spec)) as store:
        store.remove(["big"])
        assert files_found(store, embedder) == {"kept"}
        assert b"Zanzibar" not in bytes_on_disk(sqlite.folder)


def test_the_file_has_room_for_all_that_a_put_has_logged(sqlite, path, embedder):
    store = sqlite.open(embedder.spec)
    put_texts(store, embedder, "wordy", *(" ".join(f"w{i}x{j}" for j in range(200)) for i in range(5)))
    with closing(apsw.Connection(str(path))) as db:
        assert path.stat().st_size == db.pragma("page_count") * db.pragma("page_size")


def test_with_no_room_at_all_writes_say_so_and_change_nothing(sqlite, path, embedder):
    with room_for_a_log_of(0), closing(sqlite.open(embedder.spec)) as store:
        for write in lambda: store.remove(["big"]), lambda: put_texts(store, embedder, "big", "New."):
            with pytest.raises(RagError) as raised:
                write()
            assert raised.value.code == "insufficient_disk"
        assert files_found(store, embedder) == {"kept", "big"}


_UNDER_A_SIZE_LIMIT = """
import resource, sys
from pathlib import Path
import numpy as np
from rushlight_rag.chunk import Chunk
from rushlight_rag.encode.embedder import EmbedderSpec
from rushlight_rag.errors import RagError
from rushlight_rag.index.protocol import Probe, StoredFile
from rushlight_rag.index.sqlite.index import SqliteIndex

path, vector = Path(sys.argv[1]), np.ones(32, "f")
for limit in 0, path.stat().st_size:
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))
    store = SqliteIndex(path, EmbedderSpec("words", 32))
    print(len(store.candidates(Probe(vector, {}, 500))))
    try:
        store.put(StoredFile("new", "new"), [Chunk("-" * 100_000, "", None, 0)], [vector])
    except RagError as error:
        print(error.code, len(store.chunks("new")))
store.remove(["kept"])
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Needs setrlimit.")
def test_a_store_whose_files_cannot_grow_is_opened_searched_and_erased_from(sqlite, path):
    """With no room for the log's index; then with room in the log, but not in the file, for a put."""
    command = [sys.executable, "-B", "-c", _UNDER_A_SIZE_LIMIT, path]
    done = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[3], check=False)
    assert (done.stdout, done.stderr) == ("201\ninsufficient_disk 0\n" * 2, "")
    assert b"Ordinary" not in bytes_on_disk(sqlite.folder)


def test_keywords_are_erased_whether_cut_out_or_rewritten(sqlite, path, embedder):
    store = sqlite.open(embedder.spec)
    words = random.Random(1).sample([f"marker{i}" for i in range(12)], 12)
    for word in words:
        put_texts(store, embedder, word, word)

    def segments():
        with closing(apsw.Connection(str(path))) as db:
            db.execute("INSERT INTO keywords (keywords) VALUES ('integrity-check')")
            blocks = b"".join(block for (block,) in db.execute("SELECT block FROM keywords_data"))
            return blocks, db.execute("SELECT chunks FROM wear").get

    wears = []
    for word in words:
        tail = str(term_id(word))[-5:].encode()  # A term's start is shared with the one before it.
        assert tail in segments()[0]
        store.remove([word])
        blocks, wear = segments()
        assert tail not in blocks
        wears.append(wear)
    assert min(wears) == 0 < max(wears)
