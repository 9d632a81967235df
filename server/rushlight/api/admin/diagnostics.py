"""GET /v1/diagnostics: what the server is doing. It never fails, and holds no user text."""

import os
import platform
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, fields, replace
from functools import cache, partial
from importlib.metadata import PackageNotFoundError, version
from typing import Any, TypeVar

from fastapi import APIRouter

from rushlight.chat.backends.grounded.backend import GroundedBackend
from rushlight.chat.backends.observed.tally import Tally
from rushlight.chat.models import ChatModel, ChatModels
from rushlight.device.budget import THIS_MACHINE, Budget, kv_bytes_per_token
from rushlight.device.cpu import cpu_features
from rushlight.device.device import Device
from rushlight.device.memory import ProcessMemory, read_process_memory
from rushlight.device.planner import MemoryPlanner
from rushlight.engine.engine import Engine, Resident
from rushlight.engine.steward import Steward
from rushlight.settings import Settings
from rushlight_provisioning import Geometry, InstalledModel, Provisioner, Source

Readings = Mapping[str, Callable[[], object]]
T = TypeVar("T")

_PACKAGES = ("rushlight", "onnxruntime-genai", "onnxruntime", "tokenizers", "llguidance")
_CUDA_PACKAGES = ("onnxruntime-genai-cuda", "onnxruntime-gpu")  # installed in place of two of those


