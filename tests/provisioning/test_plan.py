"""Plans, references and consent."""

import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rushlight_provisioning import Provisioner, ProvisioningError
from tests.support.hub import write_catalogue
from tests.support.provisioning import contents, pull, refusal
from tests.support.tiny import write_checkpoint


def test_every_built_in_preset_is_planned_with_no_connection_and_no_write(hub, home):
    provisioner = Provisioner(home, endpoint=hub.url)
    plans = [provisioner.plan(facts.id) for facts in provisioner.presets()]
    assert len({plan.consent_token for plan in plans}) == len(plans) > 0
    assert all(plan.advice.good_for for plan in plans)
    for plan in plans:
        assert plan.needs_consent
        assert plan.download_bytes == plan.total_bytes == sum(file.bytes for file in plan.files)
        assert all(len(file.sha256) == 64 for file in plan.files)
        assert (plan.facts.geometry is None) == (plan.facts.kind != "chat")
    assert hub.requests == []
    assert not home.exists()


def test_presets_know_their_size_in_memory(home):
    facts = {facts.id: facts for facts in Provisioner(home).presets()}
    assert round(facts["llama-3.2-1b-int4"].weights_bytes / 2**20, 2) == 1167.52
    assert round(facts["qwen3-0.6b-int4"].weights_bytes / 2**20, 2) == 461.25
    geometry = facts["smollm2-360m"].geometry
    assert (geometry.kv_layers, geometry.kv_heads, geometry.head_size, geometry.context) == (32, 5, 64, 8192)


def test_the_package_imports_nothing_heavy():
    code = "import sys, rushlight_provisioning; print(*{'numpy', 'onnx', 'httpx'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_spellings_of_one_model(provisioner):
    assert provisioner.plan("tiny").consent_token == provisioner.plan("Tiny:int8").consent_token
    sizes = [provisioner.plan(f"tiny:{name}").facts.weights_bytes for name in ("int4", "int8", "fp32")]
    assert sizes[0] < sizes[1] < sizes[2]
    assert provisioner.plan("tiny:int4").model == "tiny:int4"
    assert "precision is fixed" in refusal("invalid_request", provisioner.plan, "embedder:int4").message


@pytest.mark.parametrize(
    "model", ["hf:", "hf:acme", "hf:acme/tiny@", "hf:acme/../x", "hf:a/b?c", "hf:a/b@.."]
)
def test_a_malformed_reference_is_refused_offline(provisioner, hub, model):
    assert "hf:ORG/REPO" in refusal("invalid_request", provisioner.plan, model).message
    assert hub.requests == []


def test_get_says_what_is_missing_and_never_looks_outside_the_store(provisioner, hub, checkpoint):
    details = refusal("model_not_provisioned", provisioner.get, "tiny").details
    assert details["download_bytes"] == provisioner.plan("tiny").total_bytes
    assert details["license"]["spdx"] == "Apache-2.0"
    for model in (str(checkpoint), "hf:acme/tiny", "gpt-4o", "tiny:q4"):
        assert refusal("model_not_found", provisioner.get, model).details["presets"] == ["embedder", "tiny"]
    assert hub.requests == []


def test_any_text_gets_a_clean_refusal(provisioner):
    pieces = st.sampled_from(
        ["hf:", "..", "/", "\\", "~/", "\0", "\ud800", ":int4", "@", "é", "x" * 600, ".locks"]
    )

    @settings(derandomize=True, max_examples=150, deadline=None)
    @given(st.lists(pieces, max_size=5).map("".join))
    def check(text):
        for action in (provisioner.get, provisioner.remove):
            with pytest.raises(ProvisioningError) as caught:
                action(text)
            assert caught.value.code == "model_not_found"
            assert len(caught.value.message.encode()) < 2000

    check()


@pytest.mark.parametrize("token", [None, "", "0" * 32])
def test_nothing_downloads_without_consent(provisioner, hub, token):
    refusal("consent_required", provisioner.provision, "embedder", token)
    assert hub.requests == []


