"""The Kubernetes layout, run: a writer and two replicas behind nginx. The third replica is never ready."""

import json
import re
from contextlib import ExitStack

import pytest

from tests.deploy.cluster import Cluster
from tests.deploy.journey import QUESTION, WARRANTY
from tests.deploy.manifests import Manifests
from tests.deploy.programs import ROOT
from tests.deploy.qdrant_stand_in import qdrant_stand_in
from tests.support.hub import FakeHub
from tests.support.provisioning import wait_until
from tests.support.server import HELLO, error_of
from tests.support.tiny import write_checkpoint

pytestmark = pytest.mark.system

MODEL = "hf:acme/tiny"
REPLICAS = ("rushlight-replica-0", "rushlight-replica-1")
WRITER = "rushlight-writer"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder, manifests = tmp_path_factory.mktemp("cluster"), Manifests()
    qdrant = manifests.variables(manifests.pod("qdrant")["containers"][0])
    keys = qdrant["QDRANT__SERVICE__API_KEY"], qdrant["QDRANT__SERVICE__READ_ONLY_API_KEY"]
    with FakeHub() as hub, qdrant_stand_in(*keys) as qdrant_port, ExitStack() as stack:
        hub.add_folder("acme/tiny", write_checkpoint(folder / "tiny"))
        overrides = {
            "MODEL": MODEL,
            "HF_ENDPOINT": hub.url,
            "RUSHLIGHT_ENGINE__THREADS": "1",
            "RUSHLIGHT_DEVICE__PACED_TOKENS_PER_SECOND": "0.2",
        }
        cluster = Cluster(manifests, folder, stack, overrides)
        cluster.ports["qdrant"] = qdrant_port
        cluster.start({WRITER: WRITER} | dict.fromkeys(REPLICAS, "rushlight-replica"))
        cluster.not_ready("rushlight-replica-2")
        cluster.start_router()
        yield cluster


@pytest.fixture
def router(cluster):
    with cluster.client("rushlight") as http:
        yield http


@pytest.fixture
def conversations(router):
    """For each replica, the headers of a conversation that the router gives to it."""
    found = {replica_for(router, headers): headers for headers in map(conversation, range(40))}
    assert set(found) == set(REPLICAS)
    return found


def conversation(number):
    return {"X-Conversation-Id": f"conversation {number}"}


def diagnostics(router, headers):
    return router.get("/v1/diagnostics", headers=headers).raise_for_status().json()


def replica_for(router, headers):
    home = diagnostics(router, headers)["environment"]["home"]
    return next(name for name in REPLICAS if name in home)


def chat_body(**body):
    return {"model": MODEL, "messages": HELLO, "max_tokens": 4, "ignore_eos": True} | body


def test_probes_pass_by_pod_address_with_no_key(cluster):
    for service, workload in [
        (WRITER, WRITER),
        (REPLICAS[0], "rushlight-replica"),
        ("rushlight", "rushlight-router"),
    ]:
        (container,) = cluster.manifests.pod(workload)["containers"]
        with cluster.client(service, Host="10.244.1.7:8642", Authorization="") as kubelet:
            for probe in (probe for name, probe in container.items() if name.endswith("Probe")):
                assert kubelet.get(probe["httpGet"]["path"]).status_code == 200


def test_the_guards_hold_behind_the_router(router):
    def models(**headers):
        return router.get("/v1/models", headers=headers)

    assert models(Origin="http://rushlight:8642").status_code == 200
    assert models(Host="rushlight.rushlight.svc.cluster.local:8642").status_code == 200
    assert error_of(models(Host="elsewhere.example"), 403)["code"] == "forbidden_host"
    assert error_of(models(Authorization="Bearer wrong"), 401)["code"] == "invalid_api_key"


def test_a_body_past_the_default_limit_of_nginx_reaches_the_server(router):
    reply = router.post("/v1/chat/completions", content=json.dumps(chat_body()) + " " * 2**21)
    assert reply.status_code == 200


def test_each_conversation_stays_on_its_replica_and_hits_its_cache(router, conversations):
    before = {name: diagnostics(router, h)["runtime"]["turns"] for name, h in conversations.items()}
    messages, prompt_tokens = [], dict.fromkeys(REPLICAS, 0)
    for turn in range(4):
        messages += [{"role": "user", "content": f"Question {turn}"}]
        for name, headers in conversations.items():
            body = chat_body(messages=[{"role": "system", "content": name}, *messages])
            usage = router.post("/v1/chat/completions", json=body, headers=headers).json()["usage"]
            assert usage["prompt_tokens_details"]["cached_tokens"] >= prompt_tokens[name]
            prompt_tokens[name] = usage["prompt_tokens"]
        messages += [{"role": "assistant", "content": "Answer"}]

    for name, headers in conversations.items():
        assert diagnostics(router, headers)["runtime"]["turns"] == before[name] + 4


def test_without_the_header_a_client_stays_on_one_replica(router):
    def replicas_for(client):
        ways = [{"X-Forwarded-For": f"192.0.2.{client}, 10.0.0.{proxy}"} for proxy in range(3)]
        return frozenset(replica_for(router, headers) for headers in ways)

    assert set(map(replicas_for, range(30))) == {frozenset([name]) for name in REPLICAS}
    assert len({replica_for(router, {}) for _ in range(6)}) == 1


