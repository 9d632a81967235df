"""With no key, the server is its user's alone."""

import ipaddress
import json
import os
import socket
import struct
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager, nullcontext
from pathlib import Path

import anyio
import httpx
import psutil
import pytest
import uvicorn
from starlette.applications import Starlette
from starlette.routing import Mount

from rushlight import create_app, load_settings
from rushlight.api.http.guards.peers import connections
from rushlight.api.http.guards.peers.identity import Endpoint, Peer
from rushlight.api.http.guards.peers.kernel import tcp_peer, unix_peer
from rushlight.api.http.guards.peers.processes import holding_peer
from tests.support.needs import needs_program, needs_root
from tests.support.provisioning import wait_until
from tests.support.server import HELLO, STRANGER, curl_as_a_stranger, error_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux tells every user apart.")

ME = 4242
FORWARDED = "X-Forwarded-For: {}:{}"


@contextmanager
def acting_as(uid):
    """A socket belongs to whoever made it."""
    os.seteuid(uid)
    try:
        yield
    finally:
        os.seteuid(0)


@contextmanager
def connection(listen_on="127.0.0.1", connect_to="127.0.0.1", uid=None):
    """The client's socket, and both ends as the server sees them."""
    with socket.socket(family_of(listen_on)) as listener:
        listener.bind((listen_on, 0))
        listener.listen()
        with nullcontext() if uid is None else acting_as(uid):
            client = socket.socket(family_of(connect_to))
        client.connect((connect_to, listener.getsockname()[1]))
        with client, listener.accept()[0] as accepted:
            yield client, (Endpoint.of(accepted.getpeername()), Endpoint.of(accepted.getsockname()))


def family_of(host):
    return socket.AF_INET6 if ":" in host else socket.AF_INET


@contextmanager
def under_uvicorn(app, listener):
    server = uvicorn.Server(uvicorn.Config(app, log_config=None))
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    try:
        wait_until(lambda: server.started)
        yield
    finally:
        server.should_exit = True
        thread.join()


def test_a_second_local_user_is_refused(server):
    file = server.openai.files.create(file=("diary.txt", b"secret"), purpose="assistants")
    content = f"/v1/files/{file.id}/content"
    with socket.create_connection(("127.0.0.1", httpx.URL(server.url).port)) as owners:
        for path, options in [
            (content, []),
            (content, ["-H", FORWARDED.format(*owners.getsockname())]),
            (content, ["--interface", "lo"]),
            ("/v1/chat/completions", ["-d", json.dumps({"model": "tiny", "messages": HELLO})]),
            ("/v1/models/tiny", ["-X", "DELETE"]),
            ("/metrics", []),
        ]:
            status, body = curl_as_a_stranger(server.url + path, *options)
            assert (status, json.loads(body)["error"]["code"]) == (403, "forbidden_user")
    assert "RUSHLIGHT_API_KEY" in body
    assert [curl_as_a_stranger(server.url + path)[0] for path in ("/", "/health")] == [200, 200]
    assert server.http.get(content, headers={"X-Forwarded-For": "192.0.2.1"}).text == "secret"


@pytest.mark.parametrize("settings", [{"allow_no_key": True}, {"api_key": "sesame"}])
def test_a_key_or_allow_no_key_lets_that_user_in(serve, script, settings):
    server = serve(script, **settings)
    assert curl_as_a_stranger(f"{server.url}/v1/files", "-H", "api-key: sesame")[0] == 200


@pytest.mark.parametrize(
    ("listen_on", "connect_to"),
    [
        ("127.0.0.1", "127.0.0.1"),
        ("::1", "::1"),
        ("127.0.0.1", "::ffff:127.0.0.1"),
        ("::ffff:127.0.0.1", "127.0.0.1"),
    ],
)
def test_a_server_that_is_not_root_admits_its_user_and_root(listen_on, connect_to):
    needs_root()
    addresses = {each.address for interface in psutil.net_if_addrs().values() for each in interface}
    if ":" in listen_on + connect_to and "::1" not in addresses:
        pytest.skip("IPv6 is switched off.")
    for uid, expected in ((ME, Peer.OWNER), (0, Peer.OWNER), (STRANGER, Peer.OTHER)):
        with connection(listen_on, connect_to, uid) as (_, ends), acting_as(ME):
            assert tcp_peer(*ends) is expected


def test_a_unix_socket_tells_its_peer():
    needs_root()
    for uid, expected in ((ME, Peer.OWNER), (0, Peer.OWNER), (STRANGER, Peer.OTHER)):
        with acting_as(uid):
            ours, theirs = socket.socketpair()
        theirs.close()
        with ours, acting_as(ME):
            assert unix_peer(ours) is expected


@pytest.mark.parametrize("find", [tcp_peer, holding_peer])
def test_a_peer_that_has_closed_does_not_pass_for_root(find):
    with connection() as (client, ends):
        client.shutdown(socket.SHUT_WR)  # It still waits for the answer.
        assert find(*ends) is Peer.OWNER
        client.close()
        assert find(*ends) is Peer.OTHER


def test_a_peer_that_has_reset_is_not_taken_for_a_listener_at_its_port():
    with connection() as (client, ends):
        address = client.getsockname()
        client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        client.close()
        assert tcp_peer(*ends) is Peer.OTHER
        with socket.create_server(address):
            assert tcp_peer(*ends) is Peer.OTHER


