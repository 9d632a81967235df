"""`rushlight models`, `pull` and `rm`, run as a user runs them."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from rushlight.device.occupancy import occupied
from rushlight_provisioning import Provisioner
from tests.support.gguf_files import write_gguf
from tests.support.hub import Fault
from tests.support.server import environment, rushlight, serve_command
from tests.support.tiny import write_checkpoint

MODEL = "hf:acme/tiny"
WEIGHTS = "model.safetensors"


@contextmanager
def pull_at_a_terminal(home, answer, **variables):
    keyboard, terminal = pytest.importorskip("pty").openpty()
    os.write(keyboard, answer)
    with subprocess.Popen(
        [sys.executable, "-m", "rushlight", "pull", MODEL],
        stdin=terminal,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=environment(home, **variables),
    ) as process:
        try:
            yield process
        finally:
            process.kill()
            os.close(keyboard)
            os.close(terminal)


def row(listing, model):
    return next(line for line in listing.splitlines() if line.startswith(f"{model} "))


def test_pull_list_and_remove(home, hub):
    pulled = rushlight(home, "pull", MODEL, "--yes")
    assert pulled.returncode == 0, pulled.stderr
    for words in ("acme/tiny at", "Apache-2.0", "Download", "Memory", "This model fits", "is ready"):
        assert words in pulled.stdout

    hub.requests.clear()
    listing = rushlight(home, "models", RUSHLIGHT_MEMORY__SMALL_MODEL_FLOOR_BYTES=str(2**50)).stdout
    assert row(listing, MODEL).split()[1:5] == ["installed", "-", "Apache-2.0", "yes,"]
    assert row(listing, "smollm2-360m").split()[1:6] == ["available", "692", "MiB", "Apache-2.0", "no,"]
    assert listing.count("Never run with its real weights") == 3
    assert "For this machine: smollm2-135m." in listing
    assert hub.requests == []

    assert rushlight(home, "rm", MODEL).stdout == f"Removed {MODEL}.\n"
    again = rushlight(home, "rm", MODEL)
    assert again.returncode == 1
    assert again.stderr.startswith("rushlight: There is no model")


def test_a_gguf_is_pulled_by_a_relative_path_with_no_consent(home, tmp_path, monkeypatch):
    file = write_gguf(write_checkpoint(tmp_path / "source"), tmp_path / "model.gguf")
    monkeypatch.chdir(tmp_path)
    pulled = rushlight(home, "pull", "./model.gguf")
    assert (pulled.returncode, f"{file} is ready" in pulled.stdout) == (0, True), pulled.stderr


def test_with_no_terminal_pull_fails_with_the_plan(home, hub):
    result = rushlight(home, "pull", "smollm2-135m", stdin="y\n")
    assert result.returncode == 1
    assert "259 MiB" in result.stdout
    assert "--yes" in result.stderr
    assert hub.requests == []


@pytest.mark.parametrize("answer", [b"\n", b"\x04"], ids=["enter", "end of input"])
def test_the_default_answer_is_no(home, hub, answer):
    with pull_at_a_terminal(home, answer) as process:
        assert "[y/N] rushlight: Nothing was downloaded." in process.communicate()[0]
    assert process.returncode == 1
    assert hub.requests_for(WEIGHTS) == []


def test_a_refusal_comes_before_the_question(home, hub):
    with pull_at_a_terminal(home, b"y\n", RUSHLIGHT_PROVISIONING__DOWNLOADS="false") as process:
        output = process.communicate()[0]
    assert "provisioning.downloads" in output
    assert "[y/N]" not in output


def test_ctrl_c_stops_quietly_and_the_next_pull_resumes(home, hub):
    hub.fail(WEIGHTS, Fault(stall_after=100_000))
    with pull_at_a_terminal(home, b"y\n") as process:
        assert hub.stalled.wait(60)
        process.send_signal(signal.SIGINT)
        output = process.communicate()[0]
    assert process.returncode == 130
    assert "resumes" in output
    assert "Traceback" not in output

    with pull_at_a_terminal(home, b"Yes\n") as process:
        output = process.communicate()[0]
    assert "still to fetch" in output
    assert Provisioner(home).plan(MODEL).provisioned


def test_rm_leaves_a_model_alone_if_it_cannot_reach_the_server(home):
    with occupied(home):
        refused = rushlight(home, "rm", "tiny")
    assert (refused.returncode, "DELETE /v1/models/" in refused.stderr) == (1, True)
    assert Provisioner(home).installed()


def test_rm_has_a_running_server_unload_the_model_or_fails(home):
    endless = {"model": "tiny", "prompt": "a", "ignore_eos": True, "stream": True}
    with serve_command(home, "tiny", RUSHLIGHT_ENGINE__QUEUE_SIZE="0") as server:
        server.http.post("/v1/device", json={"thermal": "serious"})  # so that the turn lasts
        with server.http.stream("POST", "/v1/completions", json=endless):
            refused = rushlight(home, "rm", "tiny")
        assert (refused.returncode, "was not removed" in refused.stderr) == (1, True)
        assert Provisioner(home).installed()
        assert server.http.get("/ready").status_code == 200
        assert rushlight(home, "rm", "tiny").returncode == 0
        assert server.http.get("/ready").status_code == 503
        assert server.http.get("/v1/models").json()["data"] == []
