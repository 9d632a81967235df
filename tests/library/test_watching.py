"""A running library follows its folders. With the rescan an hour away, only events can make these pass."""

import shutil
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rushlight_rag.library.ingest import reading
from rushlight_rag.library.roots.settling import SETTLE_SECONDS, Settling
from rushlight_rag.read import ExtractionError, Extractor
from tests.support.library import docs, files_holding, idle, ingest, open_library, texts, write
from tests.support.provisioning import wait_until

EVENTS_ONLY = {"rescan_seconds": 3600}


@pytest.fixture
def root(tmp_path):
    return write(tmp_path / "notes", a="first")


def shows(library, *expected):
    wait_until(lambda: sorted((p.path, p.text) for p in library.search(["docs"], "x")) == sorted(expected))


def test_additions_edits_renames_and_deletions_are_followed(home, embedder, root):
    with open_library(home, embedder, EVENTS_ONLY, docs=[root]) as library:
        (entry,) = idle(library).all_files()
        write(write(root, a="edited") / "new" / "deep", b="added")
        shows(library, ("a.txt", "edited"), ("new/deep/b.txt", "added"))

        (root / "a.txt").rename(root / "a.txt~")  # As an editor saves.
        write(root, draft="savedagain")
        (root / "draft.txt").rename(root / "a.txt")
        embedder.texts.clear()
        (root / "new").rename(root / "old")
        shows(library, ("a.txt", "savedagain"), ("old/deep/b.txt", "added"))
        assert "\nadded" not in embedder.texts
        assert docs(library).file(entry.file_id).path == "a.txt"

        shutil.rmtree(root / "old")
        write(root / "old" / "deep")
        shows(library, ("a.txt", "savedagain"))
        write(root / "old" / "deep", c="anew")
        (root / ".rushlightignore").write_text("a.txt")
        shows(library, ("old/deep/c.txt", "anew"))

        (root / "old" / "deep" / "c.txt").unlink()
        wait_until(lambda: not files_holding(home, "anew") + files_holding(home, "savedagain"))


def test_a_folder_that_goes_and_returns_loses_nothing(home, embedder, root, tmp_path):
    with open_library(home, embedder, EVENTS_ONLY, docs=[root]) as library:
        (entry,) = idle(library).all_files()
        root.rename(tmp_path / "away")
        root.mkdir()
        shows(library)
        root.rmdir()
        (tmp_path / "away").rename(root)
        shows(library, ("a.txt", "first"))
        assert docs(library).all_files() == [entry]


def test_the_rescan_finds_what_sends_no_event(home, embedder, root):
    with (
        patch("watchfiles.watch", side_effect=OSError("no more watches")),
        open_library(home, embedder, {"rescan_seconds": 0.2}, docs=[root]) as library,
    ):
        idle(library)
        write(root, a="second")
        shows(library, ("a.txt", "second"))


def test_only_a_watched_root_is_followed_and_it_stays_so(home, embedder, root, tmp_path):
    once, single = write(tmp_path / "once", b="once"), write(tmp_path / "single", c="one", d="beside")
    with open_library(home, embedder, EVENTS_ONLY) as library:
        ingest(library, once)
        ingest(library, root, single / "c.txt", watch=True)
        write(once, b="unseen")
        write(single, c="two")
        shows(library, ("a.txt", "first"), ("b.txt", "once"), ("c.txt", "two"))
        ingest(library, single / "c.txt", watch=False)
    write(root, a="second")
    write(single, c="three")
    with open_library(home, embedder, EVENTS_ONLY) as library:
        idle(library)
        assert texts(library) == ["once", "second", "two"]


@given(st.lists(st.tuples(st.sampled_from([0.1, 0.5, 1.0]), st.sampled_from([None, 1, 2])), max_size=30))
def test_a_file_is_taken_only_once_it_has_stayed_the_same_for_a_moment(looks):
    settling, now, size, changed_at, was_changing = Settling(), 0.0, None, None, False
    settling.observe({}, now)
    for step, seen in looks:
        now += step
        changed_at, size = now if seen != size else changed_at, seen
        is_changing = changed_at is not None and now - changed_at < SETTLE_SECONDS
        assert bool(settling.observe({"a": size} if size else {}, now)) == (was_changing and not is_changing)
        assert ("a" in settling.changing) == (was_changing := is_changing)


def test_a_file_that_never_stops_growing_is_taken_in_the_end():
    settling = Settling()
    assert sum(len(settling.observe({"log": second}, second)) for second in range(100)) == 2


def test_a_file_that_was_away_or_locked_when_its_turn_came_is_indexed_later(home, embedder, root):
    extract, regular_file = Extractor.extract, reading._regular_file
    absences, failures = [None, None], [ExtractionError("unreadable", "Another program has it open.")]

    def once_locked(*arguments, **options):
        if failures:
            raise failures.pop()
        return extract(*arguments, **options)

    with (
        patch.object(
            reading, "_regular_file", lambda path: absences.pop() if absences else regular_file(path)
        ),
        patch.object(Extractor, "extract", once_locked),
        patch("rushlight_rag.library.ingest.indexer._RETRY_FAILED_SECONDS", 0),
        open_library(home, embedder, {"rescan_seconds": 0.2}, docs=[root]) as library,
    ):
        shows(library, ("a.txt", "first"))
    assert absences == failures == []
