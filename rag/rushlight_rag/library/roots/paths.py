"""Absolute paths as plain text. A folder may hold 100,000 files, and a `Path` costs more than its `stat`."""

import os
from collections.abc import Collection, Container, Iterator, Sequence
from pathlib import Path

from rushlight_rag.errors import RagError


def resolve_roots(paths: Sequence[Path]) -> list[str]:
    """A root that is missing may be a drive that is not mounted, so it must not pass for an empty one."""
    try:
        roots = [path.expanduser().resolve(strict=True) for path in paths]
        for root in filter(Path.is_dir, roots):
            os.scandir(root).close()
    except OSError as error:
        message = f"{error.filename} cannot be read: {error.strerror}. Nothing was changed. Check the path."
        raise RagError("invalid_request", message) from error
    return list(map(str, roots))


def upwards(path: str) -> Iterator[str]:
    """The path itself, and then each folder above it."""
    while True:
        yield path
        if (parent := os.path.dirname(path)) == path:  # noqa: PTH120
            return
        path = parent


def lies_in(path: str, places: Container[str]) -> bool:
    return bool(places) and any(each in places for each in upwards(path))


def outermost(path: str, roots: Collection[str]) -> str:
    """The root that holds a path, or else the path."""
    return next((each for each in reversed(list(upwards(path))) if each in roots), path)


def start_below(folder: str) -> int:
    """Where, in the path of something in this folder, the part below the folder begins."""
    return len(folder.rstrip(os.sep)) + 1


def as_text(path: str) -> str:
    """A name need not be valid UTF-8, and JSON must be."""
    return path.encode(errors="replace").decode()
