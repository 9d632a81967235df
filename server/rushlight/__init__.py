"""A local OpenAI-compatible inference server that answers from your documents, with citations."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rushlight.app import create_app
    from rushlight.configuration import load_settings
    from rushlight.device.budget import Budget
    from rushlight.errors import RushlightError
    from rushlight.settings import Settings

# The runtimes read this when they are imported, here and in every child process.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__all__ = ["Budget", "RushlightError", "Settings", "create_app", "load_settings"]

_MODULE_OF = {
    "Budget": "device.budget",
    "RushlightError": "errors",
    "Settings": "settings",
    "create_app": "app",
    "load_settings": "configuration",
}


def __getattr__(name: str) -> Any:
    # Lazy, so that the worker process does not pay for the web framework.
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
