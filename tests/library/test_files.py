"""/v1/files, and what the store routes refuse. None of this depends on the backend."""

import socket

import httpx
import openai
import pytest

from tests.support.library import add, serving_words, upload
from tests.support.server import error_of

LIMIT = 2**21


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving_words(tmp_path_factory.mktemp("files"), limits={"upload_bytes": LIMIT}) as running:
        running.openai.vector_stores.create(name="s")
        yield running


def test_a_file_of_exactly_the_limit_comes_back_whole(server):
    content = bytes(range(256)) * (LIMIT // 256)
    file = server.openai.files.create(file=("Résumé 履歴.bin", content), purpose="user_data")
    assert (file.filename, file.bytes, file.purpose) == ("Résumé 履歴.bin", LIMIT, "user_data")
    assert server.openai.files.wait_for_processing(file.id) == file
    assert server.openai.files.content(file.id).read() == content
    assert server.openai.files.delete(file.id).deleted
    for gone in (server.openai.files.retrieve, server.openai.files.content, server.openai.files.delete):
        with pytest.raises(openai.NotFoundError):
            gone(file.id)


def test_files_can_be_deleted_while_they_are_listed(server):
    ids = [server.openai.files.create(file=("a.txt", b"a"), purpose="evals").id for _ in range(5)]
    upload(server, "other.txt", "b")
    assert [file.id for file in server.openai.files.list(purpose="evals", limit=2)] == ids[::-1]
    listed = server.openai.files.list(purpose="evals", limit=2, order="asc")
    assert [server.openai.files.delete(file.id).id for file in listed] == ids


def test_one_byte_over_the_limit_is_refused_and_not_kept(server):
    before = server.openai.files.list().data
    response = server.http.post(
        "/v1/files", files={"file": b"x" * (LIMIT + 1)}, data={"purpose": "assistants"}
    )
    assert error_of(response, 413)["details"] == {"limit_bytes": LIMIT}
    assert server.openai.files.list().data == before


@pytest.mark.parametrize("chunked", [False, True])
def test_an_oversized_upload_is_refused_before_its_end(server, chunked):
    part = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n' + b"x" * (
        LIMIT + 20_000
    )
    framing = b"Transfer-Encoding: chunked" if chunked else b"Content-Length: 99999999999"
    head = b"POST /v1/files HTTP/1.1\r\nHost: localhost\r\nContent-Type: multipart/form-data; boundary=b\r\n"
    with socket.create_connection(("127.0.0.1", httpx.URL(server.url).port), timeout=60) as connection:
        connection.sendall(head + framing + b"\r\n\r\n" + (b"%x\r\n%s\r\n" % (len(part), part)) * chunked)
        assert connection.recv(12) == b"HTTP/1.1 413"


@pytest.mark.parametrize(
    ("sent", "named"),
    [
        ({"json": {"file": "/etc/hostname", "purpose": "assistants"}}, "multipart"),
        ({"files": {"file": (None, "/etc/hostname"), "purpose": (None, "assistants")}}, "file"),
        ({"files": {"file": b"a"}}, "purpose"),
        ({"files": {"file": b"a"}, "data": {"purpose": "fun"}}, "purpose"),
        ({"files": {"file": b"a"}, "data": {"purpose": "assistants", "path": "/etc"}}, "path"),
        ({"files": {"file": b"a"}, "data": {"purpose": "batch", "expires_after[seconds]": "5"}}, "3600"),
        ({"files": {"file": ("n" * 1025, b"a")}, "data": {"purpose": "assistants"}}, "name"),
        ({"files": [("file", b"a"), ("file", b"b")], "data": {"purpose": "assistants"}}, "many files"),
        ({"content": b"--b\r\nrubbish", "headers": {"content-type": "multipart/form-data"}}, "boundary"),
    ],
)
def test_a_bad_form_is_refused_by_name(server, sent, named):
    assert named in error_of(server.http.post("/v1/files", **sent), 400)["message"]


