"""Keeps one model resident in one worker, and lends it to one turn at a time."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from rushlight.device.budget import Budget
from rushlight.device.cpu import default_threads
from rushlight.device.kernels import Kernels, expect_kernels
from rushlight.device.memory import ProcessMemory, read_process_memory
from rushlight.device.planner import MemoryPlanner
from rushlight.engine.fusing import prepare_kernels
from rushlight.engine.gate import Gate
from rushlight.engine.messages import DropCache, Ended, Generate, KeepOthers, Load, Pace, Update
from rushlight.engine.process import Launcher, Worker
from rushlight.errors import RushlightError
from rushlight.settings import EngineSettings
from rushlight_provisioning import InstalledModel, ModelFacts, Provisioner

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Resident:
    model: InstalledModel
    budget: Budget
    context_tokens: int
    load_seconds: float
    worker: Worker
    kernels: Kernels


@dataclass
class Counters:
    loads: int = 0
    unloads: Counter[str] = field(default_factory=Counter)  # by reason
    ended_turns: Counter[str] = field(default_factory=Counter)  # by reason
    cache_drops: int = 0


class Lease:
    """A turn's hold on the resident model."""

    def __init__(self, resident: Resident, queue_seconds: float, on_progress: Callable[[], None]) -> None:
        self._worker = resident.worker
        self._on_progress = on_progress
        self.context_tokens = resident.context_tokens
        self.queue_seconds = queue_seconds
        self.end_reason: str | None = None

    async def generate(self, request: Generate) -> AsyncGenerator[Update, None]:
        if self.end_reason:
            yield Ended(self.end_reason)
            return
        async with aclosing(self._worker.generate(request)) as updates:
            async for update in updates:
                self._on_progress()
                yield update

    def end(self, reason: str) -> None:
        self.end_reason = reason
        self._worker.interrupt(reason)


