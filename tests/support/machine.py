"""A made-up machine: a clock that a test moves, and sample /proc and /sys trees."""

from rushlight.device.device import Device
from rushlight.device.memory import SystemMemory
from rushlight.settings import GIB, DeviceSettings

ROOMY = SystemMemory(physical_bytes=16 * GIB, available_bytes=10 * GIB)
V2_MOUNT = "30 23 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"


class FakeClock:
    def __init__(self):
        self.now = 1000.0

    def __call__(self):
        return self.now


def write_tree(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{content}\n")
    return root


def thermal_zone(number, celsius, **trips):
    folder = f"sys/class/thermal/thermal_zone{number}"
    files = {f"{folder}/temp": celsius * 1000}
    for index, (kind, trip_celsius) in enumerate(trips.items()):
        files[f"{folder}/trip_point_{index}_type"] = kind
        files[f"{folder}/trip_point_{index}_temp"] = trip_celsius * 1000
    return files


def container(limit_bytes, used_bytes):
    """A cgroup v2 container, which sees its own group as the root."""
    return {
        "proc/self/cgroup": "0::/",
        "proc/self/mountinfo": V2_MOUNT,
        "sys/fs/cgroup/memory.max": limit_bytes,
        "sys/fs/cgroup/memory.current": used_bytes,
    }


def sample_device(root, files=None, *, system=ROOMY, **settings):
    write_tree(root, files or {})
    return Device(DeviceSettings(**settings), root=root, clock=FakeClock(), system_memory=lambda: system)
