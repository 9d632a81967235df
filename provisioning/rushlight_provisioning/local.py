"""Recipes for a user's own folders and GGUF files, which are read and never changed."""

import hashlib
import json
import shutil
from collections.abc import Iterable
from pathlib import Path

from rushlight_provisioning.convert.errors import ConversionError
from rushlight_provisioning.convert.files import is_contained
from rushlight_provisioning.errors import ProvisioningError
from rushlight_provisioning.recipes import LocalFolder, Recipe, with_conversion
from rushlight_provisioning.records import ModelFacts
from rushlight_provisioning.references import Reference
from rushlight_provisioning.survey import MODULE_FOLDER, Listing, survey

_TEXT_ENDINGS = (".json", ".jinja")
_MODEL_FILE_ENDINGS = (*_TEXT_ENDINGS, ".safetensors", ".onnx", ".bin", "data")


def local_recipe(reference: Reference) -> Recipe:
    folder = Path(reference.name)
    try:
        if folder.is_file():
            return _gguf_recipe(folder, reference)
        local = LocalFolder(folder, _stamp(_model_files(folder)))
        sizes = {path.relative_to(folder).as_posix(): path.stat().st_size for path in _files(folder)}
        found = survey(Listing(reference, sizes, lambda name: (folder / name).read_bytes()))
    except OSError as error:
        raise ProvisioningError("invalid_request", f"{folder} cannot be read: {error}.") from error
    return Recipe(found.facts, found.form, local=local)


def is_unchanged(local: LocalFolder) -> bool:
    try:
        return _stamp(_model_files(local.path)) == local.stamp
    except OSError:
        return False


def checkpoint_digest(folder: Path) -> str:
    """Of its contents, so that a copy has the same."""
    digests = {}
    for path in (path for path in _files(folder) if path.suffix in (".json", ".safetensors")):
        with path.open("rb") as file:
            digests[path.relative_to(folder).as_posix()] = hashlib.file_digest(file, "sha256").hexdigest()
    return hashlib.sha256(json.dumps(digests, sort_keys=True).encode()).hexdigest()


def gather_linked_files(bundle: Path, target: Path) -> None:
    """If the bundle's weights are links, as in the hub's cache, give it a folder of real files at `target`.

    With an edited graph, the runtime follows no link out of a folder. Hard links take no room.
    """
    shutil.rmtree(target, ignore_errors=True)
    files = [path for path in bundle.iterdir() if path.is_file() and is_contained(path, bundle)]
    real_bundle = bundle.resolve()
    if all(path.resolve().is_relative_to(real_bundle) for path in files if path.suffix not in _TEXT_ENDINGS):
        return
    target.mkdir()
    for path in files:
        try:
            (target / path.name).hardlink_to(path.resolve())
        except OSError:  # Another disk, or another user's file.
            shutil.copyfile(path, target / path.name)


def _gguf_recipe(path: Path, reference: Reference) -> Recipe:
    from rushlight_provisioning.convert.sources.gguf.source import Gguf  # It brings numpy.

    try:
        model = Gguf(path)
    except ConversionError as error:
        raise ProvisioningError("invalid_request", f"{reference.name} cannot be used: {error}") from error
    facts = ModelFacts(reference.id, "chat", weights_bytes=0, defaults=model.defaults)
    facts = with_conversion(facts, model.configs[0], reference)
    return Recipe(facts, "checkpoint", local=LocalFolder(path, _stamp(model.paths)))


def _files(folder: Path) -> list[Path]:
    paths = sorted(folder.iterdir())
    if folder / "modules.json" in paths:
        modules = [path for path in paths if MODULE_FOLDER.fullmatch(path.name) and path.is_dir()]
        paths += [path for module in modules for path in sorted(module.iterdir())]
    return [path for path in paths if path.is_file()]


def _model_files(folder: Path) -> list[Path]:
    return [path for path in _files(folder) if path.name.endswith(_MODEL_FILE_ENDINGS)]


def _stamp(files: Iterable[Path]) -> str:
    """Sizes and times stand in for the contents, which take seconds to read."""
    states = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files if path.is_file()]
    return hashlib.sha256(json.dumps(states).encode()).hexdigest()
