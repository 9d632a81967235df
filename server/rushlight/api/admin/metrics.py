"""GET /metrics, for Prometheus. Every label's value comes from a closed set, never from a request."""

import os
from collections.abc import Iterator, Mapping
from typing import Any, get_args

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from rushlight.api.admin.diagnostics import Diagnostics
from rushlight.chat.backends.observed.tally import Outcome
from rushlight.chat.events import Report
from rushlight.device.memory import read_process_memory
from rushlight.device.signals import Pressure, Thermal

_CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_SECONDS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120)
_TOKENS_PER_SECOND = (2, 5, 10, 20, 40, 80, 160, 320)
_TOKEN_KINDS = ("prompt", "cached", "completion", "drafted", "accepted_draft")


def metrics_router(diagnostics: Diagnostics) -> APIRouter:
    registry = CollectorRegistry()
    registry.register(_Totals(diagnostics))

    def histogram(name: str, description: str, buckets: tuple[float, ...]) -> Histogram:
        return Histogram(f"rushlight_{name}", description, buckets=buckets, registry=registry)

    queue = histogram("queue_seconds", "Time that a turn waited at the gate.", _SECONDS)
    first_token = histogram("time_to_first_token_seconds", "Time from arrival to the first token.", _SECONDS)
    speed = histogram("decode_tokens_per_second", "Decoding speed of a turn.", _TOKENS_PER_SECOND)

    def observe(report: Report) -> None:
        if report.queue_ms is not None:
            queue.observe(report.queue_ms / 1000)
        if report.ttft_ms is not None:
            first_token.observe(report.ttft_ms / 1000)
        if report.tokens_per_second:
            speed.observe(report.tokens_per_second)

    diagnostics.tally.on_report.append(observe)
    router = APIRouter()

    @router.get("/metrics", response_class=PlainTextResponse)
    async def get_metrics() -> Response:
        return Response(generate_latest(registry), media_type=_CONTENT_TYPE)

    return router


class _Totals(Collector):
    """Reads the same counts as the diagnostics report, so that the two cannot disagree."""

    def __init__(self, diagnostics: Diagnostics) -> None:
        self._diagnostics = diagnostics

    def collect(self) -> Iterator[Metric]:
        yield from self._counters()
        yield from self._gauges()

    def _counters(self) -> Iterator[Metric]:
        tally, counters = self._diagnostics.tally, self._diagnostics.engine.counters
        outcomes = {outcome: tally.outcomes[outcome] for outcome in get_args(Outcome)}
        tokens = {kind: tally.tokens[kind] for kind in _TOKEN_KINDS}
        rag = self._diagnostics.grounded.diagnostics()
        citations = {"attached": rag["citations_attached"], "unresolved": rag["citations_unresolved"]}
        for name, description, label, values in (
            ("turns", "Turns, by how they ended.", "outcome", outcomes),
            ("refusals", "Turns refused before any output.", "code", tally.refusals),
            ("tokens", "Tokens of finished turns.", "kind", tokens),
            ("aborts", "Turns that the server ended early.", "reason", counters.ended_turns),
            ("model_unloads", "Unloads, and deaths of the worker.", "reason", counters.unloads),
            ("rag_citations", "Citations in answers.", "state", citations),
        ):
            yield _labelled(CounterMetricFamily, name, description, label, values)
        for name, description, count in (
            ("model_loads", "Loads of a model.", counters.loads),
            ("cache_hits", "Turns that reused a cached prefix.", tally.cache_hits),
            ("history_reductions", "Turns that dropped old messages.", tally.history_reductions),
            ("throttles", "Times that pacing for heat began.", self._diagnostics.steward.throttles),
            ("rag_asks", "Turns that asked to be grounded.", rag["asks"]),
            ("rag_grounded", "Turns that were given sources.", rag["grounded"]),
            ("rag_failures", "Turns whose store could not be searched.", rag["failures"]),
        ):
            yield CounterMetricFamily(f"rushlight_{name}", description, count)

    def _gauges(self) -> Iterator[Metric]:
        engine, signals = self._diagnostics.engine, self._diagnostics.device.signals()
        resident = engine.resident
        for name, description, value in (
            ("model_loaded", "1 while a model is resident.", resident is not None),
            ("context_tokens", "The resident model's context.", resident.context_tokens if resident else 0),
            ("busy", "1 while a turn or a load holds the gate.", engine.busy),
            ("queue_depth", "Turns waiting at the gate.", engine.queue_depth),
        ):
            yield GaugeMetricFamily(f"rushlight_{name}", description, value)
        pids = {"server": os.getpid()} | ({"worker": resident.worker.pid} if resident else {})
        memory = {name: m.resident_bytes for name, pid in pids.items() if (m := read_process_memory(pid))}
        thermal = {state: state == signals.thermal for state in get_args(Thermal)}
        pressure = {state: state == signals.memory_pressure for state in get_args(Pressure)}
        yield _labelled(GaugeMetricFamily, "resident_memory_bytes", "Resident memory.", "process", memory)
        yield _labelled(GaugeMetricFamily, "thermal", "1 for the present state.", "state", thermal)
        yield _labelled(GaugeMetricFamily, "memory_pressure", "1 for the present state.", "state", pressure)


def _labelled(
    kind: type[CounterMetricFamily | GaugeMetricFamily],
    name: str,
    description: str,
    label: str,
    values: Mapping[Any, float],
) -> Metric:
    family = kind(f"rushlight_{name}", description, labels=[label])
    for label_value, value in values.items():
        family.add_metric([label_value], value)
    return family
