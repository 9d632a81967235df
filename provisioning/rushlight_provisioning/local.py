"""Recipes for a user's own folders, which are read and never changed."""

import hashlib
import json
from pathlib import Path

from rushlight_provisioning.errors import ProvisioningError
from rushlight_provisioning.recipes import LocalFolder, Recipe
from rushlight_provisioning.references import Reference
from rushlight_provisioning.survey import Listing, survey

_MODEL_FILE_ENDINGS = (".json", ".jinja", ".safetensors", ".onnx", ".bin", "data")


def local_recipe(reference: Reference) -> Recipe:
    folder = Path(reference.name)
    try:
        local = LocalFolder(folder, _stamp(folder))
        sizes = {path.name: path.stat().st_size for path in folder.iterdir() if path.is_file()}
        found = survey(Listing(reference, sizes, lambda name: (folder / name).read_bytes()))
    except OSError as error:
        raise ProvisioningError("invalid_request", f"{folder} cannot be read: {error}.") from error
    return Recipe(found.facts, found.form, local=local)


def is_unchanged(local: LocalFolder) -> bool:
    try:
        return _stamp(local.path) == local.stamp
    except OSError:
        return False


def _stamp(folder: Path) -> str:
    """Sizes and times stand in for the contents, which take seconds to read."""
    files = [path for path in sorted(folder.iterdir()) if path.name.endswith(_MODEL_FILE_ENDINGS)]
    states = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files if path.is_file()]
    return hashlib.sha256(json.dumps(states).encode()).hexdigest()
