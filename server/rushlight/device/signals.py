"""The device's state, and how what a host app posts lies over what the platform reports. Pure."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

Thermal = Literal["unknown", "nominal", "fair", "serious", "critical"]
Pressure = Literal["unknown", "normal", "warning", "critical"]


@dataclass(frozen=True)
class Signals:
    thermal: Thermal = "unknown"
    thermal_headroom: float | None = None  # as on Android: 1.0 is where severe throttling starts
    memory_pressure: Pressure = "unknown"
    available_memory_bytes: int | None = None
    lifecycle: Literal["active", "sleeping"] = "active"
    low_power: bool | None = None
    network: Literal["unknown", "unmetered", "metered"] = "unknown"


class PostedSignals:
    """The host app's signals, by the names of `Signals`' fields. Times are in seconds on any one clock."""

    def __init__(self) -> None:
        self._posted: dict[str, tuple[object, float]] = {}

    def post(self, changes: Mapping[str, object], now: float, ttl_seconds: float | None) -> None:
        """None withdraws a signal. One that is not named keeps its value and its own deadline."""
        deadline = math.inf if ttl_seconds is None else now + ttl_seconds
        merged = self._posted | {name: (value, deadline) for name, value in changes.items()}
        self._posted = {name: entry for name, entry in merged.items() if entry[0] is not None}

    def current(self, now: float) -> dict[str, Any]:
        return {name: value for name, (value, deadline) in self._posted.items() if now < deadline}

    def over(self, platform: Signals, now: float) -> Signals:
        return replace(platform, **self.current(now))

    def next_lapse(self, now: float) -> float | None:
        deadlines = (deadline for _, deadline in self._posted.values())
        return min((deadline for deadline in deadlines if now < deadline < math.inf), default=None)
