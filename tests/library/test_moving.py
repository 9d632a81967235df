"""A store moves to another embedder while it is searched and changed."""

import pytest

from tests.library.test_notes import found, put
from tests.support.library import HoldingEmbedder, backend_settings, files_holding, serving_words
from tests.support.provisioning import wait_until
from tests.support.server import error_of


def move(server, store, embedder):
    return server.http.post(f"/v1/vector_stores/{store}", json={"rushlight": {"embedder": embedder}})


def own(server, store):
    return server.openai.vector_stores.retrieve(store).rushlight


@pytest.fixture
def other():
    return HoldingEmbedder("other", dimensions=64)


@pytest.mark.parametrize("kind", ["sqlite", "qdrant"])
def test_a_store_stays_searchable_and_whole_through_a_move_and_a_restart(home, embedder, other, kind):
    embedder.released.set()
    options = {"rag": backend_settings(kind, home), "others": [other]}
    with serving_words(home, embedder, **options) as server:
        store = server.openai.vector_stores.create().id
        ids = {
            key: put(server, store, key, text)["id"]
            for key, text in {"a": "doomed", "b": "stale", "c": "c", "d": "HOLD"}.items()
        }
        with other.holding():
            assert move(server, store, "other").json()["rushlight"]["moving_to"]["embedder"] == "other"
            assert other.reached.wait(60)
            server.openai.files.delete(ids["a"])
            put(server, store, "b", "fresh")
            server.openai.vector_stores.files.update(ids["c"], vector_store_id=store, attributes={"n": 1})
            expected = [("b", "fresh", {}), ("c", "c", {"n": 1}), ("d", "HOLD", {})]
            assert (sorted(found(server, store)), own(server, store)["embedder"]) == (expected, "words")
            assert files_holding(home, "doomed") == files_holding(home, "stale") == []
    with serving_words(home, embedder, **options) as server:
        wait_until(lambda: own(server, store)["embedder"] == "other")
        embedder.texts.clear()
        put(server, store, "e", "later")
        assert (sorted(found(server, store)), embedder.texts) == ([*expected, ("e", "later", {})], [])
        wait_until(lambda: not [*home.rglob(f"{store}.db"), *home.rglob(store)])
        server.openai.vector_stores.delete(store)
        assert files_holding(home, "fresh") == []


def test_a_move_needs_its_embedder_and_can_be_called_off(home, embedder, other):
    embedder.released.set()
    with serving_words(home, embedder, others=[other]) as server:
        store = server.openai.vector_stores.create().id
        put(server, store, "a", "first")
        put(server, store, "b", "HOLD")
        assert error_of(move(server, store, "missing"), 428)["code"] == "model_not_provisioned"
        with other.holding():
            move(server, store, "other")
            assert other.reached.wait(60)
            assert move(server, store, "words").json()["rushlight"]["moving_to"] is None
        assert (len(found(server, store)), len(list(home.glob("stores/*.db")))) == (2, 1)


def test_stores_with_different_embedders_are_searched_together(home, embedder, other):
    with serving_words(home, embedder, others=[other]) as server:
        for name in "words", "other":
            server.http.put(f"/v1/vector_stores/{name}", json={"rushlight": {"embedder": name}})
            put(server, name, name, f"About {name}.")
        passages = server.parts.library.search(["words", "other"], "About other.")
        assert ([passage.title for passage in passages], own(server, "other")["embedder"]) == (
            ["other", "words"],
            "other",
        )