@pytest.mark.parametrize("change", ["files", "licence", "precision"])
def test_consent_goes_stale(provisioner, hub, checkpoint, change):
    token = provisioner.plan("hf:acme/tiny").consent_token
    if change == "files":
        write_checkpoint(checkpoint, seed=1)
    hub.add_folder("acme/tiny", checkpoint, "mit" if change == "licence" else "apache-2.0")
    model = "hf:acme/tiny:fp32" if change == "precision" else "hf:acme/tiny"
    refusal("consent_required", provisioner.provision, model, token)
    assert hub.requests_for("model.safetensors") == []


def test_the_policy_comes_before_the_disk_and_the_first_byte(make_provisioner, hub):
    provisioner = make_provisioner(policy=lambda plan: f"{plan.model} is too big", disk_margin_bytes=2**60)
    assert "embedder is too big" in refusal("download_not_permitted", pull, provisioner, "embedder").message
    assert hub.requests == []


def test_a_hub_plan_pages_pins_and_picks_only_what_is_needed(provisioner, hub, tmp_path):
    files = contents(write_checkpoint(tmp_path / "sharded", "qwen2", shards=3))
    files["generation_config.json"] = b'{"do_sample": true, "temperature": 0.7, "top_k": 20, "top_p": null}'
    hub.add("acme/sharded", {"pytorch_model.bin": b"x", "run me.py": b"x", **files})
    hub.page_size = 2
    plan = provisioner.plan("hf:acme/sharded")
    assert {file.path for file in plan.files} == set(files)
    assert plan.facts.source.revision == hub.repos["acme/sharded"].revision
    assert plan.facts.defaults == {"temperature": 0.7, "top_k": 20}
    assert not [request for request in hub.requests if request.path.endswith(".safetensors")]


@pytest.mark.parametrize(
    ("declared", "spdx"),
    [
        ("mit", "MIT"),
        ("llama3.2", "LicenseRef-llama3.2"),
        ("a\x1b[2Jb", "LicenseRef-a-2Jb"),
        (None, "NOASSERTION"),
    ],
)
def test_a_hub_plan_gives_the_licence_or_says_it_is_unknown(provisioner, hub, checkpoint, declared, spdx):
    hub.add_folder("acme/tiny", checkpoint, declared)
    assert provisioner.plan("hf:acme/tiny").facts.license.spdx == spdx


@pytest.mark.parametrize("model", ["hf:acme/none", "hf:acme/tiny@v9", "hf:acme/tiny/none"])
def test_what_the_hub_lacks_is_not_found(provisioner, model):
    assert model in refusal("model_not_found", provisioner.plan, model).message


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (
            {"config.json": b'{"model_type": "gpt2", "architectures": ["GPT2LMHeadModel"]}'},
            "cannot be converted",
        ),
        ({"config.json": b"{"}, "not valid JSON"),
        ({"config.json": b"[" * 100_000}, "not valid JSON"),
        ({"config.json": None}, "neither"),
        ({"tokenizer.json": None}, "no tokenizer.json"),
        ({"model.safetensors": None}, "no model.safetensors"),
        ({"genai_config.json": b'{"model": {}}'}, "model.decoder"),
        ({"genai_config.json": b'{"model": {"x": {"custom_ops_library": "a.so"}}}'}, "custom_ops_library"),
    ],
)
def test_an_unusable_model_is_refused_at_the_plan(provisioner, hub, checkpoint, changes, words):
    hub.add("acme/odd", {name: data for name, data in (contents(checkpoint) | changes).items() if data})
    assert words in refusal("invalid_request", provisioner.plan, "hf:acme/odd").message


@pytest.mark.parametrize("name", ["../evil", "/etc/evil", "a/../../evil", "..\\evil", "C:evil", ""])
def test_a_file_name_stays_inside_the_folder(make_provisioner, hub, checkpoint, tmp_path, name):
    index = json.dumps({"weight_map": {"weight": name}}).encode()
    hub.add("acme/evil", contents(checkpoint) | {"model.safetensors.index.json": index, name: b"x"})
    catalogue = write_catalogue(tmp_path / "evil.json", hub.preset("evil", "acme/evil", "embedder"))
    for model in ("evil", "hf:acme/evil"):
        error = refusal("invalid_request", make_provisioner(catalogue=catalogue).plan, model)
        assert "inside its folder" in error.message
