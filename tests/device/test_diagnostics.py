"""The report, the metrics, the log line and `rushlight doctor`."""

import json
import logging
import socket

import pytest
from prometheus_client.parser import text_string_to_metric_families

from rushlight.chat.backends.observed.tally import Tally, TurnRecord
from rushlight.chat.events import Finish, Report, Usage
from rushlight.errors import RushlightError
from tests.support.provisioning import wait_until
from tests.support.scripted import Hold
from tests.support.server import HELLO, rushlight, serve_command


def report(server):
    return server.http.get("/v1/diagnostics").raise_for_status().json()


def metrics(server):
    families = text_string_to_metric_families(server.http.get("/metrics").raise_for_status().text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def turn_lines(caplog):
    return [
        record.getMessage()
        for record in caplog.records
        if record.name == "rushlight.chat.backends.observed.backend"
    ]


def test_with_no_model_what_is_unknown_is_null_with_a_reason(server):
    empty = report(server)
    assert (empty["model"]["loaded"], empty["model"]["id"], empty["budget"]["verdict"]) == (False, None, None)
    assert empty["unavailable"]["model.worker_pid"] == "No model is loaded."
    assert empty["environment"]["telemetry"] == "disabled"
    assert metrics(server)[("rushlight_model_loaded",)] == 0


def test_a_real_turn_fills_the_report_and_the_metrics(serve):
    server = serve()
    usages = [server.chat(max_tokens=8, ignore_eos=True).json()["usage"] for _ in range(2)]
    full, samples = report(server), metrics(server)
    excused = {"model.repo", "model.revision", "runtime.draft_acceptance", "environment.cpu_features"}
    assert set(full["unavailable"]) <= excused
    model, runtime = full["model"], full["runtime"]
    assert (model["loaded"], model["load_count"], model["kv_bytes_per_token"]) == (True, 1, 256)
    assert (full["budget"]["verdict"], full["budget"]["context_tokens"]) == ("allowed", 4096)
    assert (runtime["turns"], runtime["cache_hits"], runtime["completion_tokens"]) == (2, 1, 16)
    assert runtime["prompt_tokens"] == sum(usage["prompt_tokens"] for usage in usages)
    assert runtime["tokens_per_second"]["p95"] >= runtime["tokens_per_second"]["p50"] > 0
    assert runtime["resident_memory_bytes"] > runtime["memory_by_process"]["worker"]["resident_bytes"]
    assert samples["rushlight_tokens_total", "completion"] == 16
    assert samples[("rushlight_time_to_first_token_seconds_count",)] == 2

    server.http.post("/v1/models/unload", json={"model": "tiny"})
    after = report(server)["model"]
    assert (after["id"], after["loaded"], after["worker_pid"]) == (model["id"], False, None)


def test_a_reading_that_raises_spoils_nothing_else(server, monkeypatch):
    def broken():
        raise OSError("The disk has gone.")

    monkeypatch.setattr(server.parts.provisioner, "free_disk_bytes", broken)
    server.chat()
    partial = report(server)
    assert (partial["model"]["free_disk_bytes"], partial["model"]["loaded"]) == (None, True)
    assert partial["unavailable"]["model.free_disk_bytes"] == "The disk has gone."


def test_each_turn_leaves_one_line_however_it_ends(server, script, caplog):
    caplog.set_level(logging.INFO, "rushlight")
    answered = server.chat(n=2)
    server.chat(model="absent")
    script.say("Half", RushlightError("engine_failed", "It broke."))
    server.chat(stream=True)
    script.say("Half", hold := Hold())
    with server.send_raw("/v1/chat/completions", {"model": "tiny", "messages": HELLO}):
        assert hold.reached.wait(60)
    wait_until(lambda: len(turn_lines(caplog)) == 4)

    completed, refused, failed, cancelled = turn_lines(caplog)
    assert f"id={answered.headers['x-request-id']} outcome=completed model='tiny'" in completed
    assert "completion_tokens=4" in completed
    assert "outcome=refused error=model_not_found" in refused
    assert "outcome=failed error=engine_failed" in failed
    assert "outcome=cancelled" in cancelled
    runtime = report(server)["runtime"]
    assert (runtime["turns"], runtime["refusals_by_code"]) == (3, {"model_not_found": 1})
    assert metrics(server)["rushlight_turns_total", "cancelled"] == 1


@pytest.mark.parametrize(("level", "is_logged"), [(logging.DEBUG, False), (5, True)])
def test_text_is_logged_only_at_trace(server, script, caplog, level, is_logged):
    caplog.set_level(level, "rushlight")
    script.say("§")
    server.chat(messages=[{"role": "user", "content": "a secret"}])
    assert ("a secret" in caplog.text, "§" in caplog.text) == (is_logged, is_logged)


def test_speed_percentiles_cover_recent_turns():
    tally = Tally()
    for speed in [1000] * 500 + list(range(1, 257)):
        finish = Finish("stop", Usage(), Report("end_token", tokens_per_second=speed))
        tally.add(TurnRecord(1, admitted=True, finishes=[finish]))
    assert (tally.speed_percentile(50), tally.speed_percentile(95)) == (128, 244)


def test_doctor_without_a_server(home):
    with socket.socket() as reserved:  # Bound but not listening, so nothing else can be at this port.
        reserved.bind(("127.0.0.1", 0))
        result = rushlight(home, "doctor", RUSHLIGHT_PORT=str(reserved.getsockname()[1]))
    assert result.returncode == 0, result.stderr
    assert "This one is of the installation" in result.stderr
    assert len(json.loads(result.stdout)["environment"]["installed_models"]) == 1


def test_doctor_finds_the_running_server_and_names_a_runtime_that_does_not_load(home, tmp_path):
    (tmp_path / "onnxruntime_genai.py").write_text("raise ImportError('no wheel for this processor')")
    with serve_command(home, "tiny", "--generate-key") as server:
        result = rushlight(home, "doctor", PYTHONPATH=str(tmp_path))
    assert json.loads(result.stdout)["model"]["loaded"] is True
    assert server.ready["api_key"] not in result.stdout + result.stderr
    assert result.returncode == 1
    assert "no wheel for this processor" in result.stderr
