"""Convert a checkpoint, or check and edit a bundle, in a child process.

The work takes seconds of CPU and much memory, and parses a stranger's files. In a child it holds
no GIL of ours, returns all its memory, can be cancelled at once, and can crash alone.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from rushlight_child import Child
from rushlight_provisioning import fused
from rushlight_provisioning.convert.errors import ConversionError
from rushlight_provisioning.errors import ProvisioningError
from rushlight_provisioning.local import checkpoint_digest
from rushlight_provisioning.records import ModelFacts, Size
from rushlight_provisioning.reporter import Reporter

_CANCEL_POLL_SECONDS = 0.1
# BLAS threads spin while they wait for each other, which on a busy machine slows the work tenfold.
_CHILD_VARIABLES = {"ORT_DISABLE_TELEMETRY": "1", "OPENBLAS_NUM_THREADS": "1"}


def convert(facts: ModelFacts, source: Path, target: Path, reporter: Reporter) -> ModelFacts:
    """Write the bundle `target`, and any fused folder beside it. Returns the facts with true sizes."""
    fused_folder = target.with_name(fused.FOLDER) if facts.can_be_fused else None
    if facts.encoder:
        _run_child(facts, ("encoder", source, target, facts.precision), reporter)
        facts = replace(facts, digest=checkpoint_digest(source))
    else:
        _run_child(facts, ("checkpoint", source, target, facts.precision, fused_folder), reporter)
    return replace(
        facts,
        weights_bytes=sum(path.stat().st_size for path in target.glob("*.onnx*")),
        fused_bytes=fused.sealed_bytes(fused_folder) if fused_folder else None,
    )


def fuse(facts: ModelFacts, bundle: Path, target: Path, reporter: Reporter) -> None:
    _run_child(facts, ("fused", bundle, target), reporter)


def prepare(facts: ModelFacts, bundle: Path, edited_graph: Path, reporter: Reporter) -> ModelFacts:
    """Write `edited_graph` where the edit applies, and return the facts as the graph gives them."""
    size: Size = _run_child(facts, ("bundle", bundle, edited_graph), reporter)
    return replace(
        facts, weights_bytes=size.weights_bytes, geometry=size.geometry, built_for_cpu=size.built_for_cpu
    )


def _run_child(facts: ModelFacts, request: tuple[object, ...], reporter: Reporter) -> Any:
    def report(fraction: float) -> None:
        reporter.report("converting", round(fraction * facts.weights_bytes), facts.weights_bytes)

    report(0)
    try:
        with Child("rushlight_provisioning.preparation.child", _CHILD_VARIABLES) as child:
            child.send(request)
            result = _await_result(child, report, reporter)
    except ConversionError as error:
        raise ProvisioningError("invalid_request", f"{facts.id} cannot be used: {error}") from None
    except EOFError:
        raise ProvisioningError(
            "engine_failed",
            f"The conversion of {facts.id} stopped: {child.last_words or 'its process was killed'}. "
            "If memory ran short, free some and try again; nothing needs downloading twice.",
        ) from None
    report(1)
    return result


def _await_result(child: Child, report: Callable[[float], None], reporter: Reporter) -> Any:
    while True:
        reporter.check()
        match child.receive(_CANCEL_POLL_SECONDS):
            case ("progress", fraction):
                report(fraction)
            case ("error", error):
                raise error
            case ("result", result):
                return result
