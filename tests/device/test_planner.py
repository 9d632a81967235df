import json
from dataclasses import replace

import pytest

from rushlight.device.memory import ProcessMemory
from rushlight.device.planner import MemoryPlanner
from rushlight.settings import GIB, MIB, Settings
from rushlight_provisioning import Geometry, ModelFacts
from tests.support.machine import container, sample_device

# 960 MiB at 4096 tokens, and 112 MiB less for each 1024 fewer.
FACTS = ModelFacts("model", "chat", 128 * MIB, geometry=Geometry(28, 8, 128, 1000, 8192, 2))


def planner(home, files=None, override=None, **settings):
    settings = Settings(home=home, memory={"workspace_bytes": 192 * MIB}, **settings)
    return MemoryPlanner(settings, sample_device(home / "root", files), override)


def test_a_container_shortens_the_context(tmp_path):
    result = planner(tmp_path, container(1024 * MIB, 100 * MIB)).decide(FACTS)
    assert (result.reading, result.verdict, result.context_tokens) == ("cgroup", "reduced", 3072)


def test_the_worker_that_a_load_replaces_counts_as_available(tmp_path):
    crowded = planner(tmp_path, container(1024 * MIB, 900 * MIB))
    assert crowded.decide(FACTS).verdict == "insufficient_memory"
    assert crowded.decide(FACTS, ProcessMemory(850 * MIB, 850 * MIB, 800 * MIB)).verdict == "allowed"


def test_its_mapped_weights_are_not_counted_twice_by_the_system(tmp_path):
    roomy = planner(tmp_path)
    alone, replacing = (roomy.decide(FACTS, worker) for worker in (None, ProcessMemory(GIB, GIB, GIB - MIB)))
    assert (replacing.reading, replacing.available_bytes) == ("system", alone.available_bytes + MIB)


def test_an_override_replaces_the_computation(tmp_path):
    def generous(facts, computed):
        return replace(computed, verdict="allowed", context_tokens=facts.geometry.context)

    assert planner(tmp_path, container(MIB, 0), generous).decide(FACTS).require() == 8192


def test_the_highest_peak_outlives_a_restart(tmp_path):
    for peak_bytes in (GIB, 2 * GIB, GIB):
        planner(tmp_path).record_peak(FACTS, 4096, peak_bytes)
    result = planner(tmp_path).decide(FACTS)
    assert (result.required_bytes, result.measured_on) == (2 * GIB + 192 * MIB, "this machine")


def test_a_peak_holds_only_for_its_model_context_weights_and_provider(tmp_path):
    planner(tmp_path).record_peak(FACTS, 4096, 2 * GIB)
    others = [
        planner(tmp_path).decide(replace(FACTS, id="other")),
        planner(tmp_path).decide(replace(FACTS, weights_bytes=MIB)),
        planner(tmp_path, engine={"context": 2048}).decide(FACTS),
        planner(tmp_path, engine={"provider": "cuda"}).decide(FACTS),
    ]
    assert [result.measured_peak_bytes for result in others] == [None] * 4


@pytest.mark.parametrize("damage", [b"", b"\xff{", b"[]", b'{"format": 1, "models": 3}'])
def test_a_damaged_file_of_peaks_is_replaced(tmp_path, damage):
    (tmp_path / "peaks.json").write_bytes(damage)
    assert planner(tmp_path).decide(FACTS).verdict == "allowed"
    planner(tmp_path).record_peak(FACTS, 4096, GIB)
    assert planner(tmp_path).decide(FACTS).measured_peak_bytes == GIB


def test_a_newer_file_of_peaks_is_left_alone(tmp_path, caplog):
    (tmp_path / "peaks.json").write_text('{"format": 2}')
    planner(tmp_path).record_peak(FACTS, 4096, GIB)
    assert json.loads((tmp_path / "peaks.json").read_text()) == {"format": 2}
    assert "newer Rushlight" in caplog.text


@pytest.mark.parametrize(("provider", "copies"), [("cpu", 3), ("cuda", 1)])
def test_fp16_weights_are_widened_on_the_cpu(tmp_path, provider, copies):
    budget = planner(tmp_path, engine={"provider": provider}).decide(replace(FACTS, precision="fp16"))
    assert budget.weights_bytes == copies * FACTS.weights_bytes
