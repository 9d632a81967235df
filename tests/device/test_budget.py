from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rushlight.device.budget import compute_budget
from rushlight.device.memory import MemoryReading
from rushlight.errors import RushlightError
from rushlight.settings import GIB, MIB, MemorySettings
from rushlight_provisioning import Geometry, MeasuredPeak, ModelFacts

LLAMA = ModelFacts("llama", "chat", round(1167.52 * MIB), geometry=Geometry(16, 8, 64, 128256, 131072, 2))
QWEN = ModelFacts("qwen", "chat", round(461.25 * MIB), geometry=Geometry(28, 8, 128, 151936, 40960, 2))


def budget(facts=QWEN, mib=8192, *, kind="host_app", physical=16 * GIB, context=None, peaks=None, **options):
    reading = MemoryReading(kind, None if mib is None else round(mib * MIB), physical)
    fused = options.pop("fused", False)
    # The worked examples' workspace, unless a test asks for the estimate.
    memory = MemorySettings(**{"workspace_bytes": 192 * MIB} | options)
    return compute_budget(
        facts, reading, memory, explicit_context_tokens=context, peaks=peaks or {}, fused=fused
    )


def reshaped(**changes):
    return replace(QWEN, geometry=replace(QWEN.geometry, **changes))


@pytest.mark.parametrize(
    ("facts", "kib_a_token", "mib_at_4096", "mib_saved_at_1024"),
    [(LLAMA, 32, 1679.52, 96), (QWEN, 112, 1293.25, 336)],
)
def test_worked_examples(facts, kib_a_token, mib_at_4096, mib_saved_at_1024):
    full = budget(facts)
    assert (full.verdict, full.context_tokens) == ("allowed", 4096)
    assert full.kv_bytes_per_token == kib_a_token * 1024
    assert full.required_bytes == round(mib_at_4096 * MIB)
    assert full.required_bytes - budget(facts, context=1024).required_bytes == mib_saved_at_1024 * MIB


@pytest.mark.parametrize(
    ("mib", "verdict", "context"),
    [
        (1293.25, "allowed", 4096),
        (1293.24, "reduced", 3072),
        (1181.24, "reduced", 2048),
        (1069.24, "reduced", 1536),
        (957.25, "reduced", 1024),
    ],
)
def test_walks_down_the_ladder(mib, verdict, context):
    result = budget(mib=mib)
    assert (result.verdict, result.require(), result.requested_context_tokens) == (verdict, context, 4096)


def test_refuses_below_the_last_rung_with_every_term():
    with pytest.raises(RushlightError, match="Free some memory") as refusal:
        budget(mib=957.24).require()
    details = refusal.value.details
    assert refusal.value.code == "insufficient_memory"
    assert details["largest_context_tokens"] == 0
    terms = ("weights", "kv", "recurrent_state", "workspace", "reserve")
    assert sum(details[f"{term}_bytes"] for term in terms) == details["required_bytes"] == 957.25 * MIB


@pytest.mark.parametrize(
    ("default_context", "own_context", "expected"),
    [(8192, 40960, 8192), (5000, 40960, 4096), (99999, 131072, 32768), (None, 2000, 2000), (None, 512, 512)],
)
def test_starts_at_the_first_rung_at_or_below_the_request(default_context, own_context, expected):
    result = budget(replace(reshaped(context=own_context), default_context=default_context))
    assert (result.verdict, result.context_tokens) == ("allowed", expected)


@pytest.mark.parametrize("context", [256, 5000])
def test_an_explicit_context_need_not_be_a_rung(context):
    assert budget(context=context).require() == context


def test_an_explicit_context_is_refused_rather_than_reduced():
    result = budget(mib=1100, context=4096)
    assert (result.verdict, result.largest_context_tokens) == ("insufficient_memory", 2048)
    assert "largest context that fits is 2048" in result.explanation


def test_an_explicit_context_beyond_the_models_own_is_refused():
    with pytest.raises(RushlightError, match="its own context is 2000") as refusal:
        budget(reshaped(context=2000), context=4096).require()
    assert refusal.value.details["largest_context_tokens"] == 2000


@pytest.mark.parametrize(("kind", "usable_mib"), [("system", 1200), ("cgroup", 2000), ("host_app", 2000)])
def test_only_a_system_wide_reading_is_discounted(kind, usable_mib):
    assert budget(mib=2000, kind=kind).usable_bytes == usable_mib * MIB


