"""This process's control groups, v1 or v2. Any ancestor's limit binds too, so the tightest counts."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from rushlight.device.kernel_files import read_number, read_table, read_text

_V1_UNLIMITED_BYTES = 2**62  # v1 writes "no limit" as the largest multiple of the page size.


@dataclass(frozen=True)
class CgroupMemory:
    limit_bytes: int
    available_bytes: int


class Cgroups:
    """Finds nothing where there are no cgroups. `root` stands for `/`."""

    def __init__(self, root: Path) -> None:
        self._memory_folders = _folders(root, "memory")
        self._cpu_folders = _folders(root, "cpu")

    def memory(self) -> CgroupMemory | None:
        readings = filter(None, map(_read_memory, self._memory_folders))
        return min(readings, key=lambda reading: reading.available_bytes, default=None)

    def cpu_quota(self) -> float | None:
        """In cores."""
        return min(filter(None, map(_read_quota, self._cpu_folders)), default=None)

    def pressure_files(self) -> list[Path]:
        """Our own group's memory stalls. Only v2 accounts for them."""
        return [folder / "memory.pressure" for folder in self._memory_folders[:1]]


def _folders(root: Path, controller: str) -> list[Path]:
    """Our group's folder, then its ancestors' as far up as they are mounted."""
    groups: dict[str, PurePosixPath] = {}
    for line in read_text(root / "proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        groups |= dict.fromkeys(controllers.split(","), PurePosixPath(path))
    is_v1 = controller in groups  # On a hybrid system, a controller bound to v1 is absent from v2.
    group = groups.get(controller if is_v1 else "")
    if group is None:
        return []
    for line in read_text(root / "proc/self/mountinfo").splitlines():
        mount, _, filesystem = line.partition(" - ")
        kind, *_, options = filesystem.split(" ")
        if (kind == "cgroup" and controller in options.split(",")) if is_v1 else kind == "cgroup2":
            mounted_group, mount_point = mount.split(" ")[3:5]
            # A container may mount only its own subtree, while /proc still gives the host's path.
            inside = group.relative_to(mounted_group) if group.is_relative_to(mounted_group) else Path()
            return [root / mount_point.lstrip("/") / part for part in (inside, *inside.parents)]
    return []


def _read_memory(folder: Path) -> CgroupMemory | None:
    limits = (read_number(folder / name) for name in ("memory.max", "memory.high", "memory.limit_in_bytes"))
    limit = min((limit for limit in limits if limit is not None), default=_V1_UNLIMITED_BYTES)
    if limit >= _V1_UNLIMITED_BYTES:
        return None
    used = read_number(folder / "memory.current") or read_number(folder / "memory.usage_in_bytes") or 0
    stat = read_table(folder / "memory.stat")
    if "total_inactive_file" in stat:  # v1, where only the totals include descendants
        cached = stat["total_inactive_file"] + stat.get("total_active_file", 0)
        mapped = stat.get("total_mapped_file", 0)
    else:
        cached = stat.get("inactive_file", 0) + stat.get("active_file", 0)
        mapped = stat.get("file_mapped", 0)
    # A download fills the page cache up to the limit, and the kernel gives that back on demand.
    # Mapped files are code and weights in use, which it would only have to read again.
    reclaimable = max(0, cached - mapped)
    return CgroupMemory(limit, max(0, min(limit, limit - used + reclaimable)))


def _read_quota(folder: Path) -> float | None:
    quota, _, period = read_text(folder / "cpu.max").partition(" ")
    if not quota:
        quota, period = read_text(folder / "cpu.cfs_quota_us"), read_text(folder / "cpu.cfs_period_us")
    return int(quota) / int(period) if quota.isdecimal() and period.isdecimal() else None