def test_a_stored_response_is_only_on_its_replica(router, conversations):
    here, there = conversations.values()
    body = {"model": MODEL, "input": "Hello", "max_output_tokens": 16}
    first = router.post("/v1/responses", json=body, headers=here).raise_for_status().json()

    router.post(
        "/v1/responses", json=body | {"previous_response_id": first["id"]}, headers=here
    ).raise_for_status()
    assert router.get(f"/v1/responses/{first['id']}", headers=there).status_code == 404


def test_a_stream_arrives_while_it_is_being_made_and_whole(router):
    body = chat_body(stream=True, max_tokens=8)  # Far less than a proxy's buffer.
    router.post("/v1/device", json={"thermal": "serious"}).raise_for_status()  # A token every 5 s.
    with router.stream("POST", "/v1/chat/completions", json=body) as stream:
        lines = filter(None, stream.iter_lines())
        first = next(lines)
        assert diagnostics(router, {})["runtime"]["busy"]
        router.post("/v1/device", json={"thermal": None}).raise_for_status()
        *_, last, done = lines

    assert json.loads(first.removeprefix("data: "))["choices"][0]["delta"]["role"] == "assistant"
    assert json.loads(last.removeprefix("data: "))["choices"][0]["finish_reason"] == "length"
    assert done == "data: [DONE]"


def test_a_disconnect_reaches_the_replica(router):
    router.post("/v1/device", json={"thermal": "serious"}).raise_for_status()
    with router.stream("POST", "/v1/chat/completions", json=chat_body(stream=True, max_tokens=1000)):
        assert diagnostics(router, {})["runtime"]["busy"]
    wait_until(lambda: not diagnostics(router, {})["runtime"]["busy"])
    router.post("/v1/device", json={"thermal": None}).raise_for_status()


def test_what_the_writer_indexes_every_replica_cites(cluster, router, conversations):
    def ask(headers):
        body = {"model": MODEL, "messages": QUESTION, "rag": {"mode": "extractive"}}
        return router.post("/v1/rag/docs/chat/completions", json=body, headers=headers)

    for headers in conversations.values():
        assert "rushlight-docs" in error_of(ask(headers), 502)["message"]
    cluster.run_job("rushlight-publish")

    with cluster.client(WRITER) as writer:
        upload = {"data": {"purpose": "assistants"}, "files": {"file": ("warranty.txt", WARRANTY)}}
        file_id = writer.post("/v1/files", **upload).raise_for_status().json()["id"]
        writer.post("/v1/vector_stores/docs/files", json={"file_id": file_id}).raise_for_status()
        entry = f"/v1/vector_stores/docs/files/{file_id}"
        wait_until(lambda: writer.get(entry).json()["status"] != "in_progress")

        for headers in conversations.values():
            (annotation,) = ask(headers).json()["choices"][0]["message"]["annotations"]
            link = annotation["url_citation"]["url"].removeprefix("http://rushlight:8642")
            assert router.get(link).text == annotation["url_citation"]["quote"] == WARRANTY
            body = chat_body(messages=QUESTION)
            generated = router.post("/v1/rag/docs/chat/completions", json=body, headers=headers)
            assert generated.json()["rushlight"]["sources"][0]["file_id"] == file_id

        writer.delete(f"/v1/files/{file_id}").raise_for_status()
        for headers in conversations.values():
            assert ask(headers).json()["rushlight"]["sources"] == []


def test_the_snippet_in_the_docs(cluster, monkeypatch):
    cluster.run_job("rushlight-publish")  # Again, as every `kubectl apply` does.
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/operations.md").read_text("utf-8"), re.DOTALL)
    for port, service in {":8642/": "rushlight", ":8643/": WRITER}.items():
        code = code.replace(port, f":{cluster.ports[service]}/")
    monkeypatch.setenv("RUSHLIGHT_API_KEY", "api")
    names = {}

    exec(code.replace('"smollm2-360m"', f'"{MODEL}", max_tokens=1'), names)

    with names["writer"], names["router"]:
        assert names["reply"].rushlight["sources"][0]["title"] == "note.txt"


def test_replicas_agree_on_the_store_and_refuse_to_write(router, conversations):
    listed = [router.get("/v1/vector_stores", headers=h).json()["data"] for h in conversations.values()]
    assert len({(store["id"], store["name"]) for (store,) in listed}) == 1

    for path in ("/v1/files", "/v1/vector_stores"):
        assert WRITER in error_of(router.post(path, json={}), 400)["message"]
    added = router.post("/v1/vector_stores/docs/files", json={"file_id": "file-1"})
    assert "read-only" in error_of(added, 400)["message"]


def test_conversations_move_when_their_replica_goes(cluster, router, conversations):
    """Last, since it stops the replicas."""
    gone, left = (cluster.processes[name] for name in REPLICAS)
    gone.terminate()
    assert gone.wait() == 0
    for headers in conversations.values():
        assert router.post("/v1/chat/completions", json=chat_body(), headers=headers).status_code == 200

    left.terminate()
    left.wait()
    assert error_of(router.post("/v1/chat/completions", json=chat_body()), 503)["code"] == "not_ready"
