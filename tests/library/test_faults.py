"""Lost records, lost indexes, kills, full disks and many stores: nothing is lost or left behind."""

import resource
import shutil
import subprocess
from contextlib import suppress
from unittest.mock import patch

import psutil
import pytest

from rushlight_rag.errors import RagError, StoreError, UnavailableStoreError
from rushlight_rag.index.sqlite.index import SqliteIndex
from rushlight_rag.library import PageRequest, StoreDraft
from rushlight_rag.library.removal import Removal
from tests.support.library import (
    HoldingEmbedder,
    add,
    backend_settings,
    files_holding,
    idle,
    names_found,
    open_library,
    queue,
    serving_words,
    texts,
    upload,
)
from tests.support.needs import needs_root
from tests.support.provisioning import wait_until
from tests.support.server import error_of


@pytest.mark.parametrize("loss", ["missing", "empty"])
def test_a_start_without_the_records_deletes_nothing(home, embedder, tmp_path, loss, caplog):
    with open_library(home, embedder) as library:
        entry = queue(library, "a.txt", b"precious")
        idle(library)
    (home / "library.db").rename(tmp_path / "saved")
    if loss == "empty":
        (home / "library.db").touch()
    with open_library(home, embedder) as library:
        assert library.files(PageRequest()).items == []
    assert "no record of 1 uploads" in caplog.text
    (tmp_path / "saved").replace(home / "library.db")
    with open_library(home, embedder) as library, library.open_file(library.file(entry.file_id)) as stream:
        assert (stream.read(), texts(library)) == (b"precious", ["precious"])


def test_older_records_do_not_show_what_they_never_knew(home, embedder, tmp_path):
    for text in b"early", b"late":
        with open_library(home, embedder) as library:
            queue(library, "a.txt", text)
            idle(library)
        shutil.copy(home / "library.db", tmp_path / text.decode())
    shutil.copy(tmp_path / "early", home / "library.db")
    with open_library(home, embedder) as library:
        assert [passage.text for passage in library.search(["docs"], "late", limit=1)] == ["early"]


@pytest.mark.parametrize("while_running", [False, True])
@pytest.mark.parametrize("loss", ["deleted", "emptied", "overwritten"])
def test_a_lost_index_is_built_again_and_said_to_be(home, embedder, loss, while_running):
    def lose():
        (path,) = (home / "stores").glob("*.db")
        path.unlink() if loss == "deleted" else path.write_bytes(b"" if loss == "emptied" else b"x" * 99_999)

    def check(library):
        with embedder.holding(), pytest.raises(StoreError, match="being built again"):
            texts(library)
        assert idle(library).summary().record.rebuilt_at
        assert texts(library) == ["HOLD on"]

    embedder.released.set()
    with open_library(home, embedder) as library:
        queue(library, "a.txt", b"HOLD on")
        idle(library)
        if while_running and loss != "overwritten":  # An open file's pages are cached.
            lose()
            check(library)
            return
    lose()
    embedder.released.clear()
    with open_library(home, embedder) as library:
        check(library)


def test_a_lost_collection_is_built_again(home, embedder):
    rag = backend_settings("qdrant", home)
    with open_library(home, embedder, rag) as library:
        queue(library, "a.txt", b"kept")
        idle(library)
    shutil.rmtree(rag["qdrant_path"])
    with open_library(home, embedder, rag) as library:
        with suppress(StoreError):
            assert texts(library) == ["kept"]
        assert (idle(library).summary().record.rebuilt_at > 0, texts(library)) == (True, ["kept"])


def test_a_store_keeps_its_embedder_however_that_is_spelt(home, embedder):
    with open_library(home, embedder, {"embedder": "WORDS"}) as library:
        queue(library, "a.txt", b"kept")
        assert idle(library).record.embedder == "words"
    with open_library(home, HoldingEmbedder("other"), others=[embedder]) as library:
        assert texts(library) == ["kept"]
    with open_library(home, HoldingEmbedder("other")) as library, pytest.raises(RagError, match="words"):
        texts(library)


def test_the_next_start_finishes_a_deletion(home, embedder):
    with open_library(home, embedder) as library:
        entry = queue(library, "secretname.txt", b"secrettext")
        idle(library)
        other = library.store_named(StoreDraft("other"))
        other.put_note("a", "secretnote", {})
        with patch.object(Removal, "erase"):
            library.delete_file(entry.file_id)
            library.delete_store("other")
            assert (texts(library), len(files_holding(home, "secret")) > 2) == ([], True)
            shutil.copytree(home, killed := home.with_name("killed"))
    with open_library(killed, embedder):
        assert files_holding(killed, "secret") == []