@pytest.mark.parametrize(
    "name", ["a.html", "a.svg", "a.xml", "a.js", "a", "a.txt", "a.PDF", 'a";\r\nx: y.htm']
)
def test_an_upload_is_never_served_as_something_that_runs(server, name):
    file = server.openai.files.create(file=(name, b"<script>1</script>", "text/html"), purpose="assistants")
    headers = server.http.get(f"/v1/files/{file.id}/content").headers
    kind = {"a.txt": "text/plain", "a.PDF": "application/pdf"}.get(name, "application/octet-stream")
    assert headers["content-type"].split(";")[0] == kind
    assert headers["x-content-type-options"] == "nosniff"
    assert headers["content-disposition"].startswith("attachment") == (kind == "application/octet-stream")
    assert name == "a.PDF" or headers["content-security-policy"].startswith("sandbox")
    assert "x" not in headers


def test_a_name_is_never_a_path(server):
    home = server.parts.settings.home
    assert add(server, "s", "../escaped.txt", "Some text.").status == "completed"
    assert not list(home.rglob("escaped.txt"))
    assert error_of(server.http.get("/v1/files/..%2Flibrary.db/content"), 404)
    assert error_of(
        server.http.post("/v1/vector_stores/s/files", json={"file_id": str(home / "library.db")}), 404
    )


def static(size, overlap):
    sizes = {"max_chunk_size_tokens": size, "chunk_overlap_tokens": overlap}
    return {"file_id": "f", "chunking_strategy": {"type": "static", "static": sizes}}


@pytest.mark.parametrize(
    ("path", "body", "param"),
    [
        ("", {"name": 3}, "name"),
        ("", {"path": "/etc"}, "path"),
        ("", {"metadata": {str(n): "" for n in range(17)}}, "metadata"),
        ("", {"expires_after": {"anchor": "last_active_at", "days": 0}}, "expires_after.days"),
        ("/s/files", {"file_id": "f", "attributes": {"a": [1]}}, "attributes.a"),
        ("/s/files", {"file_id": "f", "attributes": {"a": 10**400}}, "attributes.a"),
        ("/s/files", {"file_id": "f", "chunking_strategy": {"type": "static"}}, "chunking_strategy"),
        ("/s/files", static(100, 51), "chunking_strategy.static"),
        ("/s/files", static(800, 400), "chunking_strategy.static.chunk_overlap_tokens"),
        ("/s/file_batches", {}, "file_ids"),
        ("/s/file_batches", {"file_ids": ["f"], "files": [{"file_id": "f"}]}, "file_ids"),
        ("/s/file_batches", {"file_ids": ["f"] * 2001}, "file_ids"),
        ("/s/file_batches", {"files": [{"file_id": "f"}], "attributes": {"a": 1}}, "attributes"),
        (
            "/s/file_batches",
            {"files": [{"file_id": "f"}], "chunking_strategy": static(200, 0)["chunking_strategy"]},
            "chunking_strategy",
        ),
        ("/s/search", {"query": " "}, "query"),
        ("/s/search", {"query": []}, "query"),
        ("/s/search", {"query": "a" * 8001}, "query"),
        ("/s/search", {"query": "a", "filter": {}}, "filter"),
        ("/s/search", {"query": "a", "filters": {"type": "like", "key": "a", "value": 1}}, "filters"),
        ("/s/search", {"query": "a", "max_num_results": 51}, "max_num_results"),
        ("/s/search", {"query": "a", "rewrite_query": True}, "rewrite_query"),
    ],
)
def test_a_bad_body_is_refused_by_name(server, path, body, param):
    assert error_of(server.http.post(f"/v1/vector_stores{path}", json=body), 400)["param"] == param


@pytest.mark.parametrize("query", ["limit=0", "limit=101", "order=up", "filter=done", "after=file-none"])
def test_a_bad_page_is_refused(server, query):
    assert error_of(server.http.get(f"/v1/vector_stores/s/files?{query}"), 400)["code"] == "invalid_request"


def test_a_name_that_two_stores_have_is_refused_with_their_ids(server):
    ids = {server.openai.vector_stores.create(name="twin").id for _ in range(2)}
    assert set(error_of(server.http.get("/v1/vector_stores/twin"), 400)["details"]["vector_stores"]) == ids
    assert "twin" in error_of(server.http.get("/v1/vector_stores/twni"), 404)["message"]
