import socket
import stat
import sys

import httpx
import pytest
from starlette.datastructures import Headers

from rushlight.api.http.guards.sites import Sites
from rushlight.device.home import make_private
from rushlight.errors import RushlightError
from rushlight.settings import Settings
from tests.support.server import error_of

KEY = "sesame-123"
WIDE = {"host": "0.0.0.0", "api_key": KEY}
PROXIED = {"public_url": "https://notes.example/llm"}


def refusal(host, origin=None, /, **settings):
    headers = {"host": host} | ({} if origin is None else {"origin": origin})
    error = Sites(Settings(**settings)).refusal(Headers(headers))
    return error and error.code


@pytest.fixture
def stranger(serve, script):
    """A client with no key, of a server that wants one."""
    server = serve(script, api_key=KEY, allowed_origins=["https://app.example"])
    with httpx.Client(base_url=server.url, timeout=120, trust_env=False, verify=False) as client:
        yield client


@pytest.mark.parametrize(
    ("host", "settings"),
    [
        ("LocalHost:8642", {}),
        ("127.0.0.1", {}),
        ("[::1]:1", {}),
        ("10.0.2.2:8642", {}),
        ("127.0.0.2:8642", {"host": "127.0.0.2"}),
        ("box.lan:8642", {"allowed_hosts": ["Box.LAN"]}),
        ("box.lan:8642", {"allowed_hosts": ["box.lan:8642"]}),
        ("[fd00::1]:8642", {"allowed_hosts": ["fd00::1"]}),
        ("anything.example", {"allowed_hosts": ["*"]}),
        ("192.168.1.20:8642", WIDE),
        ("192.168.1.20:8642", {"host": "::", "allow_no_key": True}),
        ("notes.example", PROXIED),
    ],
)
def test_hosts_that_are_admitted(host, settings):
    assert refusal(host, **settings) is None


@pytest.mark.parametrize(
    "host",
    [
        "",
        "evil.example",
        "localhost.evil.example",
        "127.0.0.1.evil.example",
        "evillocalhost",
        "localhost/health",
        "localhost:80/health?",
        "localhost:80@evil.example",
        "localhost:x",
        "localhost\n",
        "[::1]x",
        "\xe9",
    ],
)
@pytest.mark.parametrize("settings", [{}, WIDE])
def test_hosts_that_are_refused(host, settings):
    assert refusal(host, **settings) == "forbidden_host"


def test_another_address_is_refused_on_loopback():
    assert refusal("192.168.1.20:8642") == "forbidden_host"


@pytest.mark.parametrize(
    ("host", "origin", "settings"),
    [
        ("localhost:8642", "http://localhost:8642", {}),
        ("192.168.1.20:8642", "http://192.168.1.20:8642", WIDE),
        ("box.lan", "https://box.lan", {"allowed_hosts": ["box.lan"]}),
        ("127.0.0.1:8642", "https://notes.example", PROXIED),
        ("localhost", "https://app.example", {"allowed_origins": ["HTTPS://App.example:443/"]}),
        ("localhost", "capacitor://localhost", {"allowed_origins": ["capacitor://localhost"]}),
        ("localhost", "null", {"allowed_origins": ["null"]}),
    ],
)
def test_origins_that_are_admitted(host, origin, settings):
    assert refusal(host, origin, **settings) is None


@pytest.mark.parametrize(
    "origin",
    [
        "",
        "null",
        "http://localhost:3000",
        "http://localhost",
        "http://app.example",
        "https://app.example.evil",
    ],
)
def test_origins_that_are_refused(origin):
    assert refusal("localhost:8642", origin, allowed_origins=["https://app.example"]) == "forbidden_origin"


@pytest.mark.parametrize(
    "settings",
    [
        {"host": "0.0.0.0"},
        {"host": "::"},
        {"host": "box.lan"},
        {"allowed_hosts": ["http://box.lan"]},
        {"allowed_hosts": ["*.example"]},
        {"allowed_origins": ["app.example"]},
        {"allowed_origins": ["https://app.example/chat"]},
    ],
)
def test_unsafe_or_useless_settings_stop_start_up(settings):
    with pytest.raises(RushlightError) as caught:
        Sites(Settings(**settings))
    assert caught.value.param == next(iter(settings))


