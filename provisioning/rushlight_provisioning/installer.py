"""Carry out a recipe that has been agreed to: lock, download, prepare, install."""

import errno
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from filelock import Timeout

from rushlight_provisioning import fused, preparation
from rushlight_provisioning.errors import ProvisioningError
from rushlight_provisioning.local import gather_linked_files
from rushlight_provisioning.recipes import Recipe
from rushlight_provisioning.records import InstalledModel
from rushlight_provisioning.reporter import Reporter
from rushlight_provisioning.store import EDITED_GRAPH, FILES, Manifest, Store

_LOCK_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Installer:
    store: Store
    endpoint: str
    token: str | None = field(repr=False)
    disk_margin_bytes: int
    retry_delays: Sequence[float]

    def install(self, recipe: Recipe, reporter: Reporter) -> Manifest:
        def show_download() -> None:
            reporter.report("downloading", self.store.downloaded_bytes(recipe), recipe.total_bytes)

        try:
            with self._turn(recipe.facts.id, reporter, show_download):
                manifest = self.store.read(recipe.facts.id)
                if manifest and manifest.recipe.local == recipe.local:
                    return manifest  # Another process did it while we waited.
                self.store.clear_stale_work(recipe)
                self._download(recipe, reporter)
                staged, recipe = self._prepare(recipe, reporter)
                reporter.check()
                return self.store.install(staged, recipe)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise self._short_of_disk(recipe, self.store.free_bytes() or 0) from error
            raise ProvisioningError(
                "download_failed", f"Could not install {recipe.facts.id} in {self.store.root}: {error}."
            ) from error

    def fuse(self, model: InstalledModel, reporter: Reporter) -> Path:
        facts, folder = model.facts, self.store.fused_folder(model.facts.id)
        if fused.sealed_bytes(folder):
            return folder
        try:
            with self._turn(facts.id, reporter, reporter.check):
                if not fused.sealed_bytes(folder):  # Or another process did it while we waited.
                    self._derive(model, folder, reporter)
        except OSError as error:
            full = error.errno in (errno.ENOSPC, errno.EDQUOT)
            raise ProvisioningError(
                "insufficient_disk" if full else "engine_failed",
                f"Could not write the fused weights of {facts.id} in {self.store.root}: {error}.",
            ) from error
        return folder

    def _derive(self, model: InstalledModel, folder: Path, reporter: Reporter) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        needed_bytes = (model.facts.fused_bytes or model.facts.weights_bytes) + self.disk_margin_bytes
        if (free_bytes := self.store.free_bytes()) is not None and free_bytes < needed_bytes:
            raise OSError(errno.ENOSPC, f"they need {needed_bytes / 2**20:,.0f} MiB free, with the margin")
        try:
            preparation.fuse(model.facts, model.folder, folder, reporter)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise

    def require_disk(self, recipe: Recipe) -> None:
        free_bytes = self.store.free_bytes()
        if free_bytes is not None and free_bytes < self._needed_bytes(recipe):
            raise self._short_of_disk(recipe, free_bytes)

    @contextmanager
    def _turn(self, model_id: str, reporter: Reporter, show_progress: Callable[[], None]) -> Iterator[None]:
        """Wait for any other process that is at work on this model, and show its progress meanwhile."""
        lock = self.store.lock(model_id)
        while True:
            try:
                held = lock.acquire(blocking=False)
                break
            except Timeout:
                show_progress()
                reporter.wait(_LOCK_POLL_SECONDS)
        with held:
            yield

    def _download(self, recipe: Recipe, reporter: Reporter) -> None:
        if not recipe.files:
            return
        # Imported here so that a process that only loads models never pays for httpx.
        from rushlight_provisioning.download import Download
        from rushlight_provisioning.hub import connect

        with connect(self.endpoint, self.token, self.retry_delays) as hub:
            Download(
                hub, recipe, self.store.download_folder(recipe) / FILES, reporter, self.retry_delays
            ).run()

    def _prepare(self, recipe: Recipe, reporter: Reporter) -> tuple[Path, Recipe]:
        """The folder to install, and the recipe with the facts that preparing it has shown."""
        staged = self.store.download_folder(recipe)
        source = recipe.local.path if recipe.local else staged / FILES
        facts = recipe.facts
        if recipe.form == "bundle":
            facts = preparation.prepare(facts, source, staged / EDITED_GRAPH, reporter)
            if recipe.local and (staged / EDITED_GRAPH).exists():
                gather_linked_files(source, staged / FILES)
        elif recipe.form == "checkpoint":
            staged = self.store.conversion_folder(recipe)
            (staged / FILES).mkdir(parents=True)
            try:
                facts = preparation.convert(facts, source, staged / FILES, reporter)
            except BaseException:
                shutil.rmtree(
                    staged, ignore_errors=True
                )  # A conversion cannot resume, so it only fills the disk.
                raise
        return staged, replace(recipe, facts=facts)

    def _needed_bytes(self, recipe: Recipe) -> int:
        download_bytes = recipe.total_bytes - self.store.downloaded_bytes(recipe)
        conversion_bytes = recipe.installed_bytes if recipe.form == "checkpoint" else 0
        # A local bundle adds only a small graph, so a nearly full disk need not stop it.
        margin_bytes = 0 if recipe.local and recipe.form == "bundle" else self.disk_margin_bytes
        return download_bytes + conversion_bytes + margin_bytes

    def _short_of_disk(self, recipe: Recipe, free_bytes: int) -> ProvisioningError:
        needed_bytes = self._needed_bytes(recipe)
        return ProvisioningError(
            "insufficient_disk",
            f"{recipe.facts.id} needs {needed_bytes / 2**20:,.0f} MiB of disk for its download, "
            f"its conversion and a margin, and {self.store.root} has {free_bytes / 2**20:,.0f} MiB free. "
            "Free some space and try again; what has been downloaded is kept.",
            {"needed_bytes": needed_bytes, "free_bytes": free_bytes},
        )
