"""Memory pressure, from Linux's pressure stall information and from how full our cgroup is."""

import re
from pathlib import Path
from typing import get_args

from rushlight.device.cgroups import Cgroups
from rushlight.device.kernel_files import read_text
from rushlight.device.signals import Pressure
from rushlight.settings import DeviceSettings

_SEVERITY: tuple[Pressure, ...] = get_args(Pressure)
_STALLED_PERCENT = re.compile(r"^(some|full) avg10=(\d+\.\d+)", re.MULTILINE)


def read_pressure(root: Path, cgroups: Cgroups, settings: DeviceSettings) -> Pressure:
    files = (root / "proc/pressure/memory", *cgroups.pressure_files())
    states: list[Pressure] = [_read_stalls(file, settings) for file in files]
    states.append(_read_fullness(cgroups, settings))
    return max(states, key=_SEVERITY.index)


def _read_stalls(file: Path, settings: DeviceSettings) -> Pressure:
    percent = {kind: float(value) for kind, value in _STALLED_PERCENT.findall(read_text(file))}
    if not percent:
        return "unknown"
    if percent.get("full", 0) >= settings.stall_critical_percent:
        return "critical"
    return "warning" if percent.get("some", 0) >= settings.stall_warning_percent else "normal"


def _read_fullness(cgroups: Cgroups, settings: DeviceSettings) -> Pressure:
    """Without swap, a group that fills up is killed before it has stalled for long."""
    memory = cgroups.memory()
    if memory is None:
        return "unknown"
    if memory.available_bytes < settings.cgroup_critical_bytes:
        return "critical"
    return "warning" if memory.available_bytes < settings.cgroup_warning_bytes else "normal"