class Engine:
    def __init__(
        self, settings: EngineSettings, planner: MemoryPlanner, launch: Launcher, provisioner: Provisioner
    ) -> None:
        self._settings = settings
        self._planner = planner
        self._launch = launch
        self._provisioner = provisioner
        self._gate = Gate(settings.queue_size, settings.queue_timeout_seconds)
        self._lease: Lease | None = None
        self._arriving: InstalledModel | None = None  # It is being loaded.
        self._withdrawn: list[str] = []  # the ids of models that are being removed
        self._tokens_per_second: float | None = None
        self._keeps_others = True
        self._closed = False
        self.threads = settings.threads or default_threads()
        self.resident: Resident | None = None
        # The model that was last loaded, unless a caller has released it: it comes back on demand.
        self.serving: InstalledModel | None = None
        self.keep_alive_seconds: float | None = None  # as the last turn asked; None leaves it to the settings
        self.refusal: RushlightError | None = None  # While set, every new turn gets it.
        self.before_turn: list[Callable[[], None]] = []  # A chance to bring `refusal` up to date.
        self.counters = Counters()
        self.on_change: list[Callable[[], None]] = []  # A turn starts or ends; a model loads or unloads.

    @property
    def busy(self) -> bool:
        return self._gate.held

    @property
    def queue_depth(self) -> int:
        return self._gate.queue_depth

    def check_accepting(self) -> None:
        for refresh in self.before_turn:
            refresh()
        if self._closed:
            raise RushlightError("shutting_down", "The server is stopping. Try again once it is back.")
        if refusal := self.refusal:
            # A copy, because raising one instance again and again would pile up its tracebacks.
            raise RushlightError(refusal.code, refusal.message, details=refusal.details)

    def budget_for(self, facts: ModelFacts) -> Budget:
        """The resident model's budget, or what loading another in its place would get."""
        if self.resident and self.resident.model.facts == facts:
            return self.resident.budget
        return self._planner.decide(facts, self._worker_memory())

    def kernels_for(self, facts: ModelFacts) -> Kernels:
        if self.resident and self.resident.model.facts == facts:
            return self.resident.kernels
        return expect_kernels(facts, self._settings)

    @asynccontextmanager
    async def lease(
        self, model: InstalledModel, keep_alive_seconds: float | None = None
    ) -> AsyncIterator[Lease]:
        """Waits at the gate, and loads `model` if it is not the resident one."""
        self.check_accepting()
        arrived = time.monotonic()
        try:
            async with self._gate.enter():
                queue_seconds = time.monotonic() - arrived
                self.check_accepting()
                if not (self.resident and self.resident.model == model):
                    await self._load(model)
                self.keep_alive_seconds = keep_alive_seconds
                self._notify()
                self.check_accepting()
                assert self.resident
                self._lease = Lease(self.resident, queue_seconds, self._gate.note_progress)
                try:
                    yield self._lease
                finally:
                    self._lease = None
        finally:
            self._notify()

    async def release(self, model_id: str | None) -> bool:
        """Unloads that model, or any, once the turns ahead are done. False if it was not loaded."""
        if not self._holds(model_id):
            return False
        async with self._gate.enter():
            if not self._holds(model_id):
                return False
            was_loaded = self.resident is not None
            self.serving = None
            await self.unload("request")
            return was_loaded

    @asynccontextmanager
    async def withdrawn(self, model_id: str) -> AsyncIterator[None]:
        """Releases that model, and lets no waiting turn load it again while its files are removed."""
        self._withdrawn.append(model_id)
        try:
            await self.release(model_id)
            yield
        finally:
            self._withdrawn.remove(model_id)

    async def unload(self, reason: str) -> None:
        """Unloads at once, ending any running turn."""
        if resident := self.resident:
            self.end_turn(reason)
            self._forget(reason)
            await resident.worker.close()

    def end_turn(self, reason: str) -> None:
        """The running turn keeps its text and finishes with this `stop_reason`."""
        if self._lease and not self._lease.end_reason:
            self.counters.ended_turns[reason] += 1
            self._lease.end(reason)

    def pace(self, tokens_per_second: float | None) -> None:
        if self.resident and tokens_per_second != self._tokens_per_second:
            self.resident.worker.send(Pace(tokens_per_second))
        self._tokens_per_second = tokens_per_second

    def keep_others(self, *, allowed: bool) -> None:
        """Whether conversations besides the latest stay cached. It does not disturb a running turn."""
        if self.resident and allowed != self._keeps_others:
            self.resident.worker.send(KeepOthers(allowed))
        self._keeps_others = allowed

    def drop_cache(self) -> None:
        """Frees the KV cache. Call it while no turn is running, or just after `end_turn`."""
        if self.resident:
            self.counters.cache_drops += 1
            self.resident.worker.send(DropCache())

    async def close(self) -> None:
        self._closed = True
        await self.unload("shutdown")

    def _holds(self, model_id: str | None) -> bool:
        return any(model and model_id in (None, model.facts.id) for model in (self.serving, self._arriving))

    async def _load(self, model: InstalledModel) -> None:
        if model.facts.id in self._withdrawn:
            message = f"{model.facts.id} is being removed. Name another model, or pull it again."
            raise RushlightError("model_not_provisioned", message, param="model")
        self._provisioner.get(model.facts.id)  # It may have been removed while this turn waited.
        self._arriving = model
        try:
            with self._gate.loading():
                await self._switch_to(model)
        finally:
            self._arriving = None

    async def _switch_to(self, model: InstalledModel) -> None:
        kernels, fused = await prepare_kernels(model, self._settings, self._provisioner.fuse)
        # Decided before unloading, so that a model which does not fit leaves the resident one in place.
        budget = self._planner.decide(model.facts, self._worker_memory(), stock=not kernels.fused)
        context_tokens = budget.require()
        await self.unload("switch")
        self.serving = None
        started = time.monotonic()
        try:
            async with asyncio.timeout(self._settings.load_timeout_seconds):
                load = self._describe(model, budget, fused)
                worker = await self._launch(load, self._on_worker_death)
        except TimeoutError:
            raise RushlightError(
                "load_timeout",
                f"{model.facts.id} did not load in {self._settings.load_timeout_seconds:g} s. "
                "Try again, or raise engine.load_timeout_seconds.",
            ) from None
        worker.send(Pace(self._tokens_per_second))
        if not self._keeps_others:
            worker.send(KeepOthers(allowed=False))
        self.resident = Resident(model, budget, context_tokens, time.monotonic() - started, worker, kernels)
        self.serving = model
        self.counters.loads += 1
        logger.info("Loaded %s in %.1f s. %s", model.facts.id, self.resident.load_seconds, budget.explanation)

    def _worker_memory(self) -> ProcessMemory | None:
        return read_process_memory(self.resident.worker.pid) if self.resident else None

    def _describe(self, model: InstalledModel, budget: Budget, fused: Path | None) -> Load:
        geometry = model.facts.geometry
        return Load(
            folder=model.folder,
            graph=model.graph,
            context_tokens=budget.context_tokens,
            threads=self.threads,
            provider=self._settings.provider,
            overlay=self._settings.overlay,
            hybrid=bool(geometry and geometry.recurrent_state_bytes),
            prefill_chunk_tokens=self._settings.prefill_chunk_tokens,
            drafts=self._settings.drafts,
            batch_forced_tokens=self._settings.batch_forced_tokens,
            fused=fused,
            cached_conversations=self._settings.cached_conversations,
            spare_cache_tokens=budget.spare_cache_tokens(),
        )

    def _on_worker_death(self) -> None:
        logger.warning("The worker process ended unexpectedly; the next turn starts a new one.")
        self._forget("worker_died")

    def _forget(self, reason: str) -> None:
        self.resident = None
        self.counters.unloads[reason] += 1
        self._notify()

    def _notify(self) -> None:
        for listener in self.on_change:
            listener()
