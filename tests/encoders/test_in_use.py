"""Several embedders in one process: their memory, their unloading, and /v1/embeddings."""

import json
import shutil

import numpy as np
import pytest

from rushlight import load_settings
from rushlight.device import planner as planning
from rushlight.device.device import Device
from rushlight.device.workspace import encoder_bytes, resident_encoder_bytes
from rushlight.state.encoders import Encoders
from rushlight.state.encoders.judging import extract
from rushlight_rag.encode.embedder import EmbedderSpec
from rushlight_rag.errors import RagError
from tests.support.provisioning import wait_until
from tests.support.real_models import EMBEDDER, real_home
from tests.support.server import error_of, serving


def with_memory(provisioner, tmp_path):
    settings = load_settings(home=tmp_path / "home")
    device = Device(settings.device)
    return Encoders(provisioner, planning.MemoryPlanner(settings, device)), device


def test_the_longest_unused_makes_room_and_nothing_goes_for_one_that_cannot_fit(
    install, provisioner, tmp_path
):
    first, second, third = (install(name=name) for name in "abc")
    encoders, device = with_memory(provisioner, tmp_path)
    for name in (first, second, first):
        encoders.get(name)
    needed = encoder_bytes(provisioner.get(third).facts)
    device.post({"available_memory_bytes": 1})
    with pytest.raises(RagError, match="Free some memory") as caught:
        encoders.get(install("modernbert", "fp32"))
    assert (caught.value.code, encoders.loaded()) == ("insufficient_memory", [first, second])
    device.post({"available_memory_bytes": needed - 1})
    encoders.get(third)
    assert encoders.loaded() == [first, third]
    assert encoders.room_bytes() == needed - 1 + 2 * resident_encoder_bytes(provisioner.get(first).facts)
    encoders.close()


def test_answers_go_without_an_extractor_that_is_off_missing_or_too_large(install, provisioner, tmp_path):
    embedder, extractor = install(), install("bert-answers")
    encoders, device = with_memory(provisioner, tmp_path)
    encoders.get(embedder)
    needed = encoder_bytes(provisioner.get(extractor).facts)
    device.post({"available_memory_bytes": needed - 1})
    for name in (None, "tinyroberta-squad2", embedder, extractor):
        assert (extract(encoders, name, "why", "a b"), encoders.loaded()) == ([], [embedder])
    device.post({"available_memory_bytes": needed})
    assert extract(encoders, extractor, "why", "a b")
    encoders.close()


def test_no_chat_model_is_refused_for_the_sake_of_optional_encoders(provisioner, tmp_path):
    encoders, device = with_memory(provisioner, tmp_path)
    device.post({"available_memory_bytes": 2**32})
    planner, facts = encoders.planner, provisioner.plan("smollm2-135m").facts
    planner.encoder_bytes_to_come = lambda: (0, 2**50)
    assert (planner.decide(facts).verdict, planner.decide(facts).encoder_bytes) == ("allowed", 0)
    planner.encoder_bytes_to_come = lambda: (2**50, 0)
    assert planner.decide(facts).verdict == "insufficient_memory"


def test_an_idle_one_is_unloaded_and_whoever_holds_it_can_finish(install, provisioner):
    encoders, name = Encoders(provisioner, idle_seconds=0.05), install()
    held = encoders.get(name)
    wait_until(lambda: not encoders.loaded())
    assert np.array_equal(held.embed("text"), encoders.get(name).embed("text"))
    assert encoders.get(name) is not held
    encoders.close()


def test_one_that_was_removed_or_is_of_another_kind_is_refused(install, provisioner, encoders):
    name = install()
    assert encoders.get("bert") is encoders.get(name)
    assert encoders.canonical("bert") == name
    with pytest.raises(RagError, match="is a cross-encoder, not an embedding model"):
        encoders.get(install("bert-cross"))
    provisioner.remove(name)
    with pytest.raises(RagError, match="no model"):
        encoders.get(name)


