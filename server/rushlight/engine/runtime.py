"""Finds out, without loading a model, whether this machine can run one."""

import subprocess
import sys

from rushlight.errors import RushlightError

_PROBE = "import sys; from rushlight.engine.genai import require_provider; require_provider(sys.argv[1])"


def check_runtime(provider: str) -> None:
    """In a child, as the worker would import it: a wheel for another processor may crash, not raise."""
    command = [sys.executable, "-P", "-c", _PROBE, provider]
    child = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if not child.returncode:
        return
    cause = child.stderr.strip().rpartition("\n")[2] or f"exit status {child.returncode}"
    _, is_ours, message = cause.partition(f"{RushlightError.__name__}: ")
    if not is_ours:
        message = (
            f"onnxruntime-genai does not load here ({cause}). Reinstall it, on a platform that it supports."
        )
    raise RushlightError("unsupported_runtime", message)
