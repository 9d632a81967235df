import os

import psutil
import pytest

from rushlight.device.cgroups import CgroupMemory, Cgroups
from rushlight.device.cpu import cpu_features, default_threads
from rushlight.device.memory import SystemMemory, read_process_memory
from rushlight.device.signals import Signals
from rushlight.settings import GIB, MIB
from tests.support.machine import V2_MOUNT, container, sample_device, thermal_zone, write_tree

SERVICE = {"proc/self/cgroup": "0::/app.slice/llm.service", "proc/self/mountinfo": V2_MOUNT}
# Docker on a hybrid host: /proc gives the host's path, and only the container's subtree is mounted.
DOCKER_V1 = {
    "proc/self/cgroup": "5:memory:/docker/ab12\n4:cpu,cpuacct:/docker/ab12\n1:name=systemd:/x\n0::/x",
    "proc/self/mountinfo": (
        "40 36 0:30 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n"
        "41 36 0:31 /docker/ab12 /sys/fs/cgroup/cpuset ro - cgroup cgroup rw,cpuset\n"
        "42 36 0:32 /docker/ab12 /sys/fs/cgroup/cpu,cpuacct ro master:9 - cgroup cgroup rw,cpu,cpuacct\n"
        "43 36 0:33 /docker/ab12 /sys/fs/cgroup/memory ro master:10 - cgroup cgroup rw,memory"
    ),
}


def stalls(some, full):
    rest = "avg60=0.00 avg300=99.00 total=1"
    return f"some avg10={some:.2f} {rest}\nfull avg10={full:.2f} {rest}"


def test_v2_counts_page_cache_that_is_not_mapped_as_available(tmp_path):
    stat = f"anon 1\ninactive_file {500 * MIB}\nactive_file {300 * MIB}\nfile_mapped {100 * MIB}"
    write_tree(tmp_path, container(GIB, GIB) | {"sys/fs/cgroup/memory.stat": stat})
    assert Cgroups(tmp_path).memory() == CgroupMemory(GIB, 700 * MIB)


@pytest.mark.parametrize("own_limit", ["max", 2 * GIB])
@pytest.mark.parametrize("limit_file", ["memory.max", "memory.high"])
def test_v2_obeys_a_tighter_ancestor(tmp_path, own_limit, limit_file):
    files = {
        "sys/fs/cgroup/app.slice/llm.service/memory.max": own_limit,
        "sys/fs/cgroup/app.slice/llm.service/memory.current": 100 * MIB,
        f"sys/fs/cgroup/app.slice/{limit_file}": 4 * GIB,
        "sys/fs/cgroup/app.slice/memory.current": 3 * GIB,
    }
    assert Cgroups(write_tree(tmp_path, SERVICE | files)).memory() == CgroupMemory(4 * GIB, GIB)


def test_v1_inside_a_container(tmp_path):
    files = {
        "sys/fs/cgroup/memory/memory.limit_in_bytes": GIB,
        "sys/fs/cgroup/memory/memory.usage_in_bytes": 600 * MIB,
        "sys/fs/cgroup/memory/memory.stat": f"inactive_file 0\ntotal_inactive_file {200 * MIB}",
        "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": 250000,
        "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": 100000,
    }
    cgroups = Cgroups(write_tree(tmp_path, DOCKER_V1 | files))
    assert (cgroups.memory(), cgroups.cpu_quota()) == (CgroupMemory(GIB, 624 * MIB), 2.5)


def test_v1_without_limits(tmp_path):
    files = {
        "sys/fs/cgroup/memory/memory.limit_in_bytes": 9223372036854771712,
        "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": -1,
        "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": 100000,
    }
    cgroups = Cgroups(write_tree(tmp_path, DOCKER_V1 | files))
    assert (cgroups.memory(), cgroups.cpu_quota()) == (None, None)


def test_a_group_over_its_limit_has_nothing_left(tmp_path):
    assert Cgroups(write_tree(tmp_path, container(GIB, 2 * GIB))).memory().available_bytes == 0


