"""The processor: how many threads to run, and which instructions matter to the kernels."""

import math
import os
import re
import subprocess
import sys
from pathlib import Path

import psutil

from rushlight.device.cgroups import Cgroups
from rushlight.device.kernel_files import read_text

_KERNEL_FEATURES = ("avx", "amx", "fma", "f16c", "asimd", "i8mm", "bf16", "sve", "sme")


def default_threads(root: Path = Path("/")) -> int:
    """The physical cores but Apple's slow ones, capped by this process's affinity and its cgroup."""
    caps = [psutil.cpu_count(logical=False) or os.cpu_count() or 1]
    if sys.platform == "darwin" and (fast := _apple_fast_cores()):
        caps.append(fast)
    if hasattr(os, "sched_getaffinity"):
        caps.append(len(os.sched_getaffinity(0)))
    if quota := Cgroups(root).cpu_quota():
        caps.append(math.floor(quota))  # A pool that is throttled stalls at every barrier, so round down.
    return max(1, min(caps))


def _apple_fast_cores() -> int:
    """All but the efficiency cores, for which every other thread would wait at each barrier. 0 if unknown."""
    try:
        listing = subprocess.run(["/usr/sbin/sysctl", "hw"], capture_output=True, text=True, timeout=5).stdout
    except (OSError, subprocess.SubprocessError):
        return 0
    slow = re.findall(r"^hw\.perflevel(\d+)\.name: Efficiency$", listing, re.MULTILINE)
    levels = re.findall(r"^hw\.perflevel(\d+)\.physicalcpu: (\d+)$", listing, re.MULTILINE)
    return sum(int(cores) for level, cores in levels if level not in slow)


def cpu_features(root: Path = Path("/")) -> list[str]:
    """The vector and matrix extensions. Raises where the platform does not list them."""
    for line in read_text(root / "proc/cpuinfo").splitlines():
        name, _, flags = line.partition(":")
        if name.strip() in ("flags", "Features"):
            return sorted(flag for flag in flags.split() if flag.startswith(_KERNEL_FEATURES))
    raise LookupError("This platform does not list its CPU features.")
