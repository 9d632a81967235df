"""The device's signals, posted over HTTP, and what they do to turns."""

import asyncio
import math
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from rushlight import load_settings
from rushlight.chat.turn import Message, Turn
from rushlight.engine.messages import DropCache, Pace
from rushlight.parts import Parts
from rushlight.settings import MIB
from tests.support.provisioning import wait_until
from tests.support.real_models import CHAT_MODEL
from tests.support.scripted import Hold
from tests.support.server import HELLO, error_of, frames

ENDING_SIGNALS = [
    ({"thermal": "critical"}, "thermal", "too_hot", True),
    ({"lifecycle": "sleeping"}, "sleeping", "sleeping", True),
    ({"memory_pressure": "critical"}, "memory_pressure", "memory_pressure", False),
]


def post(server, **signals):
    return server.http.post("/v1/device", json=signals).raise_for_status().json()


def report(server):
    return server.http.get("/v1/diagnostics").json()


def during_a_turn(server, script, action, **body):
    """Runs `action` between "Half" and " done", and returns the turn's response."""
    hold = Hold()
    script.say("Half", hold, " done")
    with ThreadPoolExecutor() as pool:
        turn = pool.submit(server.chat, **body)
        assert hold.reached.wait(60)
        try:
            action()
        finally:
            hold.released.set()
        return turn.result()


@pytest.mark.parametrize(("signal", "stop_reason", "code", "stays_loaded"), ENDING_SIGNALS)
def test_a_signal_ends_the_turn_and_refuses_until_it_passes(
    server, script, signal, stop_reason, code, stays_loaded
):
    reply = during_a_turn(server, script, lambda: post(server, **signal)).json()
    (choice,) = reply["choices"]
    assert (choice["message"]["content"], choice["finish_reason"]) == ("Half", "length")
    assert reply["rushlight"]["stop_reason"] == stop_reason
    assert error_of(server.chat(), 503)["code"] == code
    assert error_of(server.http.post("/v1/models/load", json={"model": "tiny"}), 503)["code"] == code
    assert server.http.get("/ready").status_code == 503
    assert report(server)["model"]["loaded"] is stays_loaded
    assert report(server)["runtime"]["aborts_by_reason"] == {stop_reason: 1}

    post(server, **dict.fromkeys(signal))
    assert server.chat().status_code == 200
    assert len(script.loads) == (1 if stays_loaded else 2)


def test_a_stream_that_heat_ends_is_complete(server, script):
    response = during_a_turn(server, script, lambda: post(server, thermal="critical"), stream=True)
    *_, last, done = frames(response)
    assert (last["choices"][0]["finish_reason"], last["rushlight"]["thermal"]) == ("length", "critical")
    assert done == "[DONE]"


@pytest.mark.parametrize(
    ("path", "body"), [("chat/completions", {"messages": HELLO}), ("completions", {"prompt": "A"})]
)
def test_a_whole_reply_says_that_a_later_choice_was_cut_short(server, script, path, body):
    hold = Hold()
    script.say("Whole")
    script.say("Half", hold, " done")
    with ThreadPoolExecutor() as pool:
        turn = pool.submit(server.http.post, f"/v1/{path}", json={"model": "tiny", "n": 3} | body)
        assert hold.reached.wait(60)
        post(server, thermal="critical")
        hold.released.set()
    reply = turn.result().json()
    assert [choice["finish_reason"] for choice in reply["choices"]] == ["stop", "length", "length"]
    assert reply["rushlight"]["stop_reason"] == "thermal"


def test_the_server_gives_back_freed_memory_once_turns_have_stopped(server, script, monkeypatch):
    calls = []
    monkeypatch.setattr("rushlight.engine.steward._TIDY_AFTER_SECONDS", 0.01)
    monkeypatch.setattr(
        "rushlight.engine.steward.return_freed_memory", lambda: calls.append(server.parts.engine.busy)
    )
    during_a_turn(server, script, lambda: time.sleep(0.05))
    wait_until(lambda: calls)
    assert calls == [False]


