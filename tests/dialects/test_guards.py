"""Every route of the other APIs is behind the guards and limits, and refuses in its own shape."""

import json
import sys

import pytest

from rushlight.api.http.guards.peers import connections
from rushlight.api.http.guards.peers.identity import Peer
from tests.support.library import serving_words
from tests.support.server import HELLO, curl_as_a_stranger

OLLAMA = ("chat", "generate", "embed", "embeddings", "show", "pull", "create", "tags", "ps", "version")
OWN_KEYS = {
    **{f"{base}/api/{name}": {"error"} for base in ("", "/v1/rag/docs") for name in OLLAMA},
    **{
        f"{base}/messages{rest}": {"type", "error", "request_id"}
        for base in ("/v1", "/v1/rag/docs", "/v1/rag/docs/v1")
        for rest in ("", "/count_tokens")
    },
    "/mcp": {"jsonrpc", "id", "error"},
    "/v1/rerank": {"error"},
    "/v2/rerank": {"error"},
    "/rerank": {"error"},
}
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux tells every user apart.")


def method_of(path):
    return "GET" if path.endswith(("tags", "ps", "version")) else "POST"


def check_shape(path, body):
    assert set(body) == OWN_KEYS[path], path
    assert isinstance(body["error"], str if "/api/" in path else dict), path


@pytest.fixture(scope="module")
def keyless(tmp_path_factory):
    with serving_words(tmp_path_factory.mktemp("keyless"), limits={"json_bytes": 1000}) as running:
        running.openai.vector_stores.create(name="private")
        yield running


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "https://other.example"}, 403),
        ({"Host": "other.example"}, 403),
        ({"Authorization": "Bearer no"}, 401),
    ],
)
def test_a_foreign_site_and_a_wrong_key_are_refused(server, headers, status):
    for path in OWN_KEYS:
        response = server.http.request(method_of(path), path, headers=headers)
        assert response.status_code == status, path
        check_shape(path, response.json())


@on_linux
def test_another_local_user_is_refused(keyless):
    for path in OWN_KEYS:
        status, body = curl_as_a_stranger(keyless.url + path, "-X", method_of(path))
        assert (status, "only the user who runs it" in body) == (403, True), path
        check_shape(path, json.loads(body))


def test_a_body_over_the_limit_of_size_or_nesting_is_refused(keyless):
    for path in [path for path in OWN_KEYS if method_of(path) == "POST" and "create" not in path]:
        for body in (json.dumps({"model": "x" * 2000}), '{"model":' + "[" * 100 + "]" * 100 + "}"):
            response = keyless.http.post(path, content=body)
            assert response.status_code == 413, path
            check_shape(path, response.json())


@on_linux
def test_a_caller_who_cannot_be_told_learns_of_no_store(serve, script, monkeypatch):
    server = serve(script)
    server.http.put("/v1/vector_stores/private", json={}, headers={"Connection": "close"}).raise_for_status()
    assert "tiny@private" in server.http.get("/api/tags", headers={"Connection": "close"}).text
    monkeypatch.setattr(connections, "tcp_peer", lambda *ends: Peer.UNKNOWN)
    for path in ("/api/tags", "/v1/models"):
        assert "private" not in server.http.get(path).raise_for_status().text
    assert server.http.post("/mcp", json={}).status_code == 403
    for path in ("/api/chat", "/api/show", "/v1/messages", "/v1/chat/completions"):
        statuses = [
            server.http.post(path, json={"model": model, "messages": HELLO, "max_tokens": 5}).status_code
            for model in ("tiny", "tiny@private", "tiny@absent")
        ]
        assert statuses == [200, 403, 403], path
