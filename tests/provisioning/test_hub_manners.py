"""What Hugging Face's own client does with its variables, its headers and its cache."""

import hashlib
from pathlib import Path

import pytest

from rushlight_provisioning import Provisioner
from rushlight_provisioning.convert.bundle import prepare_bundle
from rushlight_provisioning.convert.errors import ConversionError
from tests.support.hub import Fault
from tests.support.provisioning import WEIGHTS, pull, refusal
from tests.support.server import serving
from tests.support.tiny import write_published_bundle

GATED = {"X-Error-Code": "GatedRepo", "X-Error-Message": "You are not in the authorized list.\x7f"}


@pytest.fixture
def saved_token(monkeypatch, tmp_path):
    for name in ("HF_HUB_DISABLE_IMPLICIT_TOKEN", "HF_HOME", "HF_TOKEN_PATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (tmp_path / "huggingface").mkdir()
    (tmp_path / "huggingface" / "token").write_text("saved\n")
    (tmp_path / "token").write_text("moved")


@pytest.fixture
def waits(monkeypatch):
    seconds = []
    monkeypatch.setattr("rushlight_provisioning.hub.sleep", seconds.append)
    monkeypatch.setattr("rushlight_provisioning.reporter.Reporter.wait", lambda _, wait: seconds.append(wait))
    return seconds


@pytest.mark.parametrize(
    ("variables", "sent"),
    [
        ({}, "Bearer saved"),
        ({"HF_HOME": "$XDG_CACHE_HOME"}, "Bearer moved"),
        ({"HF_TOKEN_PATH": "$XDG_CACHE_HOME/token"}, "Bearer moved"),
        ({"HF_TOKEN_PATH": "$XDG_CACHE_HOME"}, None),
        ({"HF_TOKEN": "set"}, "Bearer set"),
        ({"HUGGING_FACE_HUB_TOKEN": "older"}, "Bearer older"),
        ({"HF_HUB_DISABLE_IMPLICIT_TOKEN": "yes"}, None),
    ],
)
def test_which_token_is_sent(provisioner, hub, saved_token, monkeypatch, variables, sent):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    pull(provisioner, "embedder")
    assert {request.authorization for request in hub.requests} == {sent}


def test_an_expired_login_does_not_stop_a_public_model(provisioner, hub, saved_token):
    hub.fail("/revision", Fault(status=401))
    assert provisioner.plan("hf:acme/tiny").files
    assert [request.authorization for request in hub.requests[:3]] == ["Bearer saved", None, None]


@pytest.mark.parametrize("variable", ["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"])
def test_offline_makes_no_connection_and_leaves_what_is_here_usable(provisioner, hub, monkeypatch, variable):
    model = pull(provisioner, "embedder")
    hub.requests.clear()
    monkeypatch.setenv(variable, "true")
    for name in ("tiny", "hf:acme/tiny"):
        assert variable in refusal("download_not_permitted", pull, provisioner, name).message
    assert pull(provisioner, "embedder") == model
    assert hub.requests == []
    monkeypatch.setenv("HF_HUB_OFFLINE", "0")
    assert provisioner.plan("hf:acme/tiny").files


def test_a_licence_that_was_not_accepted_is_not_blamed_on_the_token(make_provisioner, hub):
    provisioner = make_provisioner(token="secret")
    hub.fail("config.json", Fault(status=403, headers=GATED))
    hub.fail(WEIGHTS, Fault(status=403, headers=GATED))
    planning = refusal("model_not_found", provisioner.plan, "hf:acme/tiny")
    for error in (planning, refusal("download_failed", pull, provisioner, "embedder")):
        assert '"You are not in the authorized list."' in error.message
        assert "accept its licence" in error.message
        assert "HF_TOKEN" not in error.message


def limited(remaining, seconds):
    return Fault(status=429, headers={"RateLimit": f'"api";r={remaining};t={seconds}'})


def test_a_download_waits_for_a_rate_limit_only_if_it_is_used_up(make_provisioner, hub, waits):
    hub.fail(WEIGHTS, limited(0, 55), limited(7, 55), limited(0, 99_999))
    pull(make_provisioner(retry_delays=(1, 2, 4)), "embedder")
    assert waits == [56, 2, 301]


def test_a_plan_retries_its_listings(make_provisioner, hub, waits):
    hub.fail("/revision", Fault(status=502))
    hub.fail("/tree", limited(0, 30), Fault(status=503))
    assert make_provisioner(retry_delays=(1, 2, 4)).plan("hf:acme/tiny").files
    assert waits == [1, 31, 2]


def test_a_plan_names_a_long_wait_and_does_not_sit_it_out(provisioner, hub, waits):
    hub.fail("/tree", limited(0, 280))
    assert "resets in 280 s" in refusal("download_failed", provisioner.plan, "hf:acme/tiny").message
    assert waits == []


def cached_bundle(cache, shared=False):
    """As huggingface_hub lays it out. Large files may be `shared` between repositories."""
    blobs = cache / "models--acme--llama" / "blobs"
    blobs.mkdir(parents=True)
    snapshot = write_published_bundle(blobs.parent / "snapshots" / ("a" * 40) / "cpu", "llama")
    for path in list(snapshot.iterdir()):
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        path.chmod(0o444)
        blob = path.rename(blobs / digest)
        path.symlink_to(f"../../../blobs/{digest}")
        if shared and "onnx" in path.name:
            (cache / "blobs" / digest[:2]).mkdir(parents=True, exist_ok=True)
            blob.rename(cache / "blobs" / digest[:2] / digest)
            blob.symlink_to(f"../../blobs/{digest[:2]}/{digest}")
    return snapshot


def test_a_bundle_in_the_hubs_cache_is_served_with_no_copy(tmp_path, home):
    snapshot = cached_bundle(tmp_path / "cache", shared=True)
    model = pull(Provisioner(home), str(snapshot))
    assert model.graph
    assert (model.folder / "model.onnx.data").samefile(snapshot / "model.onnx.data")
    with serving(home) as server:
        assert server.chat(model="cpu", max_tokens=2).json()["usage"]["completion_tokens"] > 0
    Provisioner(home).remove("cpu")
    assert (snapshot / "model.onnx.data").read_bytes()


def test_a_cache_on_another_disk_is_copied(tmp_path, home, monkeypatch):
    def across_disks(*_):
        raise OSError(18, "Invalid cross-device link")

    monkeypatch.setattr(Path, "hardlink_to", across_disks)
    snapshot = cached_bundle(tmp_path / "cache")
    weights = pull(Provisioner(home), str(snapshot)).folder / "model.onnx.data"
    assert not weights.is_symlink()
    assert weights.read_bytes() == (snapshot / "model.onnx.data").read_bytes()


@pytest.mark.parametrize("is_cached", [True, False])
def test_a_link_that_the_bundle_does_not_name_brings_nothing_into_the_store(tmp_path, home, is_cached):
    bundle = cached_bundle(tmp_path) if is_cached else write_published_bundle(tmp_path / "plain", "llama")
    (tmp_path / "private").write_text("private")
    (bundle / "README.md").symlink_to(tmp_path / "private")
    assert (pull(Provisioner(home), str(bundle)).folder != bundle) == is_cached
    assert not list(home.rglob("README.md"))


@pytest.mark.parametrize(
    "elsewhere", ["{digest}", "models--acme--other/blobs/{digest}", "models--acme--llama/blobs/notes"]
)
def test_a_snapshot_reaches_no_other_file_by_way_of_a_blob(tmp_path, elsewhere):
    snapshot = cached_bundle(tmp_path)
    blob = (snapshot / "model.onnx.data").resolve()
    target = tmp_path / elsewhere.format(digest=blob.name)
    target.parent.mkdir(parents=True, exist_ok=True)
    blob.symlink_to(blob.rename(target))
    with pytest.raises(ConversionError, match="a link"):
        prepare_bundle(snapshot, tmp_path / "edited.onnx")


def test_a_blobs_folder_that_is_a_link_is_refused(tmp_path):
    snapshot = cached_bundle(tmp_path)
    blobs = tmp_path / "models--acme--llama" / "blobs"
    blobs.symlink_to(blobs.rename(tmp_path / "private"))
    with pytest.raises(ConversionError, match="a link"):
        prepare_bundle(snapshot, tmp_path / "edited.onnx")
