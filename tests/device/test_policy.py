import pytest

from rushlight.device.policy import Directive, direct
from rushlight.device.signals import Signals
from rushlight.settings import DeviceSettings
from tests.support.machine import sample_device, thermal_zone, write_tree

HOT = thermal_zone(0, 85, passive=80)


def directive(signals, **settings):
    return direct(Signals(**signals), DeviceSettings(**settings))


@pytest.mark.parametrize(
    "signals",
    [{}, {"thermal": "fair"}, {"thermal_headroom": 0.99}, {"low_power": True}, {"network": "metered"}],
)
def test_nothing_is_done_to_a_device_that_copes(signals):
    assert directive(signals) == Directive()


@pytest.mark.parametrize("signals", [{"thermal": "serious"}, {"thermal": "nominal", "thermal_headroom": 1.0}])
def test_heat_paces(signals):
    assert directive(signals) == Directive(tokens_per_second=8)


def test_a_memory_warning_only_drops_the_cache():
    assert directive({"memory_pressure": "warning"}) == Directive(drop_cache=True)


@pytest.mark.parametrize(
    ("signals", "settings", "expected"),
    [
        ({"thermal": "critical"}, {}, ("too_hot", "thermal", False, None)),
        (
            {"memory_pressure": "critical"},
            {},
            ("memory_pressure", "memory_pressure", False, "memory_pressure"),
        ),
        ({"lifecycle": "sleeping"}, {}, ("sleeping", "sleeping", True, None)),
        ({"lifecycle": "sleeping"}, {"unload_on_sleep": True}, ("sleeping", "sleeping", True, "sleeping")),
        ({"low_power": True}, {"refuse_on_low_power": True}, ("low_power", None, False, None)),
        ({"thermal": "critical", "lifecycle": "sleeping"}, {}, ("too_hot", "thermal", True, None)),
    ],
)
def test_refusals(signals, settings, expected):
    result = directive(signals, **settings)
    assert (
        result.refusal.code,
        result.refusal.stop_reason,
        result.drop_cache,
        result.unload_reason,
    ) == expected


@pytest.mark.parametrize(
    ("signal", "strained"),
    [
        ({"thermal": "fair"}, False),
        ({"low_power": True}, False),
        ({"thermal": "serious"}, True),
        ({"lifecycle": "sleeping"}, True),
        ({"memory_pressure": "critical"}, True),
    ],
)
def test_background_work_gives_way_to_a_strained_device(tmp_path, signal, strained):
    device = sample_device(tmp_path)
    device.post(signal)
    assert device.is_strained() is strained


def test_a_posted_signal_takes_precedence_until_withdrawn(tmp_path):
    device = sample_device(tmp_path, HOT)
    device.post({"thermal": "nominal", "low_power": False})
    assert device.signals().thermal == "nominal"
    device.post({"thermal": None})
    assert device.signals() == Signals(thermal="serious", low_power=False)


def test_each_signal_lapses_at_its_own_time(tmp_path):
    device = sample_device(tmp_path)
    device.post({"thermal": "critical", "network": "metered"}, ttl_seconds=10)
    device.post({"network": "metered"})
    device.post({"lifecycle": "sleeping"}, ttl_seconds=20)
    assert device.next_lapse() == device.clock.now + 10
    device.clock.now += 10
    assert device.posted() == {"network": "metered", "lifecycle": "sleeping"}
    device.clock.now += 10
    assert (device.signals(), device.next_lapse()) == (Signals(network="metered"), None)


def test_the_platform_is_read_at_most_once_an_interval(tmp_path):
    device = sample_device(tmp_path, thermal_zone(0, 40, passive=80))
    assert device.signals().thermal == "nominal"
    write_tree(tmp_path, HOT)
    assert device.signals().thermal == "nominal"
    device.clock.now += 1
    assert device.signals().thermal == "serious"


def test_the_platform_can_be_ignored(tmp_path):
    assert sample_device(tmp_path, HOT, read_platform=False).signals().thermal == "unknown"
