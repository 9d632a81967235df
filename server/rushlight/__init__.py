"""A local OpenAI-compatible inference server that answers from your documents, with citations."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rushlight.app import create_app
    from rushlight.configuration import load_settings
    from rushlight.errors import RushlightError
    from rushlight.settings import Settings

__all__ = ["RushlightError", "Settings", "create_app", "load_settings"]

_MODULE_OF = {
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
