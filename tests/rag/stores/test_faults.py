"""Every store, killed before each of its writes, and opened in the format that was released."""

import shutil
from contextlib import closing, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from unittest.mock import ANY

import apsw
import pytest
from qdrant_client import QdrantClient, models

from rushlight_rag.errors import RagError
from rushlight_rag.index.filters import parse_filter
from rushlight_rag.index.fusion import holders, search
from rushlight_rag.index.qdrant.attached import AttachedQdrantIndex
from tests.support.embedder import WordEmbedder
from tests.support.stores import SqliteBackend, bytes_kept, put_texts

# Written by bd47adb with `put_texts`: the chunks below, and one more file that it removed again.
FORMAT_1 = Path(__file__).parents[2] / "fixtures" / "stores-format-1.zip"
FORMAT_2 = FORMAT_1.with_name("stores-format-2.zip")
RELEASED = ["A red car.", "Pumping stations.", "Zanzibar makes them."]
OLD, NEW = ["Zanzibar 1", "Zanzibar 2", "Zanzibar 3"], ["Quokka 1", "Quokka 2"]
BLUE = {"team": "blue"}


@pytest.fixture
def embedder():
    return WordEmbedder(dimensions=32)


def texts(store, embedder):
    return sorted(passage.text for passage in search([store], embedder, "Zanzibar Quokka", limit=50))


def was_killed(backend, step, act):
    """Lets nothing reach the disk from the given write on, and then starts afresh."""
    writes = count()

    def before_write():
        if next(writes) >= step:
            raise apsw.IOError("killed")

    with suppress(RagError), backend.stepping(before_write):
        act()
    backend.restart()
    return next(writes) > step


def steps(backend):
    """A SQLite commit is dozens of writes, to a log in which only the last counts."""
    return count(0, 7 if isinstance(backend, SqliteBackend) else 1)


@pytest.mark.parametrize("finish", ["put", "remove"])
def test_a_killed_put_leaves_one_whole_version_and_can_be_finished(backend, embedder, finish):
    seen = []
    for step in steps(backend):
        put_texts(backend.open(embedder.spec), embedder, "a", *OLD)
        backend.restart()
        if not was_killed(backend, step, lambda: put_texts(backend.open(embedder.spec), embedder, "a", *NEW)):
            break
        store = backend.open(embedder.spec)
        seen.append(texts(store, embedder))
        assert [chunk.text for chunk, _ in store.chunks("a")] == seen[-1]
        if finish == "put":
            put_texts(store, embedder, "a", "Third")
        else:
            store.remove(["a"])
        assert texts(store, embedder) == (["Third"] if finish == "put" else [])
        assert b"Zanzibar" not in (kept := bytes_kept(backend))
        assert b"Quokka" not in kept
    assert {tuple(version) for version in seen} == {tuple(OLD), tuple(NEW)}


def test_a_killed_removal_leaves_all_or_nothing_and_can_be_finished(backend, embedder):
    seen = []
    for step in steps(backend):
        put_texts(backend.open(embedder.spec), embedder, "a", *OLD)
        backend.restart()
        if not was_killed(backend, step, lambda: backend.open(embedder.spec).remove(["a"])):
            break
        store = backend.open(embedder.spec)
        seen.append(tuple(texts(store, embedder)))
        store.remove(["a"])
        assert b"Zanzibar" not in bytes_kept(backend)
    assert set(seen) == {tuple(OLD), ()}


def test_a_killed_change_of_attributes_reaches_every_chunk_or_none(backend, embedder):
    seen = set()
    for step in steps(backend):
        put_texts(backend.open(embedder.spec), embedder, "a", *OLD, team="red")
        backend.restart()
        if not was_killed(backend, step, lambda: backend.open(embedder.spec).set_attributes("a", BLUE)):
            break
        found = search([backend.open(embedder.spec)], embedder, "Zanzibar")
        seen.add(tuple(passage.attributes["team"] for passage in found))
    assert seen == {("red",) * 3, ("blue",) * 3}


