"""Keeps the engine in step with the device's policy, and records how much memory each model really takes."""

import asyncio
import logging
import math

from rushlight.device.allocator import return_freed_memory
from rushlight.device.device import Device
from rushlight.device.memory import read_process_memory
from rushlight.device.planner import MemoryPlanner
from rushlight.device.policy import Directive, direct
from rushlight.engine.engine import Engine, Resident
from rushlight.errors import RushlightError
from rushlight.settings import MIB, DeviceSettings

logger = logging.getLogger(__name__)

_PEAK_STEP_BYTES = MIB  # Smaller growth is not worth a write.
_TIDY_AFTER_SECONDS = 1  # Between turns that follow closely, freed memory is about to be used again.


class Steward:
    """Acts when the engine or a posted signal changes, and polls only while a reading could matter."""

    def __init__(self, settings: DeviceSettings, device: Device, planner: MemoryPlanner, engine: Engine):
        self._settings = settings
        self._device = device
        self._planner = planner
        self._engine = engine
        self._applied = Directive()
        self._was_busy = False
        self._idle_since = device.clock()
        self._tidy_at: float | None = None
        self._cache_is_empty = False
        self._watched: Resident | None = None
        self._peak_bytes = 0
        self._timer: asyncio.TimerHandle | None = None
        self._unloads: set[asyncio.Task[None]] = set()
        self.throttles = 0  # how many times pacing has begun
        self.highest_peak_bytes = 0  # of any worker so far
        engine.on_change.append(self._review)
        engine.before_turn.append(self._review)

    @property
    def seconds_to_unload(self) -> float:
        """Until the resident model is unloaded for being idle, counted from the end of any running turn."""
        asked = self._engine.keep_alive_seconds
        allowed = (self._settings.idle_unload_seconds or math.inf) if asked is None else asked
        idle = 0 if self._engine.busy else self._device.clock() - self._idle_since
        return max(allowed - idle, 0)

    async def settle(self) -> None:
        """Applies the present signals, and returns once their effects are complete."""
        self._review()
        if self._unloads:
            await asyncio.wait(self._unloads)

    async def close(self) -> None:
        self._engine.on_change.clear()
        self._engine.before_turn.clear()
        if self._timer:
            self._timer.cancel()
        if self._unloads:
            await asyncio.wait(self._unloads)

    def _review(self) -> None:
        if self._engine.resident is not self._watched:
            self._watched, self._peak_bytes, self._cache_is_empty = self._engine.resident, 0, False
        if self._engine.busy or self._was_busy:
            self._idle_since = self._device.clock()
            self._tidy_at = None if self._engine.busy else self._idle_since + _TIDY_AFTER_SECONDS
            self._record_peak()
        elif self._tidy_at is not None and self._device.clock() >= self._tidy_at:
            self._tidy_at = None
            return_freed_memory()
        self._was_busy = self._engine.busy
        self._apply(self._directive())
        self._schedule_review()

    def _directive(self) -> Directive:
        expired = not self._engine.busy and not self.seconds_to_unload
        return direct(self._device.signals(), self._settings, expired=expired)

    def _apply(self, directive: Directive) -> None:
        engine, refusal = self._engine, directive.refusal
        if refusal != self._applied.refusal:
            logger.info(f"Refusing turns: {refusal.code}." if refusal else "Accepting turns again.")
        if directive.tokens_per_second and not self._applied.tokens_per_second:
            logger.info("The device is hot: pacing to %g tokens a second.", directive.tokens_per_second)
            self.throttles += 1
        self._applied = directive

        engine.refusal = RushlightError(refusal.code, refusal.message) if refusal else None
        engine.pace(directive.tokens_per_second)
        engine.keep_others(allowed=not directive.drop_cache)
        running = engine.busy
        if refusal and refusal.stop_reason:
            engine.end_turn(refusal.stop_reason)
            running = False  # even though a slow reader may hold the gate for a while yet
        if running:
            self._cache_is_empty = False
        elif directive.drop_cache and not self._cache_is_empty:
            engine.drop_cache()
            self._cache_is_empty = True
        if directive.unload_reason and engine.resident:
            unload = asyncio.create_task(self._unload())
            self._unloads.add(unload)
            unload.add_done_callback(self._unloads.discard)

    async def _unload(self) -> None:
        # Decided afresh, since a turn may have started before this task did.
        if reason := self._directive().unload_reason:
            await self._engine.unload(reason)

    def _record_peak(self) -> None:
        """The worker's alone: that is what a load adds to the memory in use when the budget is decided."""
        resident = self._engine.resident
        memory = read_process_memory(resident.worker.pid) if resident else None
        if resident and memory and memory.peak_bytes >= self._peak_bytes + _PEAK_STEP_BYTES:
            self._peak_bytes = memory.peak_bytes
            self.highest_peak_bytes = max(self.highest_peak_bytes, memory.peak_bytes)
            # The model loads without other conversations, so they must not count against its next load.
            others_bytes = resident.budget.cache_bytes(resident.worker.most_others_room_tokens)
            needed_bytes = memory.peak_bytes - others_bytes
            self._planner.record_peak(resident.model.facts, resident.context_tokens, needed_bytes)

    def _schedule_review(self) -> None:
        engine, settings, now = self._engine, self._settings, self._device.clock()
        times = [time for time in (self._device.next_lapse(), self._tidy_at) if time is not None]
        if engine.busy or (settings.read_platform and (engine.resident or engine.refusal)):
            times.append(now + settings.poll_seconds)
        resting = engine.resident and not engine.busy and not self._applied.unload_reason
        if resting and self.seconds_to_unload < math.inf:
            times.append(now + self.seconds_to_unload)
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(min(times) - now, self._review) if times else None
