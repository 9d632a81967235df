"""What the engine should do, given the device's signals. Pure."""

from dataclasses import dataclass

from rushlight.device.signals import Signals
from rushlight.settings import DeviceSettings

_THROTTLING_HEADROOM = 1.0


@dataclass(frozen=True)
class Refusal:
    code: str
    message: str
    stop_reason: str | None  # None lets a running turn finish


@dataclass(frozen=True)
class Directive:
    """The state to be in, so that applying it twice does no harm."""

    refusal: Refusal | None = None
    tokens_per_second: float | None = None
    drop_cache: bool = False  # other conversations at once, and the latest once no turn is running
    unload_reason: str | None = None


_MEMORY_PRESSURE = Refusal(
    "memory_pressure",
    "The device is critically short of memory. Try again once some is free: the model reloads on demand.",
    "memory_pressure",
)
_TOO_HOT = Refusal(
    "too_hot", "The device is too hot to run a model. Try again once it has cooled.", "thermal"
)
_SLEEPING = Refusal(
    "sleeping", 'The host app is asleep. Post {"lifecycle": "active"} to /v1/device first.', "sleeping"
)
_LOW_POWER = Refusal(
    "low_power",
    "The device is in low-power mode. Try again once it has left it, or turn device.refuse_on_low_power off.",
    None,
)


def direct(signals: Signals, settings: DeviceSettings, *, expired: bool = False) -> Directive:
    """`expired` says that the model has been idle for as long as it may stay loaded."""
    sleeping = signals.lifecycle == "sleeping"
    hot = (
        signals.thermal in ("serious", "critical") or (signals.thermal_headroom or 0) >= _THROTTLING_HEADROOM
    )
    return Directive(
        refusal=_refusal(signals, settings),
        tokens_per_second=settings.paced_tokens_per_second if hot else None,
        drop_cache=sleeping or signals.memory_pressure == "warning",
        unload_reason=_unload_reason(signals, settings, expired),
    )


def is_strained(signals: Signals, settings: DeviceSettings) -> bool:
    """Whether background work should give way, as it does to a turn."""
    directive = direct(signals, settings)
    return bool(directive.refusal or directive.tokens_per_second)


def _refusal(signals: Signals, settings: DeviceSettings) -> Refusal | None:
    if signals.memory_pressure == "critical":
        return _MEMORY_PRESSURE
    if signals.thermal == "critical":
        return _TOO_HOT
    if signals.lifecycle == "sleeping":
        return _SLEEPING
    return _LOW_POWER if signals.low_power and settings.refuse_on_low_power else None


def _unload_reason(signals: Signals, settings: DeviceSettings, expired: bool) -> str | None:
    if signals.memory_pressure == "critical":
        return "memory_pressure"
    if signals.lifecycle == "sleeping" and settings.unload_on_sleep:
        return "sleeping"
    return "idle" if expired else None
