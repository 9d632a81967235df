"""Expiry, limits and pacing, on a library with no server around it."""

import threading
import time
from unittest.mock import patch

import pytest

from rushlight_rag.errors import RagError
from rushlight_rag.library import StoreDraft
from tests.support import documents
from tests.support.library import docs, files_holding, idle, ingest, open_library, queue, texts
from tests.support.provisioning import wait_until

PACING = "rushlight_rag.library.ingest.pacing"


def test_files_and_stores_expire(home, embedder):
    now = [1000.0]
    with open_library(home, embedder, clock=lambda: now[0]) as library:
        library.create_store(StoreDraft("docs", expires_days=1), {})
        queue(library, "a.txt", b"fleeting", expires_seconds=3600)
        queue(library, "b.txt", b"lasting")
        idle(library)
        now[0] += 80_000
        wait_until(lambda: texts(library) == ["lasting"] and not files_holding(home, "fleeting"))
    now[0] += 80_000
    with open_library(home, embedder, clock=lambda: now[0]) as library:
        idle(library).put_note("a", "noted", {})
        assert docs(library).record.state == "live", "the search was activity"
        now[0] += 90_000
        wait_until(lambda: not files_holding(home / "stores", "lasting") + files_holding(home, "noted"))
        with pytest.raises(RagError, match="expired"):
            texts(library)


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
        ingest(library, path)
        (entry,) = docs(library).all_files()
        assert (entry.status, entry.error_code) == ("failed", reason)
        assert ingest(library, path).queued == {entry.file_id}


def test_indexing_waits_while_a_turn_runs(home, embedder):
    turn_over, asked = threading.Event(), []

    def busy():
        asked.append(threading.current_thread().name)
        return not turn_over.is_set()

    with (
        patch(f"{PACING}._LONGEST_REST_SECONDS", 600),
        patch(f"{PACING}._WORK_SECONDS", 0),
        open_library(home, embedder, busy=busy) as library,
    ):
        entry = queue(library, "a.txt", b"unhurried")
        wait_until(lambda: len(asked) > 3)
        assert not any("unhurried" in text for text in embedder.texts)
        turn_over.set()
        assert idle(library).file(entry.file_id).status == "completed"
        assert any(name.startswith("embed") for name in asked), "each chunk gives way, too"


def test_a_server_that_is_never_idle_still_indexes(home, embedder):
    with (
        patch(f"{PACING}._LONGEST_REST_SECONDS", 0.05),
        patch(f"{PACING}._WORK_SECONDS", 0),
        open_library(home, embedder, busy=lambda: True) as library,
    ):
        entry = queue(library, "a.txt", b"patient")
        assert idle(library).file(entry.file_id).status == "completed"


def test_a_small_change_does_not_wait_for_a_turn(home, embedder):
    with (
        patch(f"{PACING}._LONGEST_REST_SECONDS", 600),
        patch.object(time, "thread_time", lambda: 0.0),
        open_library(home, embedder, busy=lambda: True) as library,
    ):
        assert docs(library).put_note("a", "prompt", {}).status == "completed"