@pytest.mark.parametrize(("mapping", "expected"), [([], "UNKNOWN"), (["--map-root-user"], "OTHER")])
def test_in_a_user_namespace_an_unmapped_user_is_never_the_owner(mapping, expected):
    needs_root()
    unshare = [needs_program("unshare"), "--user", *mapping]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("This kernel or container allows no user namespaces.")
    with connection(uid=STRANGER) as (_, ends):
        program = (
            f"from {tcp_peer.__module__} import Endpoint, tcp_peer\n"
            f"print(tcp_peer(*map(Endpoint.of, {[(str(host), port) for host, port in ends]})).name)"
        )
        done = subprocess.run([*unshare, sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.strip() == expected, done.stderr


@pytest.mark.parametrize("whole_table", [True, False])
def test_without_the_kernels_help_the_process_that_holds_the_socket_decides(whole_table, monkeypatch):
    def denied(kind):
        raise psutil.AccessDenied

    needs_root()
    if not whole_table:  # as on macOS
        monkeypatch.setattr(psutil, "net_connections", denied)
    with connection() as (client, ends):
        assert holding_peer(*ends) is Peer.OWNER
        assert holding_peer(Endpoint(ipaddress.ip_address("192.0.2.1"), 1), ends[1]) is Peer.UNKNOWN
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE, user=STRANGER, pass_fds=[client.fileno()]):
            client.close()
            assert holding_peer(*ends) is Peer.OTHER


def test_the_kernel_is_asked_once_a_connection(server, monkeypatch):
    asked = []
    monkeypatch.setattr(connections, "tcp_peer", lambda *ends: asked.append(ends) or tcp_peer(*ends))
    for headers in ({}, {}, {"Connection": "close"}, {}):
        server.http.get("/v1/models", headers=headers).raise_for_status()
    assert len(asked) == len(set(asked)) == 2


def test_a_caller_who_cannot_be_told_reaches_no_document_and_no_stored_response(server, script, monkeypatch):
    script.say("Hello")
    stored = server.openai.responses.create(model="tiny", input="A secret")
    monkeypatch.setattr(connections, "tcp_peer", lambda *ends: Peer.UNKNOWN)

    paths = server.http.get("/openapi.json").json()["paths"]
    private = [
        (method, path)
        for path, methods in paths.items()
        for method in methods
        if any(part in path for part in ("files", "store", "/rag/", "/responses/"))
    ]
    assert len(private) > 20
    for method, path in private:
        assert error_of(server.http.request(method, path), 403)["code"] == "unknown_user"

    rag = {"rag": {"vector_store_ids": ["docs"]}}
    for path, body, param in [
        ("chat/completions", {"messages": HELLO} | rag, "rag"),
        ("completions", {"prompt": "Hi"} | rag, "rag"),
        ("responses", {"input": "Hi"} | rag, "rag"),
        (
            "responses",
            {"input": "Hi", "tools": [{"type": "file_search", "vector_store_ids": ["a"]}]},
            "tools",
        ),
        ("responses", {"input": "Hi", "previous_response_id": stored.id}, "previous_response_id"),
        ("responses", {"input": [{"type": "item_reference", "id": stored.output[0].id}]}, "input"),
        ("responses", {"input": [*HELLO, {"id": stored.output[0].id}]}, "input"),
    ]:
        error = error_of(server.http.post(f"/v1/{path}", json={"model": "tiny"} | body), 403)
        assert (error["code"], error["param"]) == ("unknown_user", param)
        assert "allow_no_key" in error["message"]


def test_that_caller_may_chat_but_the_cache_tells_it_nothing_of_the_last_prompt(serve, monkeypatch):
    def cached_tokens():
        reply = httpx.post(f"{server.url}/v1/chat/completions", json=body, timeout=120, trust_env=False)
        return reply.raise_for_status().json()["usage"]["prompt_tokens_details"]["cached_tokens"]

    server, body = serve(), {"model": "tiny", "messages": HELLO, "max_tokens": 1}
    assert cached_tokens() < cached_tokens()
    monkeypatch.setattr(connections, "tcp_peer", lambda *ends: Peer.UNKNOWN)
    assert cached_tokens() == 0


def test_create_app_under_a_plain_uvicorn_on_a_unix_socket_that_all_may_open(home):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "s"
        listener = socket.create_server(str(path), family=socket.AF_UNIX)
        for each in (path, path.parent):
            each.chmod(0o777)
        with listener, under_uvicorn(create_app(load_settings(home=home)), listener):
            with httpx.Client(transport=httpx.HTTPTransport(uds=str(path))) as http:
                assert http.get("http://localhost/v1/files").status_code == 200
            assert curl_as_a_stranger("http://localhost/v1/files", "--unix-socket", path)[0] == 403


def test_create_app_mounted_where_only_the_addresses_are_known(home):
    inner = create_app(load_settings(home=home))

    async def hiding_the_connection(scope, receive, send):
        await inner(scope, lambda: receive(), send)

    outer = Starlette(routes=[Mount("/llm", hiding_the_connection)], lifespan=inner.router.lifespan_context)
    with socket.create_server(("127.0.0.1", 0)) as listener, under_uvicorn(outer, listener):
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/llm"
        assert httpx.get(f"{url}/v1/files", trust_env=False).status_code == 200
        assert curl_as_a_stranger(f"{url}/health")[0] == 200
        assert "forbidden_user" in curl_as_a_stranger(f"{url}/v1/files")[1]
        with socket.create_connection(listener.getsockname()) as owners:
            for claim in (owners.getsockname(), ("testclient", 50000), ("127.0.0.1", 123)):
                assert curl_as_a_stranger(f"{url}/v1/files", "-H", FORWARDED.format(*claim))[0] == 403


@pytest.mark.filterwarnings("ignore:.*httpx2")
def test_a_client_in_this_process_is_the_owner(home):
    from starlette.testclient import TestClient

    async def through_httpx():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as http:
            return await http.get("http://localhost/v1/files")

    app = create_app(load_settings(home=home))
    with TestClient(app, base_url="http://localhost") as client:
        assert client.get("/v1/files").status_code == anyio.run(through_httpx).status_code == 200
