"""From a model's name, however it is spelt, to its recipe and to what the store holds of it."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from rushlight_provisioning.catalogue import Preset
from rushlight_provisioning.errors import ProvisioningError
from rushlight_provisioning.installer import Installer
from rushlight_provisioning.local import local_recipe
from rushlight_provisioning.providers import CUDA_PRECISION, Provider
from rushlight_provisioning.recipes import Recipe, require_no_precision
from rushlight_provisioning.references import Reference, parse_reference
from rushlight_provisioning.store import Manifest


class Lookup:
    def __init__(self, presets: Mapping[str, Preset], installer: Installer, provider: Provider) -> None:
        self._presets = presets
        self._installer = installer
        self._store = installer.store
        self._provider = provider

    def find(self, model: str) -> Reference:
        """As parsed, except that an installed folder also answers to its own name, if no other shares it."""
        reference = self._parse(model)
        if reference.kind != "folder" or self._store.holds_anything_of(reference.id):
            return reference
        ids = [manifest.recipe.facts.id for manifest in self._store.read_all() if manifest.recipe.local]
        spellings = [f"{model}:{CUDA_PRECISION}", model] if self._provider == "cuda" else [model]
        for spelling in spellings:
            if len(named := [model_id for model_id in ids if Path(model_id).name == spelling]) == 1:
                return parse_reference(named[0], self._presets)
        return reference

    def _parse(self, model: str) -> Reference:
        """With the provider's precision, if none is given and the name is known to be a checkpoint's."""
        reference = parse_reference(model, self._presets)
        if self._provider != "cuda" or reference.precision:
            return reference
        for_cuda = replace(reference, precision=CUDA_PRECISION)
        if reference.kind == "preset":
            is_checkpoint = _takes_precision(self._presets[reference.name].recipe(reference))
            return for_cuda if is_checkpoint else reference
        return for_cuda if self._store.holds_anything_of(for_cuda.id) else reference

    def manifest(self, reference: Reference) -> Manifest | None:
        manifest = self._store.read(reference.id)
        if manifest and manifest.recipe.form != "checkpoint":
            require_no_precision(reference)
        return manifest

    def resolve(self, model: str) -> tuple[Recipe, Manifest | None]:
        """The recipe, and the manifest if the store already holds its result."""
        reference = self._parse(model)
        recipe, manifest = self._look_up(model, reference)
        if self._provider == "cuda" and not reference.precision and _takes_precision(recipe):
            name = parse_reference(recipe.facts.id, self._presets).name
            return self.resolve(f"{name}:{CUDA_PRECISION}")
        return recipe, manifest

    def _look_up(self, model: str, reference: Reference) -> tuple[Recipe, Manifest | None]:
        if reference.kind == "folder" and not os.path.exists(reference.name):  # noqa: PTH110
            reference = self.find(model)
        manifest = self.manifest(reference)
        # Unlike Path.exists, this does not raise for a name that is too long.
        if reference.kind == "folder" and os.path.exists(reference.name):  # noqa: PTH110
            recipe = local_recipe(reference)
            if not manifest or manifest.recipe.local != recipe.local:
                return recipe, None
        if manifest:
            return manifest.recipe, manifest
        if reference.kind == "preset":
            return self._presets[reference.name].recipe(reference), None
        if reference.kind == "folder":
            raise self.not_found(model)
        from rushlight_provisioning.hub import connect  # Spares every other caller the import of httpx.

        with connect(self._installer.endpoint, self._installer.token, self._installer.retry_delays) as hub:
            return hub.recipe(reference), None

    def not_found(self, model: str) -> ProvisioningError:
        installed = [manifest.recipe.facts.id for manifest in self._store.read_all()]
        return ProvisioningError(
            "model_not_found",
            f"There is no model {model!r} here. Provisioned: {', '.join(installed) or 'none'}. "
            "`rushlight pull` takes a folder, a .gguf file, hf:ORG/REPO or a preset: "
            f"{', '.join(self._presets)}.",
            {"models": installed, "presets": list(self._presets)},
        )


def _takes_precision(recipe: Recipe) -> bool:
    return recipe.form == "checkpoint" and recipe.facts.kind == "chat"
