"""A stored model gains its fused folder when it is loaded, and runs on stock operators if it cannot."""

import json
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest

from rushlight.engine.genai import open_forward
from rushlight.engine.messages import Load
from rushlight_provisioning import Provisioner, ProvisioningCancelledError
from tests.support.needs import needs_kernels
from tests.support.provisioning import pull
from tests.support.tiny import write_checkpoint

# The first release's conversions of write_checkpoint(context=128).
RELEASED = Path(__file__).parent.parent / "fixtures" / "released_models"


@pytest.fixture(autouse=True)
def _kernels():
    needs_kernels()


def fused_folder(home):
    return Provisioner(home).get("tiny").folder.with_name("fused-1")


def kernels_of_a_turn(server):
    reply = server.http.post("/v1/completions", json={"model": "tiny", "prompt": "Hi", "max_tokens": 2})
    assert reply.status_code == 200
    return server.http.get("/v1/diagnostics").json()["model"]["kernels"]


@pytest.mark.parametrize("precision", ["int8", "int4"])
def test_a_released_conversion_is_fused_and_left_as_it_was(tmp_path, precision):
    provisioner = Provisioner(tmp_path / "home")
    folder = pull(provisioner, str(write_checkpoint(tmp_path / "tiny", context=128))).folder
    shutil.rmtree(folder.with_name("fused-1"))
    shutil.copytree(RELEASED / precision, folder, dirs_exist_ok=True)
    manifest = json.loads(folder.with_name("model.json").read_text())
    manifest["sizes"] = {f"files/{path.name}": path.stat().st_size for path in folder.iterdir()}
    del manifest["recipe"]["facts"]["fused_bytes"]
    folder.with_name("model.json").write_text(json.dumps(manifest))

    load = {"folder": folder, "graph": None, "context_tokens": 64, "threads": 1}
    fused = open_forward(Load(**load, fused=provisioner.fuse(provisioner.get("tiny"))))
    found, expected = (model.append(range(40, 56), 16) for model in (fused, open_forward(Load(**load))))
    assert np.std(found - expected) < 0.15 * expected.std()  # Each rounds its inputs in its own way.
    assert provisioner.get("tiny").facts.fused_bytes > 0
    for file in (RELEASED / precision).iterdir():
        assert (folder / file.name).read_bytes() == file.read_bytes()


@pytest.mark.parametrize("state", ["missing", "killed", "cut"])
def test_a_fused_folder_that_is_not_whole_is_made_again(home, serve, state, request):
    folder = fused_folder(home)
    weights = (folder / "model.onnx.data").read_bytes()
    (folder / "model.onnx.data").unlink()
    (folder / "model.onnx.data").write_bytes(weights[:999])
    if state == "killed":
        (folder / "sizes.json").unlink()
    if state == "missing":
        request.getfixturevalue("converter_child")
        shutil.rmtree(folder)
    assert kernels_of_a_turn(serve()).startswith("fused (")
    assert (folder / "model.onnx.data").read_bytes() == weights


@pytest.mark.parametrize("obstacle", ["full", "unwritable"])
def test_where_it_cannot_be_written_stock_operators_run_and_diagnostics_say_why(home, serve, obstacle):
    shutil.rmtree(fused_folder(home))
    if obstacle == "unwritable":  # Permissions would not stop root.
        shutil.rmtree(home / "models" / ".locks", ignore_errors=True)
        (home / "models" / ".locks").touch()
    server = serve(provisioning={"disk_margin_bytes": 2**60 if obstacle == "full" else 0})
    assert kernels_of_a_turn(server).startswith("stock (Could not write the fused weights")
    assert not fused_folder(home).exists()


def test_a_whole_one_is_used_without_writing(home):
    shutil.rmtree(home / "models" / ".locks", ignore_errors=True)
    provisioner = Provisioner(home)
    assert provisioner.fuse(provisioner.get("tiny")) == fused_folder(home)
    assert not (home / "models" / ".locks").exists()


@pytest.mark.usefixtures("converter_child")
def test_a_cancelled_one_leaves_nothing(home):
    shutil.rmtree(fused_folder(home))
    provisioner, cancel = Provisioner(home), threading.Event()
    cancel.set()
    with pytest.raises(ProvisioningCancelledError):
        provisioner.fuse(provisioner.get("tiny"), cancel)
    assert not fused_folder(home).exists()


def test_the_setting_chooses_stock_operators(serve):
    assert kernels_of_a_turn(serve(engine={"kernels": "stock"})) == "stock (engine.kernels is stock)"


def test_the_plan_counts_both_forms(home):
    plan = Provisioner(home).plan("tiny")
    assert plan.installed_bytes > plan.facts.weights_bytes + plan.facts.fused_bytes > plan.facts.weights_bytes
