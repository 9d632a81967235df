"""The device as the rest of the server sees it: the platform's readings under the host app's signals."""

import math
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from rushlight.device.cgroups import Cgroups
from rushlight.device.memory import MemoryReading, SystemMemory, choose_reading, read_system_memory
from rushlight.device.policy import is_strained
from rushlight.device.power import read_low_power
from rushlight.device.pressure import read_pressure
from rushlight.device.signals import PostedSignals, Signals
from rushlight.device.thermal import read_thermal
from rushlight.settings import DeviceSettings


class Device:
    """Reads the platform only when asked, and at most once in `poll_seconds`. `root` stands for `/`."""

    def __init__(
        self,
        settings: DeviceSettings,
        *,
        root: Path = Path("/"),
        clock: Callable[[], float] = time.monotonic,
        system_memory: Callable[[], SystemMemory | None] = read_system_memory,
    ) -> None:
        self.clock = clock
        self._settings = settings
        self._root = root
        self._system_memory = system_memory
        self._cgroups = Cgroups(root)
        self._posted = PostedSignals()
        self._platform = Signals()
        self._read_at = -math.inf

    def post(self, changes: Mapping[str, object], ttl_seconds: float | None = None) -> None:
        self._posted.post(changes, self.clock(), ttl_seconds)

    def posted(self) -> dict[str, object]:
        return self._posted.current(self.clock())

    def next_lapse(self) -> float | None:
        return self._posted.next_lapse(self.clock())

    def signals(self) -> Signals:
        now = self.clock()
        if self._settings.read_platform and now >= self._read_at + self._settings.poll_seconds:
            self._read_at = now
            self._platform = Signals(
                thermal=read_thermal(self._root, self._settings),
                memory_pressure=read_pressure(self._root, self._cgroups, self._settings),
                low_power=read_low_power(self._root),
            )
        return self._posted.over(self._platform, now)

    def is_strained(self) -> bool:
        return is_strained(self.signals(), self._settings)

    def memory(self) -> MemoryReading:
        posted_bytes = self._posted.current(self.clock()).get("available_memory_bytes")
        return choose_reading(posted_bytes, self._cgroups.memory(), self._system_memory())
