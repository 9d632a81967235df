"""The processor: how many threads to run, and which instructions matter to the kernels."""

import math
import os
from pathlib import Path

import psutil

from rushlight.device.cgroups import Cgroups
from rushlight.device.kernel_files import read_text

_KERNEL_FEATURES = ("avx", "amx", "fma", "f16c", "asimd", "i8mm", "bf16", "sve", "sme")


def default_threads(root: Path = Path("/")) -> int:
    """The physical cores, capped by this process's affinity and by its cgroup's quota."""
    caps = [psutil.cpu_count(logical=False) or os.cpu_count() or 1]
    if hasattr(os, "sched_getaffinity"):
        caps.append(len(os.sched_getaffinity(0)))
    if quota := Cgroups(root).cpu_quota():
        caps.append(math.floor(quota))  # A pool that is throttled stalls at every barrier, so round down.
    return max(1, min(caps))


def cpu_features(root: Path = Path("/")) -> list[str]:
    """The vector and matrix extensions. Raises where the platform does not list them."""
    for line in read_text(root / "proc/cpuinfo").splitlines():
        name, _, flags = line.partition(":")
        if name.strip() in ("flags", "Features"):
            return sorted(flag for flag in flags.split() if flag.startswith(_KERNEL_FEATURES))
    raise LookupError("This platform does not list its CPU features.")
