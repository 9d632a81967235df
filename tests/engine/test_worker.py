"""The real worker process, behind the real routes."""

import json
import sys

import psutil
import pytest

from tests.support.provisioning import wait_until
from tests.support.server import HELLO, error_of, frames

ENDLESS = {"model": "tiny", "messages": HELLO, "ignore_eos": True, "stream": True, "logit_bias": {"97": 100}}


def worker_of(server):
    return psutil.Process(server.http.get("/v1/diagnostics").json()["model"]["worker_pid"])


def answer(server, **body):
    response = server.chat(**{"max_tokens": 12, "temperature": 0, "cache_prompt": False} | body)
    assert response.status_code == 200, response.text
    return response.json()["choices"][0]["message"]["content"]


def test_a_killed_worker_fails_its_turn_alone(serve):
    server = serve()
    before, first = answer(server), worker_of(server)
    server.http.post("/v1/device", json={"thermal": "serious"})  # so that the turn is still running
    with server.http.stream("POST", "/v1/chat/completions", json=ENDLESS) as response:
        lines = filter(None, response.iter_lines())
        next(lines)
        first.kill()
        assert json.loads([*lines][-1].removeprefix("data: "))["error"]["code"] == "engine_failed"
    server.http.post("/v1/device", json={"thermal": None})
    assert answer(server) == before

    idle = worker_of(server)
    idle.kill()
    wait_until(lambda: not idle.is_running())
    assert answer(server) == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGSTOP")
def test_a_worker_that_hangs_is_replaced(serve):
    server = serve(engine={"step_timeout_seconds": 3})
    before, hung = answer(server), worker_of(server)
    hung.suspend()
    assert "no progress" in error_of(server.chat(), 500)["message"]
    assert not hung.is_running()
    assert answer(server) == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGSTOP")
def test_a_worker_that_hangs_is_replaced_though_every_client_gives_up_first(serve):
    server = serve(engine={"step_timeout_seconds": 2})
    before, hung = answer(server), worker_of(server)
    hung.suspend()
    with server.send_raw("/v1/chat/completions", ENDLESS):
        wait_until(lambda: server.parts.engine.busy)
    wait_until(lambda: not hung.is_running())
    assert answer(server) == before


def test_abandoned_turns_leave_nothing_for_the_next(serve):
    server = serve()
    before = answer(server)
    long_prompt = [{"role": "user", "content": "word " * 700}]
    for body in [ENDLESS, ENDLESS | {"stream": False}, ENDLESS | {"messages": long_prompt}] * 3:
        with server.send_raw("/v1/chat/completions", body) as connection:
            if body["stream"]:
                connection.recv(1)
        assert answer(server) == before
    assert server.http.get("/v1/diagnostics").json()["model"]["load_count"] == 1


def test_a_seed_repeats_and_a_stream_joins_to_the_whole_reply(serve):
    server = serve()
    options = {"temperature": 1, "max_tokens": 200, "ignore_eos": True, "cache_prompt": False}
    whole = server.chat(**options).json()
    chunks = frames(server.chat(**options, seed=whole["rushlight"]["seed"], stream=True))[:-1]
    again = server.chat(**options, seed=whole["rushlight"]["seed"]).json()
    streamed = "".join(chunk["choices"][0]["delta"].get("content", "") for chunk in chunks)
    assert streamed == again["choices"][0]["message"]["content"]
    assert streamed[:5] == whole["choices"][0]["message"]["content"][:5]
    assert streamed != answer(server, **options, seed=whole["rushlight"]["seed"] + 1)


def test_a_damaged_model_says_so_and_leaves_the_server_up(serve, home):
    for graph in (home / "models").rglob("*.onnx"):
        size = graph.stat().st_size
        graph.unlink()
        graph.write_bytes(b"x" * size)
    server = serve()
    assert "could not be loaded" in error_of(server.chat(), 500)["message"]
    assert server.http.get("/health").is_success