@dataclass(frozen=True)
class Diagnostics:
    settings: Settings
    device: Device
    planner: MemoryPlanner
    provisioner: Provisioner
    models: ChatModels
    engine: Engine
    steward: Steward
    tally: Tally
    grounded: GroundedBackend

    def report(self) -> dict[str, Any]:
        """A reading that raises becomes null, and `unavailable` gives the reason under its name."""
        sections = {
            "environment": self._environment(),
            "model": self._model(),
            "budget": self._budget(),
            "runtime": self._runtime(),
            "rag": self._rag(),
        }
        report: dict[str, Any] = {"object": "diagnostics"}
        unavailable = {}
        for section, readings in sections.items():
            report[section] = dict.fromkeys(readings)
            for name, read in readings.items():
                try:
                    report[section][name] = read()
                except Exception as error:
                    unavailable[f"{section}.{name}"] = str(error) or type(error).__name__
        return report | {"unavailable": unavailable}

    def _environment(self) -> Readings:
        memory = cache(self.device.memory)
        return {
            "versions": _versions,
            "platform": lambda: f"{platform.system()} {platform.release()} {platform.machine()}",
            "cpu_features": cpu_features,
            "threads": lambda: self.engine.threads,
            "telemetry": lambda: "disabled" if os.environ.get("ORT_DISABLE_TELEMETRY") == "1" else "enabled",
            "total_memory_bytes": lambda: memory().physical_bytes,
            "available_memory_bytes": lambda: memory().available_bytes,
            "memory_reading": lambda: memory().kind,
            "home": lambda: str(self.settings.home),
            "installed_models": lambda: [model.facts.id for model in self.provisioner.installed()],
            "references": lambda: list(self.settings.provisioning.references),
            "embedder": lambda: self.settings.rag.embedder,
            "reranker": lambda: self.settings.rag.reranker,
            "extractor": lambda: self.settings.rag.extractor,
            "upstream_host": lambda: self.settings.upstream.url and self.settings.upstream.url.host,
        }

    def _model(self) -> Readings:
        model = self._subject

        def source() -> Source:
            return _known(model().facts.source, "The model is a local folder.")

        def geometry() -> Geometry:
            return _known(model().facts.geometry, "The model's graph does not show its KV cache.")

        return {
            "id": lambda: model().facts.id,
            "license": lambda: asdict(model().facts.license),
            "repo": lambda: source().repo,
            "revision": lambda: source().revision,
            "folder": lambda: str(model().folder),
            "precision": lambda: model().facts.precision,
            "weights_bytes": lambda: model().facts.weights_bytes,
            "folder_bytes": lambda: sum(p.stat().st_size for p in model().folder.rglob("*") if p.is_file()),
            "free_disk_bytes": self.provisioner.free_disk_bytes,
            "geometry": lambda: asdict(geometry()),
            "kv_bytes_per_token": lambda: kv_bytes_per_token(geometry()),
            "provider": lambda: self.settings.engine.provider,
            "kernels": lambda: self.engine.kernels_for(model().facts).name,
            "template": self._template,
            "tool_dialect": lambda: self._opened().markup.dialect.name,
            "loaded": lambda: self.engine.resident is not None,
            "load_seconds": lambda: self._resident().load_seconds,
            "load_count": lambda: self.engine.counters.loads,
            "worker_pid": lambda: self._resident().worker.pid,
        }

    def _budget(self) -> Readings:
        @cache
        def budget() -> Budget:
            decided = self.engine.budget_for(self._subject().facts)
            # The resident model's budget was decided before its peak could be measured.
            peak_bytes = self.planner.measured_peak(self._subject().facts, decided.context_tokens)
            if peak_bytes is None:
                return decided
            return replace(decided, measured_peak_bytes=peak_bytes, measured_on=THIS_MACHINE)

        return {
            term.name: partial(lambda name: getattr(budget(), name), term.name) for term in fields(Budget)
        }

    def _runtime(self) -> Readings:
        tally, engine, memory = self.tally, self.engine, cache(self._memory_by_process)
        last = partial(_known, tally.last_report, "No turn has finished yet.")
        drafted, accepted = tally.tokens["drafted"], tally.tokens["accepted_draft"]
        return {
            "turns": lambda: tally.outcomes.total() - tally.outcomes["refused"],
            "turns_by_outcome": lambda: dict(tally.outcomes),
            "refusals": tally.refusals.total,
            "refusals_by_code": lambda: dict(tally.refusals),
            "busy": lambda: engine.busy,
            "queue_depth": lambda: engine.queue_depth,
            "prompt_tokens": lambda: tally.tokens["prompt"],
            "cached_tokens": lambda: tally.tokens["cached"],
            "completion_tokens": lambda: tally.tokens["completion"],
            "tokens_per_second": lambda: {
                "last": tally.last_report and tally.last_report.tokens_per_second,
                "p50": tally.speed_percentile(50),
                "p95": tally.speed_percentile(95),
            },
            "last_ttft_ms": lambda: last().ttft_ms,
            "last_stop_reason": lambda: last().stop_reason,
            "cache_hits": lambda: tally.cache_hits,
            "cached_conversations": lambda: self._resident().worker.cache_use.conversations,
            "cache_bytes": lambda: self._resident().budget.cache_bytes(
                self._resident().worker.cache_use.room_tokens
            ),
            "cache_drops": lambda: engine.counters.cache_drops,
            "draft_acceptance": lambda: accepted / _known(drafted or None, "Nothing has been drafted yet."),
            "history_reductions": lambda: tally.history_reductions,
            "throttles": lambda: self.steward.throttles,
            "aborts": engine.counters.ended_turns.total,
            "aborts_by_reason": lambda: dict(engine.counters.ended_turns),
            "unloads": engine.counters.unloads.total,
            "unloads_by_reason": lambda: dict(engine.counters.unloads),
            "resident_memory_bytes": lambda: sum(process.resident_bytes for process in memory().values()),
            "peak_memory_bytes": lambda: memory()["server"].peak_bytes + self._worker_peak_bytes(),
            "memory_by_process": lambda: {name: asdict(process) for name, process in memory().items()},
            "signals": lambda: asdict(self.device.signals()),
            "posted_signals": lambda: sorted(self.device.posted()),
        }

    def _rag(self) -> Readings:
        counts = self.grounded.diagnostics()
        return {name: partial(counts.get, name) for name in counts}

    def _resident(self) -> Resident:
        return _known(self.engine.resident, "No model is loaded.")

    def _subject(self) -> InstalledModel:
        """The resident model, or else the one last asked for, whose budget may say why it is not."""
        if self.engine.resident:
            return self.engine.resident.model
        return _known(self.models.last_asked, "No model has been asked for yet.")

    def _opened(self) -> ChatModel:
        return _known(self.models.kept(self._subject()), "The model's tokenizer is not open.")

    def _template(self) -> dict[str, object]:
        origin = str(self.settings.chat.template or "model")
        return {"origin": origin, "characters": len(self._opened().template.source)}

    def _memory_by_process(self) -> dict[str, ProcessMemory]:
        memory = {"server": _known(read_process_memory(os.getpid()), "This platform does not say.")}
        if self.engine.resident and (worker := read_process_memory(self.engine.resident.worker.pid)):
            memory["worker"] = worker
        return memory

    def _worker_peak_bytes(self) -> int:
        worker = self._memory_by_process().get("worker")
        return max(self.steward.highest_peak_bytes, worker.peak_bytes if worker else 0)


def diagnostics_router(diagnostics: Diagnostics) -> APIRouter:
    router = APIRouter()

    @router.get("/diagnostics")
    async def get_diagnostics() -> dict[str, Any]:
        return diagnostics.report()

    return router


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in (*_PACKAGES, *_CUDA_PACKAGES):
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return versions


def _known(value: T | None, reason: str) -> T:
    if value is None:
        raise LookupError(reason)
    return value
