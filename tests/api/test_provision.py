"""/v1/provision, from the plan to a model that answers."""

import pytest

from tests.support.hub import Fault
from tests.support.provisioning import wait_until
from tests.support.server import error_of, frames

MODEL = "hf:acme/tiny"
WEIGHTS = "model.safetensors"


@pytest.fixture
def start(hub, serve, script):
    def start(**provisioning):
        provisioning = {"references": [MODEL], "disk_margin_bytes": 0} | provisioning
        return serve(script, provisioning=provisioning, aliases={"small": "smollm2-135m"})

    return start


@pytest.fixture
def server(start):
    return start()


def plan(server, model=MODEL):
    return server.http.post("/v1/provision/plan", json={"model": model})


def consent(server, model=MODEL, **more):
    return {"model": model, "consent_token": plan(server, model).json()["consent_token"], **more}


def only_job(server):
    (job,) = wait_until(lambda: server.http.get("/v1/provision/jobs").json()["data"])
    return job


def test_presets_are_planned_offline_with_their_memory(server, hub):
    plans = {entry["model"]: entry for entry in server.http.get("/v1/provision").json()["data"]}
    small = plans["smollm2-135m"]
    assert small["object"] == "provision.plan"
    assert not small["provisioned"]
    assert small["download_bytes"] == small["total_bytes"] == sum(file["bytes"] for file in small["files"])
    assert small["license"]["spdx"] == "Apache-2.0"
    assert small["source"]["repo"] == "HuggingFaceTB/SmolLM2-135M-Instruct"
    assert plans["all-minilm-l6-v2"]["memory"] is None
    assert small["good_for"]
    assert (small["run_with_real_weights"], plans["qwen3-0.6b-int4"]["run_with_real_weights"]) == (
        True,
        False,
    )
    assert plan(server, "small").json()["consent_token"] == small["consent_token"]

    for available_bytes, verdict in [(2**33, "allowed"), (2**28, "insufficient_memory")]:
        server.parts.device.post({"available_memory_bytes": available_bytes})
        planned = plan(server, "smollm2-135m").json()
        memory, fits = planned["memory"], verdict == "allowed"
        assert planned["fit"].startswith("This model fits" if fits else "This model does not fit")
        assert (server.http.get("/v1/provision").json()["suggested"] in plans) == fits
        assert ("fits this" in plan(server, "granite-embedding-107m-multilingual").json()["fit"]) == fits
        assert memory["verdict"] == verdict
        assert memory["required_bytes"] > small["installed_bytes"]
    assert hub.requests == []


@pytest.mark.usefixtures("converter_child")  # A quicker conversion could fall between two frames.
def test_from_consent_to_an_answer(server, script):
    error_of(server.chat(model=MODEL), 404)
    *jobs, done = frames(server.http.post("/v1/provision", json=consent(server, stream=True)))
    assert done == "[DONE]"
    assert (jobs[0]["status"], jobs[-1]["status"]) == ("downloading", "completed")
    assert "converting" in {job["status"] for job in jobs}
    assert server.http.get(f"/v1/provision/jobs/{jobs[0]['id']}").json() == jobs[-1]
    assert plan(server).json()["provisioned"]
    assert server.http.post("/v1/provision", json={"model": MODEL}).json()["status"] == "completed"

    script.say("Hi")
    assert server.chat(model=MODEL).json()["choices"][0]["message"]["content"] == "Hi"


@pytest.mark.parametrize("route", ["/v1/provision/plan", "/v1/provision"])
def test_only_presets_and_listed_references_are_offered(server, hub, tmp_path, route):
    for model in ("hf:acme/other", f"{MODEL}@v2", str(tmp_path / "checkpoint"), str(tmp_path / "absent")):
        error = error_of(server.http.post(route, json={"model": model}), 403)
        assert error["code"] == "download_not_permitted"
    for model in ("gpt-4o", "tests", "", "x" * 5000):
        assert error_of(server.http.post(route, json={"model": model}), 404)["code"] == "model_not_found"
    assert error_of(server.http.post(route, json={"model": 1}), 400)["param"] == "model"
    assert hub.requests == []


@pytest.mark.parametrize(
    ("settings", "changes", "status", "code"),
    [
        ({}, {"consent_token": None}, 403, "consent_required"),
        ({}, {"consent_token": "stale"}, 403, "consent_required"),
        ({"downloads": False}, {}, 403, "download_not_permitted"),
        ({"disk_margin_bytes": 2**60}, {}, 507, "insufficient_disk"),
    ],
)
def test_a_refusal_is_a_status_even_for_a_stream(start, hub, settings, changes, status, code):
    server = start(**settings)
    response = server.http.post("/v1/provision", json=consent(server, "smollm2-135m", stream=True) | changes)
    assert error_of(response, status)["code"] == code
    assert server.http.get("/v1/provision/jobs").json()["data"] == []
    assert hub.requests == []


@pytest.mark.parametrize("allow_metered", [False, True])
def test_a_metered_network_needs_its_setting(start, hub, allow_metered):
    server = start(allow_metered=allow_metered)
    server.parts.device.post({"network": "metered"})
    response = server.http.post("/v1/provision", json=consent(server))
    if allow_metered:
        assert response.json()["status"] == "completed"
    else:
        assert "metered" in error_of(response, 403)["message"]
        assert hub.requests_for(WEIGHTS) == []


def test_a_failure_is_a_status_or_an_error_frame(server, hub):
    hub.fail(WEIGHTS, Fault(corrupt=True), Fault(corrupt=True))
    assert (
        error_of(server.http.post("/v1/provision", json=consent(server)), 502)["code"] == "checksum_mismatch"
    )
    last = frames(server.http.post("/v1/provision", json=consent(server, stream=True)))[-2]
    assert (last["status"], last["error"]["code"]) == ("failed", "checksum_mismatch")
    assert error_of(server.chat(model=MODEL), 428)["code"] == "model_not_provisioned"


@pytest.mark.parametrize("stream", [False, True])
def test_a_job_outlives_its_client_and_a_second_call_joins_it(server, hub, stream):
    hub.fail(WEIGHTS, Fault(stall_after=1000))
    body = consent(server, stream=stream)
    with server.send_raw("/v1/provision", body):
        assert hub.stalled.wait(60)
    job = only_job(server)
    with server.http.stream("POST", "/v1/provision", json=body | {"stream": True}) as response:
        hub.release.set()
        response.read()
    last = frames(response)[-2]
    assert (last["id"], last["status"]) == (job["id"], "completed")
    assert len(hub.requests_for(WEIGHTS)) == 1


def test_cancelling_ends_the_stream_and_keeps_the_files(server, hub):
    hub.fail(WEIGHTS, Fault(stall_after=100_000))
    with server.http.stream("POST", "/v1/provision", json=consent(server, stream=True)) as response:
        wait_until(lambda: only_job(server)["completed_bytes"] >= 100_000)
        assert (
            server.http.delete(f"/v1/provision/jobs/{only_job(server)['id']}").json()["status"] == "cancelled"
        )
        response.read()
    assert frames(response)[-2]["status"] == "cancelled"
    after = plan(server).json()
    assert 0 < after["download_bytes"] < after["total_bytes"]


@pytest.mark.parametrize("method", ["GET", "DELETE"])
def test_an_unknown_job(server, method):
    assert error_of(server.http.request(method, "/v1/provision/jobs/job_0"), 404)["code"] == "not_found"