def test_a_waiting_turn_is_refused_too(server, script):
    with ThreadPoolExecutor() as pool:
        waiting = []

        def queue_then_overheat():
            waiting.append(pool.submit(server.chat))
            wait_until(lambda: server.parts.engine.queue_depth)
            post(server, thermal="critical")

        during_a_turn(server, script, queue_then_overheat)
        assert error_of(waiting[0].result(), 503)["code"] == "too_hot"


def test_a_signal_lapses_with_no_further_request(server, script):
    server.chat()
    post(server, thermal="serious", ttl_seconds=0.05)
    wait_until(lambda: script.commands[-2:] == [Pace(8), Pace(None)])
    assert report(server)["runtime"]["throttles"] == 1


def test_a_model_that_loads_on_a_hot_device_is_paced(server, script):
    post(server, thermal_headroom=1)
    assert server.chat().status_code == 200
    assert script.commands == [Pace(8)]


def test_pacing_slows_the_real_worker(serve):
    server = serve(device={"paced_tokens_per_second": 50})
    server.chat(max_tokens=1)
    post(server, thermal="serious")
    started = time.monotonic()
    assert server.chat(max_tokens=21, ignore_eos=True).json()["usage"]["completion_tokens"] == 21
    assert time.monotonic() - started > 0.3  # A lower bound, which a slow machine only helps.


def test_a_memory_warning_drops_the_cache_once_the_turn_is_over(server, script):
    def warn():
        post(server, memory_pressure="warning")
        assert DropCache() not in script.commands

    assert during_a_turn(server, script, warn).json()["choices"][0]["message"]["content"] == "Half done"
    post(server, low_power=True)
    assert script.commands.count(DropCache()) == 1
    server.chat()
    assert script.commands.count(DropCache()) == 2


def test_sleep_empties_the_real_cache_and_keeps_the_worker(serve):
    server = serve()

    def cached_tokens():
        return server.chat(max_tokens=2).json()["usage"]["prompt_tokens_details"]["cached_tokens"]

    cached_tokens()
    assert cached_tokens() > 0
    post(server, lifecycle="sleeping")
    post(server, lifecycle="active")
    assert cached_tokens() == 0
    assert report(server)["model"]["load_count"] == 1


@pytest.mark.skipif(sys.platform != "linux", reason="Other allocators decide for themselves.")
def test_a_dropped_cache_goes_back_to_the_system(real_server):
    real_server.chat(model=CHAT_MODEL, max_tokens=1).raise_for_status()
    loaded = report(real_server)
    worker = psutil.Process(loaded["model"]["worker_pid"])

    def own_bytes():
        return worker.memory_info().rss - worker.memory_info().shared  # Mapped weights do not count.

    # Stock operators hold the whole cache from the start, and our kernels its first segment.
    tokens = 256 if loaded["model"]["kernels"].startswith("fused") else loaded["budget"]["context_tokens"]
    goal_bytes = own_bytes() - 0.9 * tokens * loaded["budget"]["kv_bytes_per_token"]
    post(real_server, memory_pressure="warning")
    post(real_server, memory_pressure=None)
    wait_until(lambda: own_bytes() < goal_bytes)


def test_sleep_may_unload_and_the_worker_is_gone_by_the_answer(serve):
    server = serve(device={"unload_on_sleep": True})
    server.chat(max_tokens=1)
    worker_pid = report(server)["model"]["worker_pid"]
    post(server, lifecycle="sleeping")
    assert not psutil.pid_exists(worker_pid)


def test_low_power_refuses_only_when_asked_to_and_lets_a_turn_finish(serve, script):
    relaxed = serve(script)
    assert post(relaxed, low_power=True)["low_power"] is True
    assert relaxed.chat().status_code == 200
    strict = serve(script, device={"refuse_on_low_power": True})
    reply = during_a_turn(strict, script, lambda: post(strict, low_power=True)).json()
    assert reply["choices"][0]["finish_reason"] == "stop"
    assert error_of(strict.chat(), 503)["code"] == "low_power"