def test_the_key_guards_every_route_but_the_open_ones(stranger):
    paths = stranger.get("/openapi.json", headers={"api-key": KEY}).json()["paths"]
    routes = [(method, path) for path, methods in paths.items() for method in methods]
    routes += [("get", path) for path in ("/openapi.json", "/health/", "/health/x", "/webx", "/nowhere")]
    let_in = {path for method, path in routes if stranger.request(method, path).status_code != 401}
    assert {path for path in let_in if not path.startswith("/web/")} - {"/"} == {"/health", "/ready"}
    assert stranger.get("/").status_code == 200
    assert stranger.get("/web/%2e%2e/v1/models").status_code == 404


def test_the_key_is_taken_from_any_of_three_headers(stranger):
    for headers in (
        {"Authorization": f"bearer {KEY}"},
        {"api-key": KEY},
        {"x-api-key": KEY, "Authorization": "Bearer placeholder"},
    ):
        assert stranger.get("/v1/models", headers=headers).status_code == 200
    for wrong in (b"Bearer", b"Bearer sesame", b"Bearer sesame-1234", b"Basic sesame-123", b"Bearer \xff"):
        response = stranger.get("/v1/models", headers={"Authorization": wrong})
        assert error_of(response, 401)["code"] == "invalid_api_key"
        assert response.headers["www-authenticate"] == "Bearer"


def test_a_listed_origin_gets_cors_even_on_a_refusal(stranger):
    origin = {"Origin": "https://app.example"}
    asks = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
    preflight = stranger.options("/v1/chat/completions", headers=origin | asks)
    assert (preflight.status_code, preflight.headers["access-control-allow-headers"]) == (
        200,
        "authorization",
    )
    refused = stranger.get("/v1/models", headers=origin)
    assert (refused.status_code, refused.headers["access-control-allow-origin"]) == (401, origin["Origin"])
    assert "x-request-id" in refused.headers["access-control-expose-headers"]


def test_another_page_can_do_nothing_even_with_the_key(stranger):
    headers = {"Origin": "https://evil.example", "api-key": KEY, "Access-Control-Request-Method": "POST"}
    for method in ("OPTIONS", "POST"):
        response = stranger.request(method, "/v1/device", headers=headers, content=b'{"low_power": true}')
        assert error_of(response, 403)["code"] == "forbidden_origin"
        assert "access-control-allow-origin" not in response.headers
    assert (
        error_of(stranger.get("/health", headers={"Host": "evil.example"}), 403)["code"] == "forbidden_host"
    )


def test_a_refusal_does_not_wait_for_the_body(stranger):
    with socket.create_connection(("127.0.0.1", stranger.base_url.port), timeout=60) as connection:
        connection.sendall(b"POST /v1/files HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999999\r\n\r\n")
        assert connection.recv(12) == b"HTTP/1.1 401"


def test_every_response_has_an_id_and_a_callers_own_is_kept_if_it_is_plain(stranger):
    made = [stranger.get(path).headers["x-request-id"] for path in ("/health", "/health", "/v1/models")]
    assert len(set(made)) == 3
    assert stranger.get("/health", headers={"x-request-id": "app-7"}).headers["x-request-id"] == "app-7"
    assert stranger.get("/health", headers={"x-request-id": "a b=c"}).headers["x-request-id"][:4] == "req_"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no file modes.")
@pytest.mark.parametrize(("before", "after"), [(None, 0o700), (0o755, 0o700), (0o1777, 0o1777)])
def test_the_data_folder_is_made_private_unless_it_is_a_shared_one(tmp_path, caplog, before, after):
    home = tmp_path / "data" / "home"
    if before:
        home.mkdir(parents=True)
        home.chmod(before)
    make_private(home)
    assert stat.S_IMODE(home.stat().st_mode) == after
    assert ("Other users can read" in caplog.text) == (after != 0o700)


def test_a_data_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(RushlightError, match="RUSHLIGHT_HOME"):
        make_private(tmp_path / "file")
