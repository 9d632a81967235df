"""Transfers over a real socket: each fault resumes or says why, and none leaves a model behind."""

import errno
import os
import subprocess
import sys
import threading

import pytest

from rushlight_provisioning import ProvisioningCancelledError
from tests.support.hub import FakeHub, Fault
from tests.support.provisioning import EMBEDDER_FILES, WEIGHTS, contents, pull, refusal, wait_until

TOTAL_BYTES = sum(map(len, EMBEDDER_FILES.values()))
PULL = """
import sys
from pathlib import Path
from rushlight_provisioning import Provisioner
provisioner = Provisioner(Path(sys.argv[1]), endpoint=sys.argv[2], catalogue=Path(sys.argv[3]))
provisioner.provision("embedder", provisioner.plan("embedder").consent_token)
"""


@pytest.fixture
def other_process(hub, home, catalogue):
    """Another process, held up part of the way through the download."""
    hub.fail(WEIGHTS, Fault(stall_after=200_000))
    with subprocess.Popen([sys.executable, "-c", PULL, home, hub.url, catalogue]) as process:
        assert hub.stalled.wait(60)
        yield process
        process.kill()


def ranges(hub):
    return [request.range for request in hub.requests_for(WEIGHTS)]


def assert_absent(provisioner):
    assert provisioner.installed() == []
    refusal("model_not_provisioned", provisioner.get, "embedder")


def test_a_download_reports_each_stage_and_leaves_only_the_model(provisioner, home):
    seen = []
    model = pull(provisioner, "embedder", on_progress=seen.append)
    assert contents(model.folder) == EMBEDDER_FILES
    assert provisioner.installed() == [model]
    for stage in ("downloading", "verifying"):
        counts = [progress.completed_bytes for progress in seen if progress.stage == stage]
        assert counts == sorted(counts)
        assert counts[-1] == TOTAL_BYTES
    assert list((home / "models" / ".partial").iterdir()) == []


def test_a_link_that_keeps_dropping_resumes_by_range(provisioner, hub):
    hub.fail(WEIGHTS, *[Fault(cut_after=50_000)] * 5)
    assert contents(pull(provisioner, "embedder").folder) == EMBEDDER_FILES
    assert ranges(hub) == [None, *(f"bytes={50_000 * cuts}-" for cuts in range(1, 6))]


@pytest.mark.parametrize("second_cut", [None, 1, 100_000, 100_001, 250_000])
def test_a_host_that_ignores_range_gives_the_same_file(provisioner, hub, second_cut):
    hub.fail(WEIGHTS, Fault(cut_after=100_000), Fault(ignore_range=True, cut_after=second_cut))
    assert contents(pull(provisioner, "embedder").folder) == EMBEDDER_FILES


def test_retries_run_out_and_a_later_attempt_resumes(provisioner, hub):
    hub.fail(WEIGHTS, Fault(cut_after=100_000), Fault(status=503), Fault(status=429))
    assert "429" in refusal("download_failed", pull, provisioner, "embedder").message
    assert_absent(provisioner)
    assert provisioner.plan("embedder").download_bytes == 200_000
    assert contents(pull(provisioner, "embedder").folder) == EMBEDDER_FILES
    assert ranges(hub)[-1] == "bytes=100000-"


def test_a_corrupt_file_is_discarded_and_the_others_kept(provisioner, hub):
    hub.fail(WEIGHTS, Fault(corrupt=True))
    assert refusal("checksum_mismatch", pull, provisioner, "embedder").details == {"files": [WEIGHTS]}
    assert_absent(provisioner)
    assert contents(pull(provisioner, "embedder").folder) == EMBEDDER_FILES
    assert len(hub.requests_for("config.json")) == 1


def test_a_small_file_is_checked_by_its_git_blob_id(provisioner, hub):
    hub.fail("tokenizer_config.json", Fault(corrupt=True))
    error = refusal("checksum_mismatch", pull, provisioner, "hf:acme/tiny")
    assert error.details == {"files": ["tokenizer_config.json"]}


