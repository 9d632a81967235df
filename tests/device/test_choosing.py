"""The sentence on fit, and the preset that suits a machine."""

import pytest

from rushlight.device.budget import compute_budget
from rushlight.device.choosing import encoder_fit_sentence, fit_sentence, fitting_by_rank, suggest
from rushlight.device.memory import MemoryReading
from rushlight.settings import GIB, MemorySettings
from rushlight_provisioning import Provisioner


@pytest.fixture(scope="module")
def plans(tmp_path_factory):
    provisioner = Provisioner(tmp_path_factory.mktemp("home"))
    return {facts.id: provisioner.plan(facts.id) for facts in provisioner.presets()}


def budget(facts, available_bytes, physical_bytes=64 * GIB, context=None):
    memory = MemoryReading(kind="host_app", available_bytes=available_bytes, physical_bytes=physical_bytes)
    return compute_budget(facts, memory, MemorySettings(), explicit_context_tokens=context, peaks={})


@pytest.mark.parametrize(
    ("available_gib", "threads", "suits"),
    [
        (32, 8, "smollm3-3b"),
        (32, 2, "granite-4.0-350m"),
        (2, 8, "granite-4.0-350m"),
        (0.8, 8, "smollm2-135m"),
        (0.1, 8, None),
    ],
)
def test_the_best_preset_that_fits_and_is_brisk_is_suggested(plans, available_gib, threads, suits):
    fitting = fitting_by_rank(plans.values(), lambda facts: budget(facts, int(available_gib * GIB)))
    assert getattr(suggest(fitting, threads), "id", None) == suits


def test_each_verdict_is_one_plain_sentence(plans):
    facts = plans["smollm3-3b"].facts
    at_2048 = budget(facts, 32 * GIB, context=2048).required_bytes
    for terms, words in [
        (budget(facts, 32 * GIB), "fits this machine, and needs about"),
        (budget(facts, at_2048), "kept to 2,048 tokens"),
        (budget(facts, at_2048, context=8192), "but would with 2,048 tokens"),
        (budget(facts, GIB), "only 1.0 GiB can be spared"),
        (budget(facts, GIB, physical_bytes=GIB), "too large for this machine"),
        (budget(facts, None), "is not known"),
    ]:
        assert words in fit_sentence(terms)
        assert ". " not in fit_sentence(terms)


def test_an_encoder_has_such_a_sentence_too(plans):
    facts = plans["granite-embedding-107m-multilingual"].facts
    assert (
        encoder_fit_sentence(facts, GIB) == "This model fits this machine, and needs about 0.4 GiB of memory."
    )
    assert "only 0.2 GiB can be spared" in encoder_fit_sentence(facts, GIB // 4)
    assert "is not known" in encoder_fit_sentence(facts, None)