@pytest.mark.parametrize(
    ("weights_bytes", "physical_gib", "verdict"),
    [
        (GIB + 1, 4.99, "device_too_small"),
        (GIB + 1, 5, "allowed"),
        (GIB, 3.4, "allowed"),
        (200 * MIB + 1, 3.39, "device_too_small"),
        (200 * MIB, 1, "allowed"),
    ],
)
def test_floors(weights_bytes, physical_gib, verdict):
    facts = replace(QWEN, weights_bytes=weights_bytes)
    assert budget(facts, physical=int(physical_gib * GIB)).verdict == verdict


def test_a_containers_limit_is_not_held_to_the_floor():
    assert budget(LLAMA, mib=2048, kind="cgroup").verdict == "allowed"


def test_recurrent_state_counts_once():
    hybrid = budget(reshaped(recurrent_state_bytes=20 * MIB))
    assert hybrid.required_bytes == budget().required_bytes + 20 * MIB


def test_a_peak_from_this_machine_counts_when_it_is_larger():
    assert budget(peaks={4096: 2000 * MIB}).required_bytes == 2192 * MIB
    assert budget(peaks={4096: 100 * MIB}).required_bytes == budget().required_bytes
    assert budget(mib=2000, peaks={4096: 2000 * MIB}).context_tokens == 3072


def test_a_peak_from_another_device_is_shown_but_not_used():
    result = budget(replace(QWEN, measured_peak=MeasuredPeak(4 * GIB, "a phone")))
    assert (result.measured_peak_bytes, result.measured_on) == (4 * GIB, "a phone")
    assert result.required_bytes == budget().required_bytes
    assert "a phone is not used" in result.explanation


def test_what_cannot_be_read_is_no_refusal_unless_a_setting_says_so():
    unread = {"mib": None, "kind": "unknown", "physical": None}
    assert (budget(**unread).verdict, budget(**unread).require()) == ("unknown", 4096)
    assert budget(**unread, refuse_when_unknown=True).verdict == "insufficient_memory"
    assert budget(replace(QWEN, geometry=None), mib=1).verdict == "unknown"


@pytest.mark.parametrize("case", [{}, {"mib": 1000}, {"mib": 1}, {"mib": None}, {"physical": GIB}])
def test_every_verdict_names_every_term(case):
    explanation = budget(**case).explanation
    for term in ("weights 461.25 MiB", "KV cache", "recurrent state", "workspace 192", "reserve 192"):
        assert term in explanation


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.integers(0, 6000), st.integers(128, 50000), st.none() | st.integers(128, 50000))
def test_what_is_granted_fits_and_so_does_what_a_refusal_offers(mib, own_context, context):
    facts = reshaped(context=own_context)
    result = budget(facts, mib, context=context)
    if result.verdict in ("allowed", "reduced"):
        assert result.required_bytes <= result.usable_bytes
        assert result.context_tokens <= own_context
        assert context in (None, result.context_tokens)
    elif result.largest_context_tokens:
        assert budget(facts, mib, context=result.largest_context_tokens).verdict == "allowed"


@pytest.mark.parametrize(
    ("mib", "verdict", "context"),
    [
        (8192, "allowed", 16384),
        (2500, "allowed", 8192),
        (1600, "allowed", 4096),
        (1200, "reduced", 3072),
        (None, "unknown", 4096),
    ],
)
def test_on_our_kernels_the_default_context_is_the_roomiest_that_fits(mib, verdict, context):
    result = budget(replace(QWEN, default_context=4096, fused_bytes=400 * MIB), mib, fused=True)
    assert (result.verdict, result.context_tokens, result.weights_bytes) == (verdict, context, 400 * MIB)


def test_it_never_passes_the_context_that_is_set_or_the_models_own():
    assert budget(fused=True, context=2000).context_tokens == 2000
    assert budget(reshaped(context=10_000), fused=True).context_tokens == 10_000


@pytest.mark.parametrize(
    ("mib", "spare_mib"), [(None, 0), (957.25, 0), (1293.25, 0), (1293.25 + 896, 448), (8192, 1024)]
)
def test_other_conversations_get_half_of_what_is_left_and_never_the_context(mib, spare_mib):
    result = budget(mib=mib)
    assert result.spare_cache_bytes == spare_mib * MIB
    assert result.cache_bytes(result.spare_cache_tokens()) == pytest.approx(result.spare_cache_bytes, abs=MIB)
    assert result.context_tokens == budget(mib=mib, spare_cache_bytes=0).context_tokens
