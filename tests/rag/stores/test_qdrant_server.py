"""What only a Qdrant server does: other readers, strict mode, rate limits and restarts."""

import re
from importlib.metadata import version
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from qdrant_client import models
from qdrant_client.common.version_check import is_compatible

from rushlight_rag.errors import (
    DamagedStoreError,
    IncompatibleStoreError,
    InvalidFilterError,
    StoreError,
    UnavailableStoreError,
)
from rushlight_rag.index.filters import parse_filter
from rushlight_rag.index.fusion import search
from rushlight_rag.index.qdrant import retry
from rushlight_rag.index.qdrant.attached import AttachedQdrantIndex
from rushlight_rag.index.qdrant.ledger import Ledger, write_ledger
from rushlight_rag.index.qdrant.mapping import PayloadMapping
from tests.support.stores import put_texts

OLD, NEW = ["old 1", "old 2", "old 3"], ["new 1", "new 2"]


@pytest.fixture
def store(edge, embedder):
    store = edge.open(embedder.spec)
    put_texts(store, embedder, "a", *OLD)
    return store


@pytest.fixture
def pauses(monkeypatch):
    """Time passes only by sleeping, or by a test's adding to the list."""
    slept = []
    monkeypatch.setattr(retry, "time", SimpleNamespace(sleep=slept.append, monotonic=lambda: sum(slept)))
    return slept


def texts(store, embedder):
    return sorted(passage.text for passage in search([store], embedder, "old new"))


def fail(edge, *answers):
    """The next requests get these answers, or raise them."""
    waiting = list(answers)

    def before_request(request):
        if waiting and isinstance(waiting[0], Exception):
            raise waiting.pop(0)
        return waiting.pop(0) if waiting else None

    edge.server.before_request = before_request
    return waiting


def test_a_replica_sees_one_whole_version_at_every_step_of_a_put(edge, store, embedder):
    replica = AttachedQdrantIndex(edge.connection, edge.collection(), embedder.spec)
    seen = []
    with edge.stepping(lambda: seen.append(texts(replica, embedder))):
        put_texts(store, embedder, "a", *NEW)
    assert seen == [OLD] * 4 + [NEW] * 4


@pytest.mark.parametrize("puts", [1, 3])
@pytest.mark.parametrize("step", range(5))
def test_a_search_sees_one_whole_version_wherever_puts_fall_in_it(edge, store, embedder, step, puts):
    put_texts(store, embedder, "b", "other")
    requests, versions, busy = count(), [OLD], []

    def before_request(request):
        if not busy and next(requests) in range(step, step + 3 * puts, 3):
            busy.append(True)
            versions.append([f"{text} of {len(versions)}" for text in NEW])
            put_texts(store, embedder, "a", *versions[-1])
            busy.clear()

    edge.server.before_request = before_request
    assert texts(store, embedder) in [[*version, "other"] for version in versions]
    assert len(versions) > 1


def test_payload_indexes_that_failed_are_made_at_the_next_opening(edge, embedder):
    edge.server.before_request = lambda request: b"tags" in request.content and httpx.Response(500)
    with pytest.raises(StoreError, match="500"):
        edge.open(embedder.spec)
    fail(edge)

    put_texts(store := edge.open(embedder.spec), embedder, "a", "report", team="red")

    red = parse_filter({"type": "eq", "key": "team", "value": "red"})
    assert len(search([store], embedder, "report", filter=red)) == 1


@pytest.fixture
def foreign(edge, embedder):
    point = models.PointStruct(id=1, vector=embedder.embed("car").tolist(), payload={"text": "A car."})
    with edge.connection.client() as client:
        client.create_collection("wiki", models.VectorParams(size=384, distance="Cosine"))
        client.upsert("wiki", [point])
    return AttachedQdrantIndex(edge.connection, "wiki", embedder.spec, PayloadMapping(attributes="my data"))


@pytest.mark.parametrize(
    ("key", "error", "cause"),
    [
        ("team", StoreError, r"by 'my data\.team'\. Give that a payload index"),
        ("a\\b", InvalidFilterError, "backslash"),
        ('a"b', InvalidFilterError, "double quote"),
    ],
)
def test_a_field_that_cannot_be_filtered_is_named(foreign, embedder, key, error, cause):
    with pytest.raises(error, match=cause):
        search([foreign], embedder, "car", filter=parse_filter({"type": "eq", "key": key, "value": "x"}))


