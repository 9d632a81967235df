"""Read the small files of a model's folder, and keep the names found in them inside it."""

import json
import re
from pathlib import Path, PureWindowsPath
from typing import Any

from .errors import ConversionError

_DIGEST = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


def read_json_object(path: Path) -> dict[str, Any]:
    try:
        document = json.loads(path.read_bytes())
    except FileNotFoundError:
        raise ConversionError(f"{path.name} is missing from {path.parent}.") from None
    except (OSError, ValueError, RecursionError) as error:
        raise ConversionError(f"{path.name} in {path.parent} cannot be read as JSON: {error}") from error
    if not isinstance(document, dict):
        raise ConversionError(f"{path.name} in {path.parent} must hold a JSON object.")
    return document


def leaves_folder(name: str) -> bool:
    # Windows rules are the wider ones: they know both separators, and drives.
    spelled = PureWindowsPath(name)
    return bool(spelled.anchor) or ".." in spelled.parts


def file_inside(folder: Path, name: object, named_by: str) -> Path:
    """The existing file that `name` refers to, which may not be absolute or climb out of `folder`."""
    if not isinstance(name, str) or not name or "\0" in name:
        raise ConversionError(f"{named_by} has {name!r} where a file name belongs.")
    if leaves_folder(name):
        raise ConversionError(f"{named_by} names {name!r}, which is outside the model's folder.")
    if not (folder / name).is_file():
        raise ConversionError(f"{named_by} names {name!r}, which is missing from {folder}.")
    return folder / name


def is_contained(file: Path, folder: Path) -> bool:
    """Whether `file`, with its links followed, is the folder's own."""
    real_file, real_folder = file.resolve(), folder.resolve()
    return real_file.is_relative_to(real_folder) or _is_blob_of_snapshot(real_file, real_folder)


def _is_blob_of_snapshot(file: Path, folder: Path) -> bool:
    """In the hub's cache, CACHE/models--NAME/snapshots/COMMIT holds only links to files named by digest.

    They are in models--NAME/blobs, or in CACHE/blobs/XX if repositories share them. Both paths are
    resolved, so a `blobs` that is itself a link leads nowhere that passes.
    """
    repositories = (
        above.parent
        for above in folder.parents
        if above.name == "snapshots" and above.parent.name.startswith("models--")
    )
    return bool(_DIGEST.fullmatch(file.name)) and any(
        file.parent in (repository / "blobs", repository.parent / "blobs" / file.name[:2])
        for repository in repositories
    )
