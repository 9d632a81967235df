"""Listing a store and reading a file through show what a search could find, and no more."""

import io

import pytest

from rushlight_rag.index.filters import parse_filter
from rushlight_rag.library import Options
from tests.support.library import HELD_WORD, backend_settings, docs, idle, open_library, queue, write


def add(library, name, text, **options):
    file = library.upload(name, "assistants", io.BytesIO(text.encode()))
    return docs(library).add_file(file.id, Options(**options)).file_id


def shelf(library, **options):
    return library.shelf(["docs"], **options)


@pytest.mark.parametrize("backend", ["sqlite", "qdrant"])
def test_a_file_is_read_in_order_and_each_sentence_once(home, embedder, backend):
    sentences = [f"Lamp {number} hangs in room {number * 7}." for number in range(60)]
    with open_library(home, embedder, rag=backend_settings(backend, home)) as library:
        file_id = add(library, "lamps.txt", " ".join(sentences), chunk_tokens=40, overlap_tokens=16)
        idle(library)
        passages = shelf(library, base_url="http://here").passages(file_id)
    assert len(passages) > 5
    assert " ".join(passage.text for passage in passages) == " ".join(sentences)
    assert {(p.title, p.url.startswith("http://here")) for p in passages} == {("lamps.txt", True)}


def test_the_list_tells_read_from_pending_and_unread(library, embedder):
    add(library, "b.txt", "Read.")
    add(library, "A.txt", "")
    idle(library)
    with embedder.holding():
        held = queue(library, "c.txt", HELD_WORD.encode())
        states = {file.name: (file.searchable, bool(file.problem)) for file in shelf(library).files()}
        assert states == {"A.txt": (False, True), "b.txt": (True, False), "c.txt": (False, False)}
        assert shelf(library).passages(held.file_id) == []


def test_filters_hold_as_they_do_for_a_search(library):
    attributes = [{"team": "red", "size": 1}, {"team": "blue", "size": True}, {"size": 2.5}, {}]
    ids = [add(library, f"{n}.txt", f"Text {n}.", attributes=each) for n, each in enumerate(attributes)]
    idle(library)
    leaves = [
        {"type": kind, "key": key, "value": value}
        for kind, key, value in [
            *(("eq", "size", 1), ("eq", "size", True), ("ne", "team", "red"), ("gt", "size", 0)),
            *(("lte", "size", 1), ("in", "team", ["red", "blue"]), ("nin", "size", [2.5])),
        ]
    ]
    for raw in [*leaves, {"type": "or", "filters": leaves[:2]}, {"type": "and", "filters": leaves[2:4]}]:
        condition = parse_filter(raw)
        found = {passage.file_id for passage in library.search(["docs"], "text", filter=condition)}
        filtered = shelf(library, filter=condition)
        assert {file.id for file in filtered.files()} == set(filter(filtered.passages, ids)) == found


def test_hidden_and_removed_files_are_neither_listed_nor_read(home, embedder, tmp_path):
    root = write(tmp_path / "notes", away="present")
    with open_library(home, embedder, docs=[root]) as library:
        removed = add(library, "removed.txt", "Gone.")
        idle(library).remove_file(removed)
        (away,) = shelf(library).files()
        assert [p.path for p in shelf(library).passages(away.id)] == ["away.txt"]
    (root / "away.txt").unlink()
    with open_library(home, embedder, docs=[root]) as library:
        idle(library)
        assert (
            shelf(library).files()
            == shelf(library).passages(away.id)
            == shelf(library).passages(removed)
            == []
        )
