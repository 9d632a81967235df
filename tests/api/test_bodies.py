"""What every JSON route does with a body that is odd or wrong."""

import json
import tracemalloc

import pytest

from tests.support.server import HELLO, error_of

CHAT = {"model": "tiny", "messages": HELLO}
COUNT = 30_000
KEYS = {f"k{number}": 1 for number in range(COUNT)}


@pytest.fixture(scope="module")
def server(serve_module):
    return serve_module()


def test_a_body_saved_with_a_byte_order_mark_is_read(server):
    response = server.http.post("/v1/chat/completions", content=json.dumps(CHAT).encode("utf-8-sig"))
    assert response.status_code == 200


def test_a_body_that_is_no_object_and_a_forbidden_key_are_named(server):
    for content in (b"", b"[]", b"7"):
        response = server.http.post("/v1/chat/completions", content=content)
        assert "JSON object" in error_of(response, 400)["message"]
    for key in ("thermol", "Thermal", "int"):
        assert error_of(server.http.post("/v1/device", json={key: None}), 400)["param"] == key
        assert error_of(server.chat(rag={"null": None, key: 1}), 400)["param"] == f"rag.{key}"


@pytest.mark.parametrize(
    ("route", "body", "param"),
    [
        ("chat/completions", CHAT | {"messages": [1] * 16_000}, "messages[0]"),
        ("chat/completions", CHAT | {"stop": [1] * COUNT}, "stop[0]"),
        ("chat/completions", CHAT | {"logit_bias": KEYS}, "logit_bias.k0"),
        ("chat/completions", CHAT | {"rag": KEYS}, "rag.k0"),
        ("responses", {"model": "tiny", "input": [1] * 16_000}, "input[0]"),
        ("embeddings", {"model": "tiny", "input": [None] * COUNT}, "input"),
        ("device", KEYS, "k0"),
    ],
)
def test_many_mistakes_take_no_more_memory_than_the_body_does(server, route, body, param):
    server.http.post(f"/v1/{route}", json={})  # The first request builds the route.
    tracemalloc.start()
    try:
        response = server.http.post(f"/v1/{route}", json=body)
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert error_of(response, 400)["param"] == param
    assert peak_bytes < 250 * COUNT