@pytest.fixture
def partial_file(provisioner, hub, home):
    hub.fail(WEIGHTS, Fault(status=404))
    refusal("download_failed", pull, provisioner, "embedder")
    hub.requests.clear()
    return next(home.rglob("model.onnx"))


def test_a_damaged_partial_file_is_fetched_afresh(provisioner, partial_file):
    partial_file.write_bytes(bytes(1000))
    assert contents(pull(provisioner, "embedder").folder) == EMBEDDER_FILES


def test_a_damaged_whole_file_is_not_fetched_behind_the_policy(make_provisioner, hub, partial_file):
    partial_file.write_bytes(bytes(300_000))
    provisioner = make_provisioner(policy=lambda _: "the network is metered")
    refusal("checksum_mismatch", pull, provisioner, "embedder")
    refusal("download_not_permitted", pull, provisioner, "embedder")
    assert hub.requests == []


@pytest.mark.parametrize(("changed", "resumes"), [("README.md", True), ("model.safetensors", False)])
def test_a_new_revision_resumes_only_the_same_files(provisioner, hub, checkpoint, changed, resumes):
    hub.fail("model.safetensors", Fault(cut_after=1000), Fault(status=404))
    refusal("download_failed", pull, provisioner, "hf:acme/tiny")
    hub.add("acme/tiny", contents(checkpoint) | {changed: b"new"})
    plan = provisioner.plan("hf:acme/tiny")
    assert (plan.download_bytes < plan.total_bytes) == resumes


def test_a_cancelled_download_keeps_its_bytes(provisioner, hub):
    cancel = threading.Event()

    def on_progress(progress):
        if progress.completed_bytes > 1000:
            cancel.set()

    with pytest.raises(ProvisioningCancelledError):
        pull(provisioner, "embedder", on_progress=on_progress, cancel=cancel)
    assert_absent(provisioner)
    remaining = provisioner.plan("embedder").download_bytes
    assert 0 < remaining < 300_000
    pull(provisioner, "embedder")
    assert ranges(hub) == [None, f"bytes={300_000 - remaining}-"]


def test_a_killed_process_leaves_a_download_that_resumes(provisioner, hub, other_process):
    wait_until(lambda: provisioner.plan("embedder").download_bytes < 150_000)
    other_process.kill()
    other_process.wait()
    assert_absent(provisioner)
    remaining = provisioner.plan("embedder").download_bytes
    assert contents(pull(provisioner, "embedder").folder) == EMBEDDER_FILES
    assert ranges(hub) == [None, f"bytes={300_000 - remaining}-"]


def test_two_processes_share_one_download(provisioner, hub, other_process):
    refusal("busy", provisioner.remove, "embedder")
    model = pull(provisioner, "embedder", on_progress=lambda _: hub.release.set())
    assert other_process.wait() == 0
    assert contents(model.folder) == EMBEDDER_FILES
    assert ranges(hub) == [None]


def test_a_redirect_keeps_the_range_and_drops_the_token(make_provisioner, hub):
    with FakeHub() as storage:
        storage.add("acme/embedder", EMBEDDER_FILES)
        hub.fail(WEIGHTS, Fault(cut_after=1000), Fault(redirect_to=storage.url))
        assert contents(pull(make_provisioner(token="secret"), "embedder").folder) == EMBEDDER_FILES
    assert {request.authorization for request in hub.requests} == {"Bearer secret"}
    assert [(request.range, request.authorization) for request in storage.requests] == [("bytes=1000-", None)]


def test_short_of_disk_is_refused_before_the_first_byte(make_provisioner, hub):
    provisioner = make_provisioner(disk_margin_bytes=2**60)
    plan = provisioner.plan("tiny")
    error = refusal("insufficient_disk", pull, provisioner, "tiny")
    assert error.details["needed_bytes"] == plan.download_bytes + plan.installed_bytes + 2**60
    assert error.details["free_bytes"] > 0
    assert hub.requests == []


def test_a_disk_that_fills_on_the_way_says_so_and_loses_nothing(provisioner, hub, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        refusal("insufficient_disk", pull, provisioner, "embedder")
    assert_absent(provisioner)
    assert contents(pull(provisioner, "embedder").folder) == EMBEDDER_FILES
    assert ranges(hub) == [None]
