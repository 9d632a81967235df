"""The file formats that a chat model is converted from."""

from pathlib import Path

from ..tensors import Source


def open_source(path: Path) -> Source:
    # Imported here, since each format brings libraries that the other has no use for.
    if path.is_dir():
        from .folder import Folder

        return Folder(path)
    from .gguf.source import Gguf

    return Gguf(path)