def test_a_server_gives_each_models_vectors_and_keeps_room_for_its_stores(
    install, provisioner, encoders, tmp_path, monkeypatch
):
    monkeypatch.setattr(planning, "DEFAULT_EMBEDDER_BYTES", 0)
    dense, prompted, cross = map(install, ("bert-dense", "bert-prompts", "bert-cross"))
    with serving(tmp_path / "home", aliases={"ada": dense}, rag={"reranker": cross}) as server:

        def embed(model, **more):
            return server.http.post("/v1/embeddings", json={"model": model, "input": "text", **more})

        def kept_for_encoders():
            return server.parts.planner.decide(provisioner.plan("smollm2-135m").facts).encoder_bytes

        assert kept_for_encoders() == 0
        server.http.post("/v1/vector_stores", json={"rushlight": {"embedder": prompted}}).raise_for_status()
        assert kept_for_encoders() == sum(
            resident_encoder_bytes(provisioner.get(name).facts) for name in (prompted, cross)
        )

        assert len(embed("ada", input_type="anything").json()["data"][0]["embedding"]) == 16
        for input_type, role in [(None, None), ("query", "query"), ("document", "passage")]:
            (given,) = embed(prompted, input_type=input_type).json()["data"]
            assert np.array_equal(given["embedding"], encoders.get(prompted).embed("text", role))
        server.http.post("/v1/rerank", json={"query": "a", "documents": ["b"]}).raise_for_status()
        assert kept_for_encoders() == 0
        assert error_of(embed(prompted, input_type="anything"), 400)["param"] == "input_type"
        assert dense in error_of(embed("bert-cross"), 404)["message"]
        assert error_of(embed("granite-embedding-small-english-r2"), 428)["code"] == "model_not_provisioned"


def test_a_long_text_is_refused_when_its_pass_would_not_fit(install, provisioner, tmp_path):
    name = install("modernbert", config={"max_position_embeddings": 2048})
    encoders, device = with_memory(provisioner, tmp_path)
    device.post({"available_memory_bytes": encoder_bytes(provisioner.get(name).facts)})
    embedder = encoders.get(name)
    assert embedder.embed("a " * 520).shape == (32,)
    with pytest.raises(RagError, match=r"A text of 2002 tokens needs 5 MiB.*split the text"):
        embedder.embed("a " * 2000)
    encoders.close()


def test_a_store_refuses_new_weights_under_the_old_name_until_it_is_moved_to_them(install, tmp_path):
    name = install()
    with serving(tmp_path / "home") as server:
        stores = server.openai.vector_stores
        store = stores.create(extra_body={"rushlight": {"embedder": name}}).id
        file = server.openai.files.create(file=("a.txt", b"the text"), purpose="assistants")
        stores.files.create_and_poll(file.id, vector_store_id=store, poll_interval_ms=10)

        def search():
            return server.http.post(f"/v1/vector_stores/{store}/search", json={"query": "the text"})

        assert install() == name  # Written again, with the same contents.
        assert search().status_code == 200
        assert install(seed=1) == name
        assert f"--store {store} --embedder {name}" in error_of(search(), 502)["message"]
        server.http.post(f"/v1/vector_stores/{store}", json={"rushlight": {"embedder": name}})
        wait_until(lambda: search().status_code == 200)
        assert [found["file_id"] for found in search().json()["data"]] == [file.id]


def test_the_embedder_as_the_first_release_recorded_it_loads(encoders, tmp_path):
    (installed,) = (real_home() / "models").glob(f"{EMBEDDER}-*")
    record = shutil.copytree(installed, tmp_path / "home" / "models" / installed.name) / "model.json"
    manifest = json.loads(record.read_text())
    for added_since in ("encoder", "fused_bytes", "built_for_cpu", "digest"):
        manifest["recipe"]["facts"].pop(added_since, None)
    record.write_text(json.dumps(manifest))
    embedder = encoders.get(EMBEDDER)
    assert (embedder.spec, embedder.window) == (EmbedderSpec(EMBEDDER, 384), 254)
