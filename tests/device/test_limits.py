"""Limits on a body hold on every route that takes one, and apply before it has all arrived."""

import http.client
import json
import re

import httpx
import pytest

from tests.support.server import error_of

LIMIT_BYTES = 50_000
FORM_START = b'--x\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\n'


@pytest.fixture(scope="module")
def server(serve_module):
    return serve_module(limits={"json_bytes": LIMIT_BYTES, "upload_bytes": LIMIT_BYTES})


@pytest.fixture(scope="module")
def routes(server):
    """Each route that takes a body, and whether that is a form. tests/dialects has those of other APIs."""
    found = {
        re.sub(r"\{\w+\}", "x", path): "multipart/form-data" in methods["post"]["requestBody"]["content"]
        for path, methods in server.http.get("/openapi.json").json()["paths"].items()
        if "requestBody" in methods.get("post", {}) and not re.search("^/api/|/messages", path)
    }
    assert (found["/v1/files"], found["/v1/chat/completions"]) == (True, False)
    return found


def answer_to_unfinished(server, path, headers, start):
    connection = http.client.HTTPConnection("127.0.0.1", httpx.URL(server.url).port, timeout=60)
    try:
        connection.request("POST", path, headers=headers)
        connection.send(start)
        response = connection.getresponse()
        return response.status, json.load(response)["error"]["details"]
    finally:
        connection.close()


@pytest.mark.parametrize("declared", [True, False])
def test_a_large_body_is_refused_before_it_ends(server, routes, declared):
    server.http.put("/v1/vector_stores/x").raise_for_status()
    for route, is_form in routes.items():
        path = f"{route}?path=a.txt" if route.endswith("/documents") else route
        headers = {"Content-Type": "multipart/form-data; boundary=x" if is_form else "application/json"}
        headers |= {"Content-Length": str(2**40)} if declared else {"Transfer-Encoding": "chunked"}
        piece = (FORM_START if is_form else b"") + b" " * 2 * LIMIT_BYTES
        start = b"" if declared else b"%x\r\n%b\r\n" % (len(piece), piece)
        assert answer_to_unfinished(server, path, headers, start) == (413, {"limit_bytes": LIMIT_BYTES}), path


@pytest.mark.parametrize("depth", [65, 20_000])
def test_a_deep_body_is_refused(server, routes, depth):
    for path in (path for path, is_form in routes.items() if not is_form):
        response = server.http.post(path, content="[" * depth + "]" * depth)
        assert error_of(response, 413)["details"] == {"limit_nesting": 64}, path


def tools(count):
    return [{"type": "function", "function": {"name": f"tool_{number}"}} for number in range(count)]


@pytest.mark.parametrize(
    ("option", "limit", "value_of"),
    [("n", 8, int), ("stop", 64, lambda count: [f"s{n}" for n in range(count)]), ("tools", 128, tools)],
)
def test_a_count_is_refused_just_past_its_limit(server, option, limit, value_of):
    assert server.chat(tool_choice="none", **{option: value_of(limit)}).status_code == 200
    refusal = error_of(server.chat(**{option: value_of(limit + 1)}), 400)
    assert (refusal["param"], refusal["details"]) == (option, {"limit": limit, "given": limit + 1})
