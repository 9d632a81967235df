"""Queueing, and clients that vanish or stall, on real sockets."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from rushlight_provisioning import Provisioner
from tests.support.provisioning import wait_until
from tests.support.scripted import Hold
from tests.support.server import HELLO, error_of

CHAT = "/v1/chat/completions"


def hold_the_gate(server, script, *steps, **options):
    hold = Hold()
    script.say(*steps, hold)
    connection = server.send_raw(CHAT, {"model": "tiny", "messages": HELLO} | options)
    assert hold.reached.wait(30)
    return hold, connection


def test_a_burst_is_answered_with_no_retry(server, script):
    hold, connection = hold_the_gate(server, script)
    with connection, ThreadPoolExecutor(64) as pool:
        burst = [pool.submit(server.chat) for _ in range(64)]
        wait_until(lambda: server.parts.engine.queue_depth == 64)
        assert error_of(server.chat(), 429)["code"] == "busy"
        hold.released.set()
        assert [turn.result().status_code for turn in burst] == [200] * 64


def test_turns_wait_in_order_and_the_next_is_busy(serve, script):
    server = serve(script, engine={"queue_size": 4})
    hold, connection = hold_the_gate(server, script)
    with connection, ThreadPoolExecutor(4) as pool:
        waiting = []
        for number in range(4):
            waiting.append(pool.submit(server.chat, seed=number))
            wait_until(lambda: server.parts.engine.queue_depth == len(waiting))
        refused = server.chat()
        hold.released.set()
        assert [turn.result().status_code for turn in waiting] == [200] * 4
    assert error_of(refused, 429)["code"] == "busy"
    assert int(refused.headers["Retry-After"]) == refused.json()["error"]["details"]["retry_after_seconds"]
    assert [request.sampling.seed for request in script.requests[1:]] == [0, 1, 2, 3]


def test_a_turn_gives_up_when_the_line_does_not_move(serve, script):
    server = serve(script, engine={"queue_timeout_seconds": 0.05})
    hold, connection = hold_the_gate(server, script)
    with connection:
        assert error_of(server.chat(), 503)["code"] == "queue_timeout"
        hold.released.set()
        wait_until(lambda: not server.parts.engine.busy)
    assert server.chat().status_code == 200


def test_a_turn_waits_for_as_long_as_the_one_ahead_makes_progress(serve, script):
    server, steps = serve(script, engine={"queue_timeout_seconds": 1}), [Hold() for _ in range(8)]
    script.say(*(step for hold in steps for step in (hold, "word")))
    with server.send_raw(CHAT, {"model": "tiny", "messages": HELLO}), ThreadPoolExecutor() as pool:
        assert steps[0].reached.wait(30)
        waiting = pool.submit(server.chat)
        for hold in steps:
            time.sleep(0.2)
            hold.released.set()
        assert waiting.result().json()["rushlight"]["queue_ms"] > 1000


def test_a_model_is_removed_after_the_turns_ahead_and_those_behind_cannot_load_it(server, script, home):
    hold, connection = hold_the_gate(server, script)
    with connection, ThreadPoolExecutor(3) as pool:
        line = []
        for request in (server.chat, lambda: server.http.delete("/v1/models/tiny"), server.chat):
            line.append(pool.submit(request))
            wait_until(lambda: server.parts.engine.queue_depth == len(line))
        assert Provisioner(home).installed()
        hold.released.set()
        assert [request.result().status_code for request in line] == [200, 200, 428]
    assert not Provisioner(home).installed()
    assert server.http.get("/ready").status_code == 503
    assert len(script.loads) == 1


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize("said", ["", "some words"], ids=["prefilling", "decoding"])
def test_a_disconnect_cancels_the_turn(server, script, stream, said):
    _, connection = hold_the_gate(server, script, said, stream=stream)
    connection.close()
    assert server.chat().status_code == 200
    assert script.cancelled == 1


def test_a_disconnect_is_noticed_between_frames_that_never_wait(server, script, caplog):
    script.say("word " * 700)
    body = {"model": "tiny", "messages": HELLO, "stream": True, "max_tokens": 3500}
    with server.send_raw(CHAT, body) as connection:
        connection.recv(1)
    wait_until(lambda: not server.parts.engine.busy)
    assert "socket.send() raised" not in caplog.text


def test_a_disconnect_leaves_the_queue(server, script):
    hold, first = hold_the_gate(server, script)
    with first:
        with server.send_raw(CHAT, {"model": "tiny", "messages": HELLO}):
            wait_until(lambda: server.parts.engine.queue_depth == 1)
        wait_until(lambda: server.parts.engine.queue_depth == 0)
        hold.released.set()
        assert server.chat().status_code == 200
    assert len(script.requests) == 2


def test_a_reader_that_stalls_is_dropped(serve):
    server = serve(limits={"slow_reader_seconds": 0.2})
    endless = {"stream": True, "ignore_eos": True, "n": 8, "logprobs": True, "top_logprobs": 20}
    with server.send_raw(CHAT, {"model": "tiny", "messages": HELLO} | endless) as stalled:
        wait_until(lambda: server.parts.engine.busy)
        wait_until(lambda: not server.parts.engine.busy)
        received = b"".join(iter(lambda: stalled.recv(1 << 20), b""))
    assert b"[DONE]" not in received
    assert server.chat(max_tokens=2).status_code == 200
