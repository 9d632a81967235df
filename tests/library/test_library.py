"""Folders, expiry, limits and pacing, on a library with no server around it."""

import io
import os
import shutil
import threading
from unittest.mock import patch

import pytest

from rushlight.errors import RushlightError
from rushlight.state.entries import Options
from tests.support import documents
from tests.support.library import HoldingEmbedder, files_holding, open_library
from tests.support.provisioning import wait_until


@pytest.fixture
def embedder():
    return HoldingEmbedder()


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def library(home, embedder):
    with open_library(home, embedder) as opened:
        yield opened


def write(folder, **texts):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        (folder / f"{name}.txt").write_text(text)
    return folder


def sync(library, *paths):
    report = library.sync(paths, "docs")
    wait_until(
        lambda: not library.files_pending(["docs"]) and not library.entries.awaits_erasure(report.store_id)
    )
    return report


def texts(library):
    return sorted(passage.text for passage in library.search(["docs"], "anything", limit=50))


def queue(library, name, content, expires_seconds=None):
    file = library.files.upload(name, "assistants", io.BytesIO(content), expires_seconds)
    return library.add_file(library.stores.get_or_create("docs").id, file.id, Options())


def finished(library, entry):
    wait_until(lambda: not library.files_pending(["docs"]))
    return library.entries.get(entry.store_id, entry.file_id)


def test_a_sync_does_what_changed_under_its_root_alone(library, embedder, tmp_path, home):
    root = write(tmp_path / "notes", same="same", touched="touched", edited="firstdraft", gone="goneforgood")
    sync(library, root, write(tmp_path / "notes-too", other="other"))
    finished(library, queue(library, "upload.txt", b"upload"))
    assert len(list((home / "files").iterdir())) == 1

    os.utime(root / "touched.txt", (1, 1))
    (root / "gone.txt").unlink()
    (tmp_path / "notes-too" / "other.txt").unlink()
    write(write(root, edited="second") / "deep", new="new")
    embedder.texts.clear()
    report = sync(library, root)
    assert (sorted(map(str.strip, embedder.texts)), report.removed) == (["new", "second"], 1)
    assert texts(library) == ["new", "other", "same", "second", "touched", "upload"]
    assert files_holding(home, "goneforgood") == files_holding(home, "firstdraft") == []
    assert not sync(library, root / "deep" / "..").queued


def test_a_missing_root_is_refused_and_nothing_changes(library, tmp_path):
    first, second = write(tmp_path / "first", a="a"), write(tmp_path / "second", b="b")
    sync(library, first, second)
    (first / "a.txt").unlink()
    shutil.rmtree(second)
    with pytest.raises(RushlightError, match="second cannot be read"):
        library.sync([first, second], "docs")
    assert texts(library) == ["a", "b"]


def test_links_hidden_files_and_the_data_folder_are_not_shared(library, tmp_path):
    root = write(tmp_path, plain="plain")
    (root / ".env").write_text("hidden")
    (root / "link.txt").symlink_to(write(tmp_path / ".outside", secret="secret") / "secret.txt")
    os.mkfifo(root / "pipe.txt")
    assert {path.name for path in sync(library, root).skipped} == {"link.txt", "pipe.txt"}
    assert texts(library) == ["plain"]


def test_an_original_is_given_only_as_it_was_indexed_and_never_deleted(library, tmp_path):
    ((file_id, path),) = sync(library, write(tmp_path / "notes", a="shared")).paths.items()
    assert library.search(["docs"], "shared")[0].url == path.as_uri()
    assert library.contents.text(file_id) == "shared"
    path.write_text("not yet shared")
    with pytest.raises(RushlightError, match="has changed"):
        library.contents.text(file_id)
    library.removal.delete_file(file_id)
    assert (path.exists(), texts(library)) == (True, [])


def test_a_removal_just_before_the_write_leaves_no_text(library, home):
    unsettle = library.entries.unsettle

    def withdraw_first(entry):
        library.removal.withdraw_files([entry.file_id])
        return unsettle(entry)

    with patch.object(library.entries, "unsettle", withdraw_first):
        queue(library, "a.txt", b"withdrawn")
        wait_until(lambda: not library.files_pending(["docs"]))
    finished(library, queue(library, "b.txt", b"kept"))
    assert (texts(library), files_holding(home, "withdrawn")) == (["kept"], [])


def test_a_lost_index_is_built_again_and_another_embedder_is_refused(home, embedder):
    with open_library(home, embedder) as library:
        entry = finished(library, queue(library, "a.txt", b"kept"))
    with (
        open_library(home, HoldingEmbedder("other")) as library,
        pytest.raises(RushlightError, match="words"),
    ):
        texts(library)
    shutil.rmtree(home / "stores")
    with open_library(home, embedder) as library:
        texts(library)
        assert (finished(library, entry).status, texts(library)) == ("completed", ["kept"])


def test_files_and_stores_expire(home, embedder):
    now = [1000.0]
    with open_library(home, embedder, clock=lambda: now[0]) as library:
        library.stores.create("docs", expires_days=1)
        queue(library, "a.txt", b"fleeting", expires_seconds=3600)
        finished(library, queue(library, "b.txt", b"lasting"))
        now[0] += 80_000
        library.removal.catch_up()
        assert (texts(library), files_holding(home, "fleeting")) == (["lasting"], [])
        now[0] += 80_000
        library.removal.catch_up()
        assert library.stores.get("docs").state == "live", "the search was activity"
        now[0] += 10_000
        library.removal.catch_up()
        with pytest.raises(RushlightError, match="expired"):
            texts(library)
        assert files_holding(home / "stores", "lasting") == []


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"limits": {"upload_bytes": 100}}, "too_large"),
        ({"limits": {"unpacked_bytes": 100_000}}, "too_large"),
        ({"rag": {"reader_memory_bytes": 1}}, "too_large"),
        ({"rag": {"reader_timeout_seconds": 0.001}}, "timeout"),
    ],
)
def test_each_limit_fails_a_file_and_a_sync_tries_it_again(home, embedder, tmp_path, settings, reason):
    path = tmp_path / "long.docx"
    path.write_bytes(documents.docx("<w:p><w:r><w:t>Text.</w:t></w:r></w:p>" + "<w:p/>" * 150_000))
    with open_library(home, embedder, **settings) as library:
        (entry,) = library.entries.of_store(sync(library, path).store_id)
        assert (entry.status, entry.error_code) == ("failed", reason)
        assert sync(library, path).queued == {entry.file_id}


def test_indexing_waits_while_a_turn_runs(home, embedder):
    turn_over, asked = threading.Event(), []

    def busy():
        asked.append(threading.current_thread().name)
        return not turn_over.is_set()

    with (
        patch("rushlight.state.pacing._LONGEST_REST_SECONDS", 600),
        open_library(home, embedder, busy=busy) as library,
    ):
        entry = queue(library, "a.txt", b"patient")
        wait_until(lambda: len(asked) > 3)
        assert embedder.texts == []
        turn_over.set()
        assert finished(library, entry).status == "completed"
        assert any(name.startswith("embed") for name in asked), "each chunk gives way, too"


def test_a_server_that_is_never_idle_still_indexes(home, embedder):
    with (
        patch("rushlight.state.pacing._LONGEST_REST_SECONDS", 0.05),
        open_library(home, embedder, busy=lambda: True) as library,
    ):
        assert finished(library, queue(library, "a.txt", b"patient")).status == "completed"