def test_an_upload_that_a_kill_cut_short_is_whole_or_gone(home, embedder):
    with open_library(home, embedder) as library:
        entry = queue(library, "a.txt", b"recorded")
    (home / "files" / entry.file_id).rename(home / "files" / f"{entry.file_id}.part")
    (home / "files" / "file-0.part").write_text("half")
    with open_library(home, embedder) as library:
        assert [path.name for path in (home / "files").iterdir()] == [entry.file_id]


def test_a_removal_during_indexing_leaves_no_text(library, embedder, home):
    with embedder.holding():
        entry = queue(library, "a.txt", b"HOLD retracted")
        assert embedder.reached.wait(60)
        library.delete_file(entry.file_id)
    queue(library, "b.txt", b"kept")
    idle(library)
    assert (texts(library), files_holding(home, "retracted")) == (["kept"], [])


def test_a_removal_during_the_write_leaves_no_text(library, home):
    put, written = SqliteIndex.put, []

    def withdraw_first(index, file, *rest):
        with patch.object(Removal, "erase"):
            library.delete_file(file.id)
        written.append(put(index, file, *rest))

    with patch.object(SqliteIndex, "put", withdraw_first):
        queue(library, "a.txt", b"retracted")
        wait_until(lambda: written)
    assert texts(library) == []
    wait_until(lambda: not files_holding(home, "retracted"))


def test_a_store_that_is_down_for_a_moment_fails_no_file(library):
    put, outages = SqliteIndex.put, [UnavailableStoreError("It is restarting.")]

    def put_once_it_is_back(*arguments):
        if outages:
            raise outages.pop()
        put(*arguments)

    with patch.object(SqliteIndex, "put", put_once_it_is_back):
        entry = queue(library, "a.txt", b"patient")
        assert (idle(library).file(entry.file_id).status, outages) == ("completed", [])


def test_deleting_one_store_leaves_the_others_whole(shared_server):
    stores = shared_server.openai.vector_stores
    shared = upload(shared_server, "shared.txt", "In all three.")
    first, doomed, last = (stores.create(file_ids=[shared]).id for _ in range(3))
    for store in first, doomed, last:
        add(shared_server, store, f"{store}.txt", "Its own.")
        wait_until(lambda: stores.retrieve(store).status == "completed")  # noqa: B023
    stores.delete(doomed)
    for store in first, last:
        assert sorted(names_found(shared_server, store, "a")) == ["shared.txt", f"{store}.txt"]
    assert shared_server.openai.files.content(shared).text == "In all three."


def test_many_stores_need_few_descriptors(library):
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (psutil.Process().num_fds() + 100, limit[1]))
    try:
        for number in range(40):
            library.store_named(StoreDraft(f"s{number}")).put_note("a", f"text {number}", {})
        found = [library.search([f"s{number}"], "text")[0].text for number in range(40)]
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limit)
    assert found == [f"text {number}" for number in range(40)]


@pytest.fixture
def small_disk(tmp_path):
    needs_root()
    (disk := tmp_path / "disk").mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=16m", "none", disk], capture_output=True
    ).returncode:
        pytest.skip("This machine lets nobody mount a file system.")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def fill(disk):
    with (disk / "filler").open("ab", buffering=0) as filler, pytest.raises(OSError, match="No space"):  # noqa: PT012
        while True:
            filler.write(bytes(4096))


@pytest.mark.parametrize("restart", [False, True])
def test_on_a_full_disk_documents_can_be_read_and_deleted(small_disk, restart):
    def check(server):
        assert set(names_found(server, "s", "a")) == {"a.txt", "b.txt"}
        form = {"files": {"file": ("c.txt", b"c")}, "data": {"purpose": "assistants"}}
        assert "is full" in error_of(server.http.post("/v1/files", **form), 507)["message"]
        server.openai.files.delete(doomed.id)
        assert (names_found(server, "s", "a"), files_holding(home, "unwanted")) == (["b.txt"], [])

    with serving_words(home := small_disk / "home") as server:
        server.openai.vector_stores.create(name="s")
        doomed = add(server, "s", "a.txt", "An unwanted line.\n" * 2000)
        add(server, "s", "b.txt", "a")
        if not restart:
            fill(small_disk)
            check(server)
            return
    fill(small_disk)
    with serving_words(home) as server:
        check(server)


def test_records_that_turn_out_damaged_have_a_code_of_their_own(tmp_path):
    with serving_words(tmp_path) as server:
        upload(server, "a.txt", "a")
    with (tmp_path / "library.db").open("r+b") as records:
        records.seek(4096)  # The table of files is the first.
        records.write(b"\xff" * 4096)
    with serving_words(tmp_path) as server:
        response = server.http.get("/v1/files")
    assert error_of(response, 500)["code"] == "storage_failed"
    assert response.headers["x-should-retry"] == "false"
