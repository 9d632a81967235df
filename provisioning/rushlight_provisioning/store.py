"""The model store on disk. A model appears, and goes, by one rename.

models/KEY/             model.json, files/, and perhaps edited.onnx or the fused folder
models/.partial/KEY/    work in progress, kept so that it can resume
models/.locks/KEY       held by the process that is changing the model
"""

import hashlib
import logging
import os
import re
import shutil
import time
from dataclasses import replace
from pathlib import Path

from filelock import BaseFileLock, FileLock
from pydantic import BaseModel, ValidationError

from rushlight_provisioning import fused
from rushlight_provisioning.errors import ProvisioningError
from rushlight_provisioning.local import is_unchanged
from rushlight_provisioning.recipes import Recipe
from rushlight_provisioning.records import InstalledModel, RemoteFile

FORMAT = 1
FILES = "files"
EDITED_GRAPH = "edited.onnx"
_MANIFEST = "model.json"

logger = logging.getLogger(__name__)


class _Versioned(BaseModel, frozen=True):
    format: int


class Manifest(_Versioned, frozen=True):
    """`sizes` lists every file that was installed, so that a damaged model is noticed."""

    recipe: Recipe
    sizes: dict[str, int]
    created: int


class Store:
    def __init__(self, home: Path) -> None:
        self._home = home.absolute()
        self.root = self._home / "models"

    def read(self, model_id: str) -> Manifest | None:
        """The manifest of a model that is whole and ready to load."""
        return self._read_folder(self._folder(model_id))

    def read_all(self) -> list[Manifest]:
        manifests = []
        for path in self.root.glob(f"*/{_MANIFEST}"):
            try:
                manifests.append(self._read_folder(path.parent))
            except ProvisioningError as error:
                logger.warning("%s", error.message)
        return sorted(filter(None, manifests), key=lambda manifest: manifest.recipe.facts.id)

    def model(self, manifest: Manifest) -> InstalledModel:
        recipe = manifest.recipe
        folder = self._folder(recipe.facts.id)
        holds_files = any(name.startswith(f"{FILES}/") for name in manifest.sizes)
        files = recipe.local.path if recipe.local and not holds_files else folder / FILES
        graph = folder / EDITED_GRAPH if EDITED_GRAPH in manifest.sizes else None
        return InstalledModel(recipe.facts, files, graph, manifest.created)

    def fused_folder(self, model_id: str) -> Path:
        return self._folder(model_id) / fused.FOLDER

    def installed_bytes(self, manifest: Manifest) -> int:
        fused_bytes = fused.sealed_bytes(self.fused_folder(manifest.recipe.facts.id))
        return sum(manifest.sizes.values()) + (fused_bytes or 0)

    def holds_anything_of(self, model_id: str) -> bool:
        return self._folder(model_id).exists() or self._partial(model_id).exists()

    def download_folder(self, recipe: Recipe) -> Path:
        """Named for the exact files, so that a download resumes across revisions only if they match."""
        return self._partial(recipe.facts.id) / recipe.files_digest

    def conversion_folder(self, recipe: Recipe) -> Path:
        return self._partial(recipe.facts.id) / "converted"

    def downloaded_bytes(self, recipe: Recipe) -> int:
        folder = self.download_folder(recipe) / FILES
        return sum(held_bytes(folder / recipe.place(file), file) for file in recipe.files)

    def free_bytes(self) -> int | None:
        try:
            nearest = next(path for path in (self.root, *self.root.parents) if path.exists())
            return shutil.disk_usage(nearest).free
        except OSError:
            return None

    def lock(self, model_id: str) -> BaseFileLock:
        """The methods below need it held. The system releases it if the process dies."""
        self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
        locks = self.root / ".locks"
        locks.mkdir(parents=True, exist_ok=True)
        return FileLock(locks / _key(model_id))

    def clear_stale_work(self, recipe: Recipe) -> None:
        """Keep only the downloads that this recipe can resume."""
        keep = self.download_folder(recipe)
        keep.mkdir(parents=True, exist_ok=True)
        for path in keep.parent.iterdir():
            if path != keep:
                shutil.rmtree(path)
        for name in (_MANIFEST, EDITED_GRAPH):
            (keep / name).unlink(missing_ok=True)

    def install(self, staged: Path, recipe: Recipe) -> Manifest:
        files = [
            path for path in staged.rglob("*") if path.is_file() and path.parent != staged / fused.FOLDER
        ]
        sizes = {path.relative_to(staged).as_posix(): path.stat().st_size for path in files}
        manifest = Manifest(format=FORMAT, recipe=recipe, sizes=sizes, created=int(time.time()))
        (staged / _MANIFEST).write_text(manifest.model_dump_json(indent=2), encoding="utf-8")
        for path in (*files, staged / _MANIFEST):
            if path.stat().st_nlink > 1:
                continue  # The user's own file, which may be read-only.
            # Or a power cut could leave the rename on disk without the contents.
            with path.open("r+b") as file:
                os.fsync(file.fileno())
        self._retire(recipe.facts.id)
        staged.rename(self._folder(recipe.facts.id))
        shutil.rmtree(self._partial(recipe.facts.id), ignore_errors=True)
        return manifest

    def remove(self, model_id: str) -> None:
        self._retire(model_id)
        if self._partial(model_id).exists():
            shutil.rmtree(self._partial(model_id))

    def _retire(self, model_id: str) -> None:
        if self._folder(model_id).exists():
            retired = self._partial(model_id) / "retired"
            shutil.rmtree(retired, ignore_errors=True)
            retired.parent.mkdir(parents=True, exist_ok=True)
            self._folder(model_id).rename(retired)

    def _read_folder(self, folder: Path) -> Manifest | None:
        try:
            text = (folder / _MANIFEST).read_bytes()
            if (found := _Versioned.model_validate_json(text).format) > FORMAT:
                raise ProvisioningError(
                    "unsupported_runtime",
                    f"The model in {folder} has format {found}, and this version reads format {FORMAT}. "
                    "Upgrade Rushlight, or remove the model and provision it again.",
                )
            manifest = Manifest.model_validate_json(text)
            if any((folder / name).stat().st_size != size for name, size in manifest.sizes.items()):
                return None
        except (OSError, ValidationError):
            return None
        recipe = manifest.recipe
        # A local bundle is loaded where it lies, so our checks and our graph hold only while it is unchanged.
        if recipe.local and recipe.form == "bundle" and not is_unchanged(recipe.local):
            return None
        if recipe.facts.can_be_fused and not recipe.facts.fused_bytes:  # Stored before the kernels.
            facts = replace(recipe.facts, fused_bytes=fused.sealed_bytes(folder / fused.FOLDER))
            manifest = manifest.model_copy(update={"recipe": replace(recipe, facts=facts)})
        return manifest if folder == self._folder(recipe.facts.id) else None

    def _folder(self, model_id: str) -> Path:
        return self.root / _key(model_id)

    def _partial(self, model_id: str) -> Path:
        return self.root / ".partial" / _key(model_id)


def held_bytes(path: Path, file: RemoteFile) -> int:
    try:
        return min(path.stat().st_size, file.bytes)
    except OSError:
        return 0


def _key(model_id: str) -> str:
    """A readable folder name that no id can steer, and that differs between ids where case does not count."""
    readable = re.sub(r"[^a-z0-9]+", "-", model_id[-48:].lower()).strip("-")
    return f"{readable}-{hashlib.sha256(model_id.encode(errors='surrogatepass')).hexdigest()[:12]}"
