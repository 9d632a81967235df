"""Feeds the memory budget with this device's reading and this machine's measured peaks."""

import platform
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from rushlight.device.budget import Budget, compute_budget, usable_bytes
from rushlight.device.device import Device
from rushlight.device.kernels import expect_kernels
from rushlight.device.memory import ProcessMemory
from rushlight.device.peaks import PeakStore
from rushlight.device.workspace import DEFAULT_EMBEDDER_BYTES
from rushlight.settings import Settings
from rushlight_provisioning import ModelFacts

# Given a model and the budget that Rushlight would use, with its readings, returns the one to use.
BudgetOverride = Callable[[ModelFacts, Budget], Budget]


class MemoryPlanner:
    def __init__(self, settings: Settings, device: Device, override: BudgetOverride | None = None) -> None:
        self._settings = settings
        self._device = device
        self._override = override
        # What the encoders that are not loaded will take: those that stores need, and the optional ones.
        self.encoder_bytes_to_come: Callable[[], tuple[int, int]] = lambda: (0, 0)
        machine = f"{platform.system()} {platform.machine()} {settings.engine.provider}"
        self._peaks = PeakStore(settings.home / "peaks.json", machine)

    def decide(
        self, facts: ModelFacts, replaced: ProcessMemory | None = None, *, stock: bool = False
    ) -> Budget:
        """`replaced` is the memory of the worker that loading this model would end.

        `stock` says that it will run on stock operators, whatever it is expected to.
        """
        memory = self._device.memory()
        if replaced and memory.available_bytes is not None:
            # Linux counts mapped files, such as the weights, as available already.
            freed_bytes = replaced.resident_bytes - (replaced.mapped_bytes if memory.kind == "system" else 0)
            memory = replace(memory, available_bytes=memory.available_bytes + freed_bytes)
        # The CPU has no fp16 multiplication, so the runtime keeps an fp32 copy beside the mapped weights.
        widened = facts.precision == "fp16" and self._settings.engine.provider == "cpu"
        price = partial(
            compute_budget,
            replace(facts, weights_bytes=3 * facts.weights_bytes) if widened else facts,
            memory,
            self._settings.memory,
            explicit_context_tokens=self._settings.engine.context,
            peaks=self._peaks.peaks(facts),
            fused=not stock and expect_kernels(facts, self._settings.engine).fused,
        )
        needed_bytes, optional_bytes = self.encoder_bytes_to_come()
        budget = price(encoder_bytes=max(needed_bytes + optional_bytes - DEFAULT_EMBEDDER_BYTES, 0))
        if optional_bytes and budget.verdict == "insufficient_memory":
            budget = price(encoder_bytes=max(needed_bytes - DEFAULT_EMBEDDER_BYTES, 0))
        if self._settings.engine.provider != "cpu":  # The cache is in the GPU's memory, which is not read.
            budget = replace(budget, spare_cache_bytes=0)
        return self._override(facts, budget) if self._override else budget

    def usable_bytes(self) -> int | None:
        return usable_bytes(self._device.memory(), self._settings.memory)

    def record_peak(self, facts: ModelFacts, context_tokens: int, peak_bytes: int) -> None:
        self._peaks.record(facts, context_tokens, peak_bytes)

    def measured_peak(self, facts: ModelFacts, context_tokens: int) -> int | None:
        return self._peaks.peaks(facts).get(context_tokens)
