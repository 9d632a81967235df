"""Finds out, without loading a model, whether this machine can run one."""

import re
import subprocess
import sys

from rushlight.errors import RushlightError

_PROBE = "import sys; from rushlight.engine.genai import require_provider; require_provider(sys.argv[1])"
# Python's words for a library that is missing or too old, then the statuses of a process that dies of it:
# STATUS_DLL_NOT_FOUND, and the access violation that an old msvcp140.dll causes.
_MISSING_LIBRARY = re.compile(
    rf"DLL load failed|Could not find module|exit status ({0xC0000135}|{0xC0000005})"
)


def check_runtime(provider: str) -> None:
    """In a child, as the worker would import it: a wheel for another processor may crash, not raise."""
    command = [sys.executable, "-P", "-c", _PROBE, provider]
    child = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if not child.returncode:
        return
    cause = child.stderr.strip().rpartition("\n")[2] or f"exit status {child.returncode}"
    _, is_ours, message = cause.partition(f"{RushlightError.__name__}: ")
    if not is_ours and sys.platform == "win32" and _MISSING_LIBRARY.search(cause):
        message = (
            f"onnxruntime-genai does not load here ({cause}). It needs the Microsoft Visual C++ "
            "Redistributable: install the latest for this processor, from https://aka.ms/vcredist."
        )
    elif not is_ours:
        message = (
            f"onnxruntime-genai does not load here ({cause}). Reinstall it, on a platform that it supports."
        )
    raise RushlightError("unsupported_runtime", message)