def test_a_put_outlasts_a_restart_and_a_rate_limit(edge, store, embedder, pauses):
    limited = httpx.Response(429, headers={"Retry-After": "3"})
    fail(edge, httpx.ConnectError("refused"), httpx.Response(503), limited, httpx.Response(429))

    put_texts(store, embedder, "a", *NEW)

    assert pauses == pytest.approx([0.1, 0.2, 3, 0.8])
    assert texts(store, embedder) == NEW


def test_retries_run_out_sooner_for_a_search(edge, store, embedder, pauses):
    fail(edge, *[httpx.Response(502)] * 100)
    with pytest.raises(UnavailableStoreError, match="502"):
        texts(store, embedder)
    assert 1 < sum(pauses) <= 2.5
    with pytest.raises(UnavailableStoreError):
        store.remove(["a"])
    assert 4 < sum(pauses) <= 2.5 + 8


def test_a_long_retry_after_fails_at_once_and_is_kept_to(edge, store, embedder, pauses):
    waiting = fail(edge, httpx.Response(429, headers={"Retry-After": "40"}), httpx.Response(503))
    for _ in range(2):
        with pytest.raises(UnavailableStoreError, match="in 40 s"):
            texts(store, embedder)
    assert (pauses, len(waiting)) == ([], 1)

    pauses.append(40)
    assert texts(store, embedder) == OLD


def test_silence_is_borne_less_long_by_a_search_and_nothing_is_sent_again(edge, store, embedder, pauses):
    def stall(request):
        pauses.append(max(request.extensions["timeout"].values()))
        raise httpx.ReadTimeout("timed out")

    edge.server.before_request = stall
    for act in lambda: texts(store, embedder), lambda: edge.open(embedder.spec), lambda: store.remove(["a"]):
        with pytest.raises(UnavailableStoreError, match="timed out"):
            act()
    assert pauses == [10, 10, 30]


def test_a_bad_request_is_neither_retried_nor_quoted_nor_blamed_on_the_key(edge, store, embedder, pauses):
    fail(edge, httpx.Response(400, text="a user's text"))
    with pytest.raises(StoreError, match=r"^Qdrant answered 400 Bad Request\. Its log says why\.$"):
        texts(store, embedder)
    assert pauses == []


def test_a_collection_that_was_dropped_is_damage(edge, store, embedder):
    with edge.connection.client() as client:
        client.delete_collection(edge.collection())
    with pytest.raises(DamagedStoreError):
        texts(store, embedder)


def test_a_newer_ledger_is_refused_even_once_open(edge, store, embedder):
    with edge.connection.client() as client:
        write_ledger(client, edge.collection(), Ledger(format=99))
    for act in lambda: texts(store, embedder), lambda: store.remove(["a"]), lambda: edge.open(embedder.spec):
        with pytest.raises(IncompatibleStoreError, match="format 99"):
            act()


def test_the_previous_release_would_refuse_a_migrated_collection(edge, store):
    with edge.connection.client() as client:
        assert (
            "rushlight-keywords-v2" in client.get_collection(edge.collection()).config.params.sparse_vectors
        )


def test_an_old_server_works_and_is_reported_once(edge, embedder, caplog):
    edge.server.version = "1.15.0"
    edge.server.before_request = lambda request: "/vectors/" in request.url.path and httpx.Response(404)

    put_texts(edge.open(embedder.spec), embedder, "a", *NEW)

    assert texts(edge.open(embedder.spec), embedder) == NEW
    assert caplog.text.count("Qdrant 1.15.0 is over one minor version") == 1


@pytest.mark.parametrize("manifest", ["compose/compose.yaml", "kubernetes/qdrant.yaml"])
def test_the_deployed_server_suits_the_client(manifest):
    (pinned,) = re.findall(
        r"qdrant/qdrant:v([\d.]+)", (Path(__file__).parents[3] / "deploy" / manifest).read_text()
    )
    assert is_compatible(version("qdrant-client"), pinned)
