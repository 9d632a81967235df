"""Reaching Qdrant, and attaching collections."""

import socket
from contextlib import closing

import pytest
import respx
from qdrant_client import models

from rushlight_rag import StoreError
from rushlight_rag.errors import IncompatibleStoreError, ReadOnlyStoreError, UnavailableStoreError
from rushlight_rag.index.filters import parse_filter
from rushlight_rag.index.fusion import search
from rushlight_rag.index.qdrant.attached import AttachedQdrantIndex
from rushlight_rag.index.qdrant.connection import QdrantConnection
from rushlight_rag.index.qdrant.index import QdrantIndex
from rushlight_rag.index.qdrant.mapping import PayloadMapping
from tests.support.stores import put_texts

LANGCHAIN_LAYOUT = PayloadMapping(
    text="page_content", title="metadata.source", page="metadata.page", attributes="metadata"
)


def create(qdrant, vectors, sparse=None, points=()):
    with qdrant.connection.client() as client:
        client.create_collection(qdrant.collection(), vectors, sparse)
        if points:
            client.upsert(qdrant.collection(), points)


def dense(size=384, distance="Cosine"):
    return models.VectorParams(size=size, distance=distance)


def attach(qdrant, embedder, mapping=None):
    return AttachedQdrantIndex(qdrant.connection, qdrant.collection(), embedder.spec, mapping)


@pytest.fixture
def foreign(qdrant, embedder):
    documents = [("A red car.", "cars.pdf", 3), ("A blue pump.", "pumps.pdf", 9)]
    points = [
        models.PointStruct(
            id=number,
            vector=embedder.embed(text).tolist(),
            payload={"page_content": text, "metadata": {"source": source, "page": page, "list": [1]}},
        )
        for number, (text, source, page) in enumerate(documents)
    ]
    create(qdrant, dense(), points=points)
    return qdrant


def test_a_foreign_collection_is_read_through_its_mapping(foreign, embedder):
    store = attach(foreign, embedder, LANGCHAIN_LAYOUT)

    best = search([store], embedder, "automobile")[0]

    assert (best.text, best.title, best.page, best.file_id) == ("A red car.", "cars.pdf", 3, "0")
    assert best.attributes == {"source": "cars.pdf", "page": 3}
    for operator, key, value in [("gt", "page", 3), ("eq", "page", 9), ("nin", "source", ["cars.pdf"])]:
        condition = parse_filter({"type": operator, "key": key, "value": value})
        assert [p.title for p in search([store], embedder, "car", filter=condition)] == ["pumps.pdf"]


def test_a_wrong_mapping_names_the_fields_that_exist(foreign, embedder):
    with pytest.raises(IncompatibleStoreError, match="page_content"):
        attach(foreign, embedder)


def test_an_attached_collection_is_never_changed(foreign, embedder):
    store = attach(foreign, embedder, LANGCHAIN_LAYOUT)
    for write in (
        lambda: put_texts(store, embedder, "a", "text"),
        lambda: store.remove(["0"]),
        lambda: store.set_attributes("0", {}),
    ):
        with pytest.raises(ReadOnlyStoreError):
            write()
    with pytest.raises(IncompatibleStoreError, match="Attach it"):
        foreign.open(embedder.spec)
    assert len(search([attach(foreign, embedder, LANGCHAIN_LAYOUT)], embedder, "car")) == 2


def test_a_replica_follows_the_writer_with_the_same_hybrid_search(qdrant, embedder):
    writer = qdrant.open(embedder.spec)
    replica = attach(qdrant, embedder)
    put_texts(writer, embedder, "car", "A red car.", year=2023)
    put_texts(writer, embedder, "pumps", "Pumping stations.", year=2024)
    recent = parse_filter({"type": "gte", "key": "year", "value": 2023})

    found = search([replica], embedder, "pumped", filter=recent)

    assert found == search([writer], embedder, "pumped")
    assert found[0].file_id == "pumps"


@pytest.mark.parametrize(
    ("vectors", "sparse", "cause"),
    [
        (dense(size=768), None, "768 dimensions"),
        (dense(distance="Euclid"), None, "Euclid"),
        ({"title": dense(), "body": dense()}, None, "Map 'vector'"),
        ({"words": dense()}, {"rushlight-keywords-v99": models.SparseVectorParams()}, "format 99"),
    ],
)
def test_a_collection_that_cannot_be_searched_is_refused(qdrant, embedder, vectors, sparse, cause):
    create(qdrant, vectors, sparse)
    with pytest.raises(IncompatibleStoreError, match=cause):
        attach(qdrant, embedder)


def test_attaching_creates_nothing(qdrant, embedder):
    with pytest.raises(IncompatibleStoreError, match="no collection"):
        attach(qdrant, embedder)


def test_a_qdrant_server_that_is_down_is_a_store_error(embedder):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unanswered.getsockname()[1]}"
        with (
            closing(QdrantConnection(url=url)) as connection,
            pytest.raises(UnavailableStoreError, match="running and reachable"),
        ):
            QdrantIndex(connection, "docs", embedder.spec)


@pytest.mark.parametrize(
    "url", ["https://qdrant.test/", "https://qdrant.test:6333", "https://qdrant.test/a/"]
)
def test_a_server_is_asked_at_its_url_with_its_key_and_a_refusal_is_named(embedder, url):
    with respx.mock() as mock, closing(QdrantConnection(url=url, api_key="secret")) as connection:
        route = mock.get(f"{url.rstrip('/')}/collections/docs/exists").respond(403, text="a user's text")
        with pytest.raises(StoreError, match=r"403 Forbidden\. Check its API key"):
            QdrantIndex(connection, "docs", embedder.spec)
        assert route.calls.last.request.headers["api-key"] == "secret"
