"""The file formats that a chat model is converted from."""

from pathlib import Path

from ..tensors import Source


def open_source(path: Path) -> Source:
    from .folder import Folder

    return Folder(path)
