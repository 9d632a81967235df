"""Answers from documents, with citations, over any retriever and any chat function.

Each name is imported on first use, so that the process which reads files need not load the rest.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rushlight_rag.errors import InputTooLongError, StoreError
    from rushlight_rag.ground.cite import Citation, Citations, Unsupported
    from rushlight_rag.ground.grounder import GroundedAnswer, Grounder, Prepared
    from rushlight_rag.ground.sources import Source
    from rushlight_rag.passage import Passage

__all__ = [
    "Citation",
    "Citations",
    "GroundedAnswer",
    "Grounder",
    "InputTooLongError",
    "Passage",
    "Prepared",
    "Source",
    "StoreError",
    "Unsupported",
]

_MODULE_OF = {
    "Citation": "ground.cite",
    "Citations": "ground.cite",
    "GroundedAnswer": "ground.grounder",
    "Grounder": "ground.grounder",
    "InputTooLongError": "errors",
    "Passage": "passage",
    "Prepared": "ground.grounder",
    "Source": "ground.sources",
    "StoreError": "errors",
    "Unsupported": "ground.cite",
}


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
