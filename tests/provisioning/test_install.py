"""Conversion, local folders and the store."""

import json
import os
import shutil
import subprocess
import sys
import threading

import psutil
import pytest

from rushlight_provisioning import ProvisioningCancelledError
from tests.support.hub import Fault
from tests.support.provisioning import WEIGHTS, contents, pull, refusal, wait_until
from tests.support.tiny import write_checkpoint, write_published_bundle

in_a_child = pytest.mark.usefixtures("converter_child")


def converters(parent):
    return [
        child for child in parent.children() if "rushlight_provisioning.preparation.child" in child.cmdline()
    ]


@pytest.fixture
def stuck_children(tmp_path, monkeypatch, converter_child):
    """Conversions start, touch the file that this returns, and never finish."""
    started = tmp_path / "started"
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "sitecustomize.py").write_text(
        "import pathlib, shutil, time\n"
        f"shutil.copyfile = lambda *_: (pathlib.Path({str(started)!r}).touch(), time.sleep(600))\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    return started


@in_a_child
def test_a_checkpoint_is_converted_and_then_needs_no_hub(provisioner, hub, home):
    plan = provisioner.plan("hf:acme/tiny")
    seen = []
    model = provisioner.provision(plan.model, plan.consent_token, seen.append)
    assert {"genai_config.json", "tokenizer.json", "tokenizer_config.json"} <= set(contents(model.folder))
    assert (seen[-1].stage, seen[-1].completed_bytes) == ("converting", seen[-1].total_bytes)
    graph_bytes = (model.folder / "model.onnx").stat().st_size  # Only beside a tiny model does it count.
    assert model.facts.weights_bytes - graph_bytes == pytest.approx(plan.facts.weights_bytes, rel=0.1)
    assert list(home.rglob("*.safetensors")) == []

    hub.requests.clear()
    assert provisioner.get("hf:acme/tiny:int8") == provisioner.provision("hf:acme/tiny", None) == model
    assert provisioner.plan("hf:acme/tiny").download_bytes == 0
    assert hub.requests == []


@in_a_child
def test_a_bundle_in_a_subfolder_gets_the_template_from_the_root(provisioner, hub, tmp_path):
    files = contents(write_published_bundle(tmp_path / "bundle", "qwen3.5"))
    files.pop("chat_template.jinja", None)
    hub.add(
        "acme/builds", {f"cpu/{name}": data for name, data in files.items()} | {"chat_template.jinja": b"T"}
    )
    model = pull(provisioner, "hf:acme/builds/cpu@main")
    assert contents(model.folder) == files | {"chat_template.jinja": b"T"}
    assert model.facts.geometry.recurrent_state_bytes > 0


def test_a_local_checkpoint_needs_no_consent_and_follows_changes(make_provisioner, checkpoint, monkeypatch):
    provisioner = make_provisioner(policy=lambda _: "downloads are off")
    monkeypatch.chdir(checkpoint.parent)
    assert not provisioner.plan("./my-model").needs_consent
    first = contents(provisioner.provision("./my-model", None).folder)
    monkeypatch.chdir(checkpoint.parents[1])
    assert provisioner.plan(str(checkpoint)).provisioned
    assert provisioner.get("my-model").facts.id == str(checkpoint)

    before = contents(write_checkpoint(checkpoint, seed=1))
    assert not provisioner.plan(str(checkpoint)).provisioned
    assert contents(provisioner.provision(str(checkpoint), None).folder) != first
    assert provisioner.remove("my-model") == str(checkpoint)
    assert provisioner.installed() == []
    assert contents(checkpoint) == before


def test_a_local_bundle_is_used_where_it_lies_while_it_is_unchanged(provisioner, home, tmp_path):
    bundle = write_published_bundle(tmp_path / "bundle", "qwen3-int4")
    before = contents(bundle)
    model = provisioner.provision(str(bundle), None)
    assert model.folder == bundle
    assert model.graph.is_relative_to(home)
    assert model.facts.geometry.kv_element_bytes == 2
    assert contents(bundle) == before

    config = json.loads(before["genai_config.json"])
    config["model"]["decoder"]["session_options"]["custom_ops_library"] = "ops.so"
    (bundle / "genai_config.json").write_text(json.dumps(config))
    assert "changed" in refusal("model_not_provisioned", provisioner.get, str(bundle)).message
    refusal("invalid_request", provisioner.provision, str(bundle), None)
    provisioner.remove(str(bundle))
    assert set(contents(bundle)) == set(before)


@in_a_child
def test_broken_weights_are_named_and_install_nothing(provisioner, checkpoint):
    (checkpoint / "model.safetensors").write_text("version https://git-lfs.github.com/spec/v1")
    assert "model.safetensors" in refusal("invalid_request", pull, provisioner, str(checkpoint)).message
    assert provisioner.installed() == []


@pytest.mark.parametrize("ending", ["cancelled", "killed"])
def test_an_interrupted_conversion_keeps_the_download(provisioner, stuck_children, ending):
    cancel = threading.Event()

    def interrupt():
        wait_until(stuck_children.exists)
        if ending == "cancelled":
            cancel.set()
        else:
            converters(psutil.Process())[0].kill()

    threading.Thread(target=interrupt).start()
    if ending == "cancelled":
        with pytest.raises(ProvisioningCancelledError):
            pull(provisioner, "tiny", cancel=cancel)
    else:
        assert "killed" in refusal("engine_failed", pull, provisioner, "tiny").message
    assert converters(psutil.Process()) == []
    assert provisioner.installed() == []
    assert provisioner.plan("tiny").download_bytes == 0


def test_the_converter_never_outlives_its_parent(home, checkpoint, stuck_children):
    code = (
        "import pathlib, sys, rushlight_provisioning as p\n"
        "p.Provisioner(pathlib.Path(sys.argv[1])).provision(sys.argv[2], None)"
    )
    with subprocess.Popen([sys.executable, "-c", code, home, checkpoint]) as parent:
        try:
            wait_until(stuck_children.exists)
            (child,) = converters(psutil.Process(parent.pid))
        finally:
            parent.kill()

    def ended():
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert wait_until(ended)


def test_remove_takes_partial_files_too(provisioner, hub):
    hub.fail(WEIGHTS, Fault(cut_after=1000), Fault(status=404))
    refusal("download_failed", pull, provisioner, "embedder")
    provisioner.remove("embedder")
    plan = provisioner.plan("embedder")
    assert plan.download_bytes == plan.total_bytes
    refusal("model_not_found", provisioner.remove, "embedder")


@pytest.mark.parametrize("victim", [f"files/{WEIGHTS}", "model.json"])
def test_a_damaged_model_is_not_offered_and_is_repaired(provisioner, victim):
    model = pull(provisioner, "embedder")
    whole = contents(model.folder)
    (model.folder.parent / victim).write_bytes(b"{")
    assert provisioner.installed() == []
    refusal("model_not_provisioned", provisioner.get, "embedder")
    assert contents(pull(provisioner, "embedder").folder) == whole


def test_a_newer_format_is_refused_and_can_be_removed(provisioner):
    manifest = pull(provisioner, "embedder").folder.parent / "model.json"
    manifest.write_text('{"format": 2}')
    for action in (provisioner.get, provisioner.plan):
        assert "Upgrade" in refusal("unsupported_runtime", action, "embedder").message
    assert provisioner.installed() == []
    provisioner.remove("embedder")
    assert not manifest.parent.exists()


def test_a_home_is_private_and_can_be_moved(make_provisioner, home, tmp_path):
    pull(make_provisioner(), "embedder")
    if os.name == "posix":
        assert home.stat().st_mode & 0o077 == 0
    moved = shutil.move(home, tmp_path / "moved")
    provisioner = make_provisioner.func(tmp_path / "moved", **make_provisioner.keywords)
    assert provisioner.get("embedder").folder.is_relative_to(moved)
