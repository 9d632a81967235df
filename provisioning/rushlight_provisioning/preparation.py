"""Convert a checkpoint, or check and edit a bundle, in a child process.

The work takes seconds of CPU and much memory, and parses a stranger's files. In a child it holds
no GIL of ours, returns all its memory, can be cancelled at once, and can crash alone.
"""

import json
import os
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from rushlight_provisioning.errors import ProvisioningError
from rushlight_provisioning.records import Geometry, ModelFacts
from rushlight_provisioning.reporter import Reporter

_CANCEL_POLL_SECONDS = 0.1
# BLAS threads spin while they wait for each other, which on a busy machine slows the work tenfold.
_CHILD_VARIABLES = {"ORT_DISABLE_TELEMETRY": "1", "OPENBLAS_NUM_THREADS": "1"}


def convert(facts: ModelFacts, source: Path, target: Path, reporter: Reporter) -> ModelFacts:
    """Write the bundle `target`, and return the facts with its true size."""
    _run_child(facts, ["checkpoint", str(source), str(target), str(facts.precision)], reporter)
    return replace(facts, weights_bytes=sum(path.stat().st_size for path in target.glob("*.onnx*")))


def prepare(facts: ModelFacts, bundle: Path, edited_graph: Path, reporter: Reporter) -> ModelFacts:
    """Write `edited_graph` where the edit applies, and return the facts as the graph gives them."""
    report = _run_child(facts, ["bundle", str(bundle), str(edited_graph)], reporter)
    return replace(facts, weights_bytes=report["weights_bytes"], geometry=Geometry(**report["geometry"]))


def _run_child(facts: ModelFacts, arguments: list[str], reporter: Reporter) -> dict[str, Any]:
    def report(fraction: float) -> None:
        reporter.report("converting", round(fraction * facts.weights_bytes), facts.weights_bytes)

    report(0)
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "rushlight_provisioning.preparation_child", *arguments],
        stdin=subprocess.PIPE,  # The child ends when this closes, however we die.
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=os.environ | _CHILD_VARIABLES,
        text=True,
        errors="replace",
        process_group=0,  # Ctrl-C is ours to handle.
    ) as child:
        lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        reader = threading.Thread(target=_forward, args=(child.stdout, lines), daemon=True)
        reader.start()
        try:
            outcome = _await_outcome(lines, report, reporter)
        finally:
            child.kill()
            reader.join()
    if "refusal" in outcome:
        raise ProvisioningError("invalid_request", f"{facts.id} cannot be used: {outcome['refusal']}")
    if "errno" in outcome:
        raise OSError(outcome["errno"], outcome["reason"])
    if "last_words" in outcome:
        raise ProvisioningError(
            "engine_failed",
            f"The conversion of {facts.id} stopped: {outcome['last_words'] or 'its process was killed'}. "
            "If memory ran short, free some and try again; nothing needs downloading twice.",
        )
    report(1)
    return outcome


def _forward(output: Iterable[str], lines: queue.SimpleQueue[str | None]) -> None:
    for line in output:
        lines.put(line)
    lines.put(None)


def _await_outcome(
    lines: queue.SimpleQueue[str | None], report: Callable[[float], None], reporter: Reporter
) -> dict[str, Any]:
    last_words = ""
    while True:
        reporter.check()
        try:
            line = lines.get(timeout=_CANCEL_POLL_SECONDS)
        except queue.Empty:
            continue
        if line is None:
            return {"last_words": last_words}
        kind, _, payload = line.partition(" ")
        if kind == "@progress":
            report(float(payload))
        elif kind == "@outcome":
            return dict(json.loads(payload))
        else:
            last_words = line.strip() or last_words
