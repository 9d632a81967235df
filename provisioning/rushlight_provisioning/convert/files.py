"""Read the small files of a model's folder, and keep the names found in them inside it."""

import json
from pathlib import Path, PureWindowsPath
from typing import Any

from .errors import ConversionError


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
