"""Linux thermal zones, judged against their own trip points."""

from pathlib import Path
from typing import get_args

from rushlight.device.kernel_files import read_number, read_text
from rushlight.device.signals import Thermal
from rushlight.settings import DeviceSettings

_SEVERITY: tuple[Thermal, ...] = get_args(Thermal)
# Drivers report an unset trip or an absent sensor as zero, a negative number or a huge one.
_PLAUSIBLE_MILLIDEGREES = range(1, 200_000)


def read_thermal(root: Path, settings: DeviceSettings) -> Thermal:
    """The state of the zone that is worst off."""
    zones = (root / "sys/class/thermal").glob("thermal_zone*")
    states: list[Thermal] = [_read_zone(zone, settings) for zone in zones]
    return max(states, key=_SEVERITY.index, default="unknown")


def _read_zone(zone: Path, settings: DeviceSettings) -> Thermal:
    if read_text(zone / "mode") == "disabled":
        return "unknown"
    trips: dict[str, int] = {}
    for kind_file in zone.glob("trip_point_*_type"):
        trip = read_number(zone / (kind_file.name.removesuffix("type") + "temp"))
        if trip is not None and trip in _PLAUSIBLE_MILLIDEGREES:
            kind = read_text(kind_file)
            trips[kind] = min(trip, trips.get(kind, trip))
    # The kernel throttles at `passive`, and shuts down at `critical`: too late to act, hence the margin.
    # `active` only starts a fan.
    margin = round(settings.thermal_margin_celsius * 1000)
    stops = [trips[kind] - lead for kind, lead in (("hot", 0), ("critical", margin)) if kind in trips]
    stop = min(stops, default=None)
    throttle = trips.get("passive", None if stop is None else stop - margin)
    if throttle is None:
        return "unknown"
    temperature = read_number(zone / "temp")
    if temperature is None or temperature >= _PLAUSIBLE_MILLIDEGREES.stop:
        return "unknown"
    if stop is not None and temperature >= stop:
        return "critical"
    if temperature >= throttle:
        return "serious"
    return "fair" if temperature >= throttle - margin else "nominal"
