"""How much memory is available, and how much a process holds."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil

from rushlight.device.cgroups import CgroupMemory
from rushlight.device.kernel_files import read_text
from rushlight.device.launchers import is_launcher

ReadingKind = Literal["host_app", "cgroup", "system", "unknown"]


@dataclass(frozen=True)
class SystemMemory:
    physical_bytes: int
    available_bytes: int


@dataclass(frozen=True)
class MemoryReading:
    kind: ReadingKind
    available_bytes: int | None
    physical_bytes: int | None


@dataclass(frozen=True)
class ProcessMemory:
    resident_bytes: int
    peak_bytes: int
    mapped_bytes: int = 0  # the part of what is resident that files back; known on Linux only


def choose_reading(
    posted_bytes: int | None, cgroup: CgroupMemory | None, system: SystemMemory | None
) -> MemoryReading:
    physical_bytes = system.physical_bytes if system else None
    if posted_bytes is not None:
        return MemoryReading("host_app", posted_bytes, physical_bytes)
    # A limit promises nothing: where the machine has less left than the group may take, the machine binds.
    if cgroup and (system is None or cgroup.available_bytes <= system.available_bytes):
        return MemoryReading("cgroup", cgroup.available_bytes, physical_bytes)
    if system:
        return MemoryReading("system", system.available_bytes, physical_bytes)
    return MemoryReading("unknown", None, None)


def read_system_memory() -> SystemMemory | None:
    try:
        memory = psutil.virtual_memory()
    except (OSError, psutil.Error):
        return None
    return SystemMemory(memory.total, memory.available)


def read_process_memory(pid: int) -> ProcessMemory | None:
    """None once the process has gone. macOS keeps no peak, so there it is the present size."""
    try:
        process = psutil.Process(pid)
        if is_launcher(process):
            process = max([process, *process.children()], key=lambda each: each.memory_info().rss)
        memory = process.memory_info()
    except (OSError, psutil.Error):
        return None
    if sys.platform == "win32":
        return ProcessMemory(memory.rss, memory.peak_wset)
    _, found, rest = read_text(Path(f"/proc/{pid}/status")).partition("VmHWM:")
    peak_bytes = int(rest.split()[0]) * 1024 if found else 0
    return ProcessMemory(memory.rss, max(memory.rss, peak_bytes), getattr(memory, "shared", 0))
