"""What an app that launches `rushlight serve` can count on, through the real command."""

import json
import os
import socket
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import psutil
import pytest

from rushlight.cli.listening import listening_socket
from rushlight.errors import RushlightError
from rushlight.settings import Settings
from tests.support.hub import Fault
from tests.support.provisioning import wait_until
from tests.support.server import environment, error_of, frames, serve_command

MODEL = "hf:acme/tiny"
SERVE = [sys.executable, "-m", "rushlight", "serve"]
# Stands for the app: it shares its stdout with the server, and gives the server's pid first.
APP = "import subprocess, sys; p = subprocess.Popen(sys.argv[1:]); print(p.pid, flush=True); p.wait()"
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Needs Unix sockets and signals.")


@pytest.fixture
def socket_path():
    with tempfile.TemporaryDirectory() as folder:  # pytest's own paths can be too long for a socket
        yield Path(folder) / "s"


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE  # In a container, nobody may reap an orphan.
    except psutil.NoSuchProcess:
        return True


@posix_only
def test_from_launch_through_consent_to_sleep(tmp_path, hub):
    home = tmp_path / "new"
    with serve_command(home, MODEL, "--generate-key", HF_ENDPOINT=hub.url) as server:
        http = server.http
        assert set(server.ready) == {"event", "url", "pid", "api_key"}
        assert (server.ready["event"], server.ready["pid"]) == ("ready", server.process.pid)
        assert http.get("/v1/models", headers={"Authorization": "Bearer guess"}).status_code == 401
        assert (http.get("/health").status_code, http.get("/ready").status_code) == (200, 503)
        assert stat.S_IMODE(home.stat().st_mode) == 0o700

        plan = http.post("/v1/provision/plan", json={"model": MODEL}).json()
        assert (plan["provisioned"], plan["memory"]["verdict"]) == (False, "allowed")
        assert error_of(server.chat(model=MODEL), 404)["code"] == "model_not_found"
        assert error_of(http.post("/v1/provision", json={"model": MODEL}), 403)["code"] == "consent_required"
        assert not hub.requests_for("model.safetensors")

        consent = {"model": MODEL, "consent_token": plan["consent_token"], "stream": True}
        *_, job, done = frames(http.post("/v1/provision", json=consent))
        assert (job["status"], done) == ("completed", "[DONE]")
        assert server.chat(model=MODEL, max_tokens=2).status_code == 200
        http.post("/v1/device", json={"lifecycle": "sleeping"})
        assert error_of(server.chat(model=MODEL), 503)["code"] == "sleeping"

        worker = psutil.Process(http.get("/v1/diagnostics").json()["model"]["worker_pid"])
        server.process.terminate()
        assert (server.process.wait(), server.process.stdout.read()) == (0, b"")
        assert has_ended(worker)


@posix_only
def test_a_unix_socket_serves_until_the_parent_is_killed(home, socket_path):
    arguments = ["tiny", "--unix-socket", socket_path, "--exit-with-parent"]
    command = [sys.executable, "-c", APP, *SERVE, *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment(home)) as app:
        try:
            server = psutil.Process(int(app.stdout.readline()))
            ready = json.loads(app.stdout.readline())
            assert stat.S_IMODE(socket_path.stat().st_mode) == 0o600
            assert server.net_connections("inet") == []
            transport = httpx.HTTPTransport(uds=ready["unix_socket"], verify=False)
            with httpx.Client(transport=transport, timeout=120) as http:
                assert http.get(f"{ready['url']}/models").json()["data"][0]["loaded"] is True
            (worker,) = server.children()
        finally:
            app.kill()
        wait_until(lambda: has_ended(server) and has_ended(worker))
    assert not socket_path.exists()


@posix_only
def test_a_download_at_start_up_ends_with_the_parent(tmp_path, hub):
    hub.fail("model.safetensors", Fault(stall_after=100))
    command = [sys.executable, "-c", APP, *SERVE, MODEL, "--port", "0", "--yes", "--exit-with-parent"]
    variables = environment(tmp_path / "new", HF_ENDPOINT=hub.url)
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=variables) as app:
        try:
            server = psutil.Process(int(app.stdout.readline()))
            assert hub.stalled.wait(60)
        finally:
            app.kill()
        wait_until(lambda: has_ended(server))
        assert app.stdout.read() == b""
    assert len(hub.requests_for("model.safetensors")) == 1


@posix_only
def test_a_dead_servers_socket_is_replaced_but_no_live_one_and_no_file(socket_path):
    settings = Settings(unix_socket=socket_path)
    socket.create_server(os.fspath(socket_path), family=socket.AF_UNIX).close()
    with listening_socket(settings):
        with pytest.raises(RushlightError, match="in use"), listening_socket(settings):
            pass
        assert socket_path.is_socket()
    socket_path.write_text("precious")
    with pytest.raises(RushlightError, match="--unix-socket"), listening_socket(settings):
        pass
    assert socket_path.read_text() == "precious"


def test_a_port_that_is_taken_is_named():
    with listening_socket(Settings(port=0)) as first:
        port = first.getsockname()[1]
        with (
            pytest.raises(RushlightError, match=f"{port}: it is in use"),
            listening_socket(Settings(port=port)),
        ):
            pass


@posix_only
@pytest.mark.parametrize(
    ("mode", "arguments"), [(0o555, ["serve", "--port", "0"]), (0o500, ["pull", "smollm2-135m"])]
)
def test_a_read_only_data_folder_gets_one_line_and_stays_as_it_is(tmp_path, mode, arguments):
    tmp_path.chmod(mode)
    # Root writes anywhere until it gives up that right.
    as_a_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*as_a_user, sys.executable, "-m", "rushlight", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, env=environment(tmp_path))
    (line,) = result.stderr.splitlines()
    assert (result.returncode, "read-only" in line) == (1, True)
    assert stat.S_IMODE(tmp_path.stat().st_mode) == mode