def install_released(backend, tmp_path, name="store", archive=FORMAT_1):
    shutil.unpack_archive(archive, released := tmp_path / "released")
    if isinstance(backend, SqliteBackend):
        backend.folder.mkdir(exist_ok=True)
        shutil.copy(released / "sqlite" / "store.sqlite", backend.folder / f"{name}.sqlite")
        return
    with (
        closing(QdrantClient(path=str(released / "qdrant"))) as source,
        backend.connection.client() as client,
    ):
        params = source.get_collection("store").config.params
        points = source.scroll("store", limit=100, with_vectors=True)[0]
        client.create_collection(
            collection := backend.collection(name), params.vectors, params.sparse_vectors
        )
        client.upsert(
            collection, [models.PointStruct(id=p.id, vector=p.vector, payload=p.payload) for p in points]
        )
        if not backend.connection.is_local:
            client.create_payload_index(collection, "searchable", models.PayloadSchemaType.BOOL)


def test_a_released_store_opens_whole_and_takes_changes(backend, embedder, tmp_path):
    install_released(backend, tmp_path)
    store = backend.open(embedder.spec)
    older = parse_filter({"type": "lt", "key": "year", "value": 2024})

    best, _ = search([store], embedder, "pumped", filter=older)

    assert (best.text, best.attributes, best.path, best.layout) == (RELEASED[1], {"year": 2023}, "", None)
    assert [chunk.text for chunk, _ in store.chunks("pump")] == RELEASED[1:]
    store.set_attributes("pump", BLUE)
    assert search([store], embedder, "pumped")[0] == replace(best, attributes=BLUE, score=ANY, similarity=ANY)
    assert texts(store, embedder) == RELEASED
    put_texts(store, embedder, "pump", *NEW)
    store.remove(["car"])
    assert texts(store, embedder) == NEW
    assert b"Zanzibar" not in bytes_kept(backend)


def test_a_killed_migration_loses_nothing(backend, embedder, tmp_path):
    for step in count(0, 3 if isinstance(backend, SqliteBackend) else 1):
        install_released(backend, tmp_path, name := f"store{step}")
        if not was_killed(backend, step, lambda name=name: backend.open(embedder.spec, name)):
            break
        assert texts(backend.open(embedder.spec, name), embedder) == RELEASED
    assert step > 0


def test_an_older_store_gains_the_new_terms_even_if_that_is_interrupted(backend, embedder, tmp_path):
    install_released(backend, tmp_path, archive=FORMAT_2)
    assert was_killed(backend, 8, lambda: backend.open(embedder.spec))
    store = backend.open(embedder.spec)

    found = {
        words: [passage.file_id for passage in holders(store, words)]
        for words in ["Haus", "Baum", "猫", "6 March 2031", "XJ-900", "diary", "Old"]
    }

    assert list(found.values()) == [["de"], ["de"], ["zh"], ["day"], ["day"], ["day"], []]
    assert len(store.chunks("many")) == 66
    assert all(len(holders(store, f"line {number}")) == 1 for number in range(0, 66, 5))
    ((chunk, vector),) = store.chunks("day")
    assert vector == pytest.approx(embedder.embed(chunk.text), abs=1e-6)
    store.remove(["day"])
    assert holders(store, "XJ-900") == []
    assert b"Zanzibar" not in bytes_kept(backend)


@pytest.mark.parametrize("backend", ["qdrant", "edge"], indirect=True)
def test_a_released_collection_is_searched_read_only_and_through_its_migration(backend, embedder, tmp_path):
    install_released(backend, tmp_path)
    with backend.stepping(lambda: pytest.fail("A replica wrote.")):
        replica = AttachedQdrantIndex(backend.connection, backend.collection(), embedder.spec)
        assert texts(replica, embedder) == RELEASED
        assert search([replica], embedder, "pumped")[0].text == RELEASED[1]

    put_texts(backend.open(embedder.spec), embedder, "pump", *NEW)

    assert texts(replica, embedder) == [RELEASED[0], *NEW]


def test_opening_a_current_store_writes_nothing(backend, embedder):
    put_texts(backend.open(embedder.spec), embedder, "a", *OLD)
    backend.restart()
    assert not was_killed(backend, 0, lambda: texts(backend.open(embedder.spec), embedder))