def test_an_idle_model_is_unloaded_but_never_a_busy_one(serve, script):
    server = serve(script, device={"idle_unload_seconds": 0.02, "poll_seconds": 0.01})
    reply = during_a_turn(server, script, lambda: time.sleep(0.1)).json()
    assert reply["choices"][0]["finish_reason"] == "stop"
    wait_until(lambda: server.parts.engine.resident is None)
    assert report(server)["runtime"]["unloads_by_reason"] == {"idle": 1}
    assert server.http.get("/ready").status_code == 200
    assert server.chat().status_code == 200


def test_a_turn_may_say_how_long_its_model_stays_loaded(home, script):
    async def scenario():
        device = {"read_platform": False, "idle_unload_seconds": 300}
        parts = Parts(load_settings(home=home, device=device), launch_worker=script.launch)
        async with parts.running():
            for asked, expected in ((60, 60), (math.inf, math.inf), (None, 300), (0, 0)):
                turn = Turn("tiny", (Message("user", "Hello"),), keep_alive_seconds=asked)
                async with parts.local.open(turn) as events:
                    await parts.steward.settle()
                    assert [event async for event in events][-1].reason == "stop"
                await parts.steward.settle()
                assert parts.steward.seconds_to_unload == pytest.approx(expected, abs=30)
                assert (parts.engine.resident is None) == (asked == 0)

    asyncio.run(scenario())


def test_the_platform_is_polled_only_while_it_could_matter(serve, script, monkeypatch):
    thermal, readings = ["nominal"], []
    monkeypatch.setattr("rushlight.device.device.read_pressure", lambda *_: "normal")
    monkeypatch.setattr("rushlight.device.device.read_thermal", lambda *_: readings.append(1) or thermal[0])
    server = serve(script, device={"read_platform": True, "poll_seconds": 0.01})

    def overheat():
        thermal[0] = "critical"
        wait_until(lambda: server.parts.engine.refusal)

    assert during_a_turn(server, script, overheat).json()["rushlight"]["stop_reason"] == "thermal"
    server.http.post("/v1/models/unload", json={})
    thermal[0] = "nominal"
    wait_until(lambda: server.parts.engine.refusal is None)
    so_far = len(readings)
    time.sleep(0.1)
    assert len(readings) == so_far

    thermal[0] = "critical"
    assert error_of(server.chat(), 503)["code"] == "too_hot"


def test_too_little_memory_refuses_then_shortens(serve):
    server = serve()
    post(server, available_memory_bytes=50 * MIB)
    refusal = error_of(server.chat(), 503)
    assert (refusal["code"], refusal["details"]["largest_context_tokens"]) == ("insufficient_memory", 0)
    assert report(server)["budget"]["verdict"] == "insufficient_memory"

    post(server, available_memory_bytes=refusal["details"]["required_bytes"])
    assert server.chat(max_tokens=1).json()["rushlight"]["context_tokens"] == 1024
    budget = report(server)["budget"]
    assert (budget["verdict"], budget["measured_on"]) == ("reduced", "this machine")
    assert budget["measured_peak_bytes"] > 20 * MIB


@pytest.mark.parametrize(("allow_metered", "refused"), [(False, True), (True, False)])
def test_a_metered_network_stops_a_download(serve, script, allow_metered, refused):
    server = serve(script, provisioning={"allow_metered": allow_metered, "disk_margin_bytes": 0})
    post(server, network="metered")
    provisioner = server.parts.provisioner
    token = provisioner.plan("all-minilm-l6-v2").consent_token
    if refused:
        body = {"model": "all-minilm-l6-v2", "consent_token": token}
        assert error_of(server.http.post("/v1/provision", json=body), 403)["code"] == "download_not_permitted"
    else:
        assert provisioner.check("all-minilm-l6-v2", token).download_bytes > 0


@pytest.mark.parametrize(
    "bad",
    [
        {"thermal": "warm"},
        {"thermal_state": "serious"},
        {"thermal_headroom": -1},
        {"available_memory_bytes": "1 GB"},
        {"available_memory_bytes": 10**400},
        {"low_power": "yes"},
        {"ttl_seconds": 0},
    ],
)
def test_a_bad_signal_is_named_and_nothing_is_applied(server, bad):
    response = server.http.post("/v1/device", json={"lifecycle": "sleeping"} | bad)
    assert error_of(response, 400)["param"] == next(iter(bad))
    assert post(server)["posted"] == []
