"""Qdrant collections attached by name, and stores that are out of reach."""

import socket
from contextlib import closing

import pytest
from qdrant_client import QdrantClient, models

from rushlight.errors import RushlightError
from tests.support.embedder import WordEmbedder
from tests.support.library import add, names_found, open_library, serving_words, upload
from tests.support.server import error_of

ARTICLES = {"Otters": "Otters float on their backs.", "Herons": "Herons wait in shallow water."}


def test_a_collection_of_another_program_is_searched_cited_and_never_changed(home, script):
    embedder, path = WordEmbedder(), home / "qdrant"
    points = [
        models.PointStruct(
            id=n,
            vector=embedder.embed(text).tolist(),
            payload={"page_content": text, "metadata": {"name": name, "year": 2020 + n}},
        )
        for n, (name, text) in enumerate(ARTICLES.items())
    ]
    with closing(QdrantClient(path=str(path), force_disable_check_same_thread=True)) as client:
        client.create_collection("theirs", models.VectorParams(size=384, distance=models.Distance.COSINE))
        client.upsert("theirs", points)
    fields = {"text": "page_content", "title": "metadata.name", "attributes": "metadata"}
    attach = {
        "wiki": {"collection": "theirs", "fields": fields},
        "unmapped": {"collection": "theirs"},
        "absent": {"collection": "nowhere"},
    }
    with serving_words(home, embedder, script, rag={"qdrant_path": path, "attach": attach}) as server:
        assert {store.name for store in server.openai.vector_stores.list()} == set(attach)
        assert names_found(server, "wiki", "otters float") == ["Otters", "Herons"]
        later = {"type": "gt", "key": "year", "value": 2020}
        assert names_found(server, "wiki", "otters float", filters=later) == ["Herons"]

        question = [{"role": "user", "content": "Do otters float on their backs?"}]
        reply = server.chat(messages=question, rag={"vector_store_ids": ["wiki"], "mode": "extractive"})
        assert reply.json()["rushlight"]["sources"][0]["title"] == "Otters"

        file_id = upload(server, "a.txt", "Text.")
        for refused in (
            server.http.post("/v1/vector_stores/wiki/files", json={"file_id": file_id}),
            server.http.post("/v1/vector_stores/wiki/file_batches", json={"file_ids": [file_id]}),
            server.http.post("/v1/vector_stores/wiki", json={"name": "mine"}),
            server.http.delete("/v1/vector_stores/wiki/files/0"),
            server.http.delete("/v1/vector_stores/wiki"),
        ):
            assert "read-only" in error_of(refused, 400)["message"]
        for name, cause in (("unmapped", "page_content"), ("absent", "nowhere")):
            response = server.http.post(f"/v1/vector_stores/{name}/search", json={"query": "otters"})
            assert cause in error_of(response, 502)["message"]


def test_a_collection_is_searched_with_its_own_embedder(home):
    theirs, path = WordEmbedder("theirs", dimensions=8), home / "qdrant"
    point = models.PointStruct(id=1, vector=theirs.embed("otters").tolist(), payload={"text": "otters"})
    with closing(QdrantClient(path=str(path), force_disable_check_same_thread=True)) as client:
        client.create_collection("wiki", models.VectorParams(size=8, distance=models.Distance.COSINE))
        client.upsert("wiki", [point])
    rag = {"qdrant_path": path, "attach": {"wiki": {"collection": "wiki", "embedder": "theirs"}}}
    with open_library(home, WordEmbedder(), rag, others=[theirs]) as library:
        assert library.search(["wiki"], "otters")[0].similarity == pytest.approx(1, abs=1e-3)


def test_a_replica_finds_what_the_writer_indexed(tmp_path):
    qdrant = {"qdrant_path": tmp_path / "qdrant"}
    with serving_words(tmp_path / "writer", rag=qdrant) as writer:
        store = writer.openai.vector_stores.create().id
        for name, text in ARTICLES.items():
            add(writer, store, name, text, attributes={"name": name})
        expected = writer.openai.vector_stores.search(store, query="herons wait").data
    with serving_words(
        tmp_path / "replica", rag=qdrant | {"attach": {"docs": {"collection": store}}}
    ) as replica:
        found = replica.openai.vector_stores.search("docs", query="herons wait").data
    assert [(hit.file_id, hit.attributes, hit.content) for hit in found] == [
        (hit.file_id, hit.attributes, hit.content) for hit in expected
    ]
    assert [hit.score for hit in found] == pytest.approx([hit.score for hit in expected], abs=1e-5)


def test_a_qdrant_that_is_down_fails_files_and_searches_by_name(tmp_path, monkeypatch):
    monkeypatch.setattr("rushlight_rag.library.ingest.outages._PATIENCE_SECONDS", 0)
    for kind in ("READ", "WRITE"):
        monkeypatch.setattr(f"rushlight_rag.index.qdrant.connection._{kind}_PATIENCE.retry_seconds", 0.2)
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{not_listening.getsockname()[1]}"
        with serving_words(tmp_path, rag={"qdrant_url": url}) as server:
            store = server.openai.vector_stores.create().id
            error = add(server, store, "a.txt", "Text.").last_error
            assert (error.code, "Qdrant" in error.message) == ("server_error", True)
            response = server.http.post(f"/v1/vector_stores/{store}/search", json={"query": "text"})
            assert error_of(response, 502)["code"] == "retrieval_failed"
            assert server.openai.vector_stores.delete(store).deleted


@pytest.mark.parametrize(
    ("rag", "named"),
    [
        ({"attach": {"a": {"collection": "a"}}}, "rag.qdrant_url"),
        ({"qdrant_path": "q", "qdrant_url": "http://localhost"}, "only one"),
        ({"qdrant_path": "q", "attach": {"a": {"collection": "a", "fields": {"body": "b"}}}}, "'body'"),
    ],
)
def test_settings_that_cannot_work_stop_the_start(tmp_path, rag, named):
    with pytest.raises(RushlightError, match=named), open_library(tmp_path, WordEmbedder(), rag):
        pass