def test_the_reading_that_binds_is_chosen(tmp_path):
    device = sample_device(tmp_path, container(2 * GIB, GIB))
    assert (device.memory().kind, device.memory().available_bytes) == ("cgroup", GIB)
    device.post({"available_memory_bytes": 0})
    assert (device.memory().kind, device.memory().available_bytes) == ("host_app", 0)
    crowded = sample_device(tmp_path, system=SystemMemory(8 * GIB, 500 * MIB))
    assert (crowded.memory().kind, crowded.memory().physical_bytes) == ("system", 8 * GIB)


def test_a_platform_with_none_of_these_files_reads_as_unknown(tmp_path):
    device = sample_device(tmp_path, system=None)
    assert (device.signals(), device.memory().kind) == (Signals(), "unknown")
    with pytest.raises(LookupError):
        cpu_features(tmp_path)


@pytest.mark.parametrize(
    ("cpu_max", "affinity", "threads"),
    [("max 100000", 16, 8), ("max 100000", 3, 3), ("250000 100000", 16, 2), ("50000 100000", 16, 1)],
)
def test_threads(tmp_path, monkeypatch, cpu_max, affinity, threads):
    monkeypatch.setattr(psutil, "cpu_count", lambda logical: 16 if logical else 8)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: set(range(affinity)), raising=False)
    write_tree(tmp_path, SERVICE | {"sys/fs/cgroup/app.slice/cpu.max": cpu_max})
    assert default_threads(tmp_path) == threads


@pytest.mark.parametrize(
    ("line", "features"),
    [("flags\t\t: fpu sse2 fma avx2", ["avx2", "fma"]), ("Features\t: fp i8mm asimddp", ["asimddp", "i8mm"])],
)
def test_cpu_features(tmp_path, line, features):
    assert cpu_features(write_tree(tmp_path, {"proc/cpuinfo": f"processor\t: 0\n{line}"})) == features


@pytest.mark.parametrize(
    ("files", "thermal"),
    [
        (thermal_zone(0, 60, active=50, passive=80, critical=100), "nominal"),
        (thermal_zone(0, 75, passive=80, critical=100), "fair"),
        (thermal_zone(0, 80, passive=80, critical=100), "serious"),
        (thermal_zone(0, 95, passive=80, critical=100), "critical"),
        (thermal_zone(0, 90, hot=90, critical=110), "critical"),
        (thermal_zone(0, 101, critical=110), "serious"),
        (thermal_zone(0, -10, passive=80), "nominal"),
        (thermal_zone(0, 40, passive=80) | thermal_zone(1, 85, passive=80), "serious"),
        (thermal_zone(0, 50, passive=-274, hot=0, critical=105), "nominal"),
        (thermal_zone(0, 99), "unknown"),
        (thermal_zone(0, 65535, critical=100), "unknown"),
        (thermal_zone(0, 99, passive=80) | {"sys/class/thermal/thermal_zone0/mode": "disabled"}, "unknown"),
        (thermal_zone(0, 99, passive=80) | {"sys/class/thermal/thermal_zone0/temp": ""}, "unknown"),
    ],
)
def test_thermal_zones(tmp_path, files, thermal):
    assert sample_device(tmp_path, files).signals().thermal == thermal


@pytest.mark.parametrize(
    ("files", "pressure"),
    [
        ({"proc/pressure/memory": stalls(9.99, 0)}, "normal"),
        ({"proc/pressure/memory": stalls(60, 39)}, "warning"),
        ({"proc/pressure/memory": stalls(60, 40)}, "critical"),
        (container("max", GIB) | {"sys/fs/cgroup/memory.pressure": stalls(20, 0)}, "warning"),
        (container(GIB, 900 * MIB), "normal"),
        (container(GIB, 1000 * MIB), "warning"),
        (container(GIB, 1020 * MIB), "critical"),
    ],
)
def test_memory_pressure(tmp_path, files, pressure):
    assert sample_device(tmp_path, files).signals().memory_pressure == pressure


@pytest.mark.parametrize(("profile", "low_power"), [("low-power", True), ("balanced", False)])
def test_low_power(tmp_path, profile, low_power):
    device = sample_device(tmp_path, {"sys/firmware/acpi/platform_profile": profile})
    assert device.signals().low_power is low_power


def test_a_process_has_memory_until_it_has_gone():
    ours = read_process_memory(os.getpid())
    assert ours.peak_bytes >= ours.resident_bytes > MIB
    assert read_process_memory(2**30) is None
