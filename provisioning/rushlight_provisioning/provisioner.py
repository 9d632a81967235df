"""The library's front door: what is here, what a model would take, and bringing it."""

import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from filelock import Timeout

from rushlight_provisioning.catalogue import BUILT_IN_CATALOGUE, load_catalogue
from rushlight_provisioning.environment import require_online
from rushlight_provisioning.errors import ProvisioningError
from rushlight_provisioning.installer import Installer
from rushlight_provisioning.local import local_recipe
from rushlight_provisioning.providers import CUDA_PRECISION, Provider, require_runnable
from rushlight_provisioning.recipes import Recipe, require_no_precision
from rushlight_provisioning.records import InstalledModel, ModelFacts, Plan, Progress
from rushlight_provisioning.references import Reference, parse_reference
from rushlight_provisioning.reporter import Reporter
from rushlight_provisioning.store import Manifest, Store


class Provisioner:
    """Keeps models under `home`. Every method blocks, and is safe across threads and processes.

    `policy` is asked before any download, perhaps more than once; a reason that it returns refuses it.
    `endpoint` defaults to HF_ENDPOINT, and `token` to HF_TOKEN or the one that `hf auth login` saved.
    `retry_delays` are the seconds to wait after each failure in a row.
    `catalogue` is a file of presets to use in place of the built-in ones.
    With the `provider` "cuda", a checkpoint's name means its fp16 build, and a build for the CPU is refused.
    """

    def __init__(
        self,
        home: Path,
        *,
        policy: Callable[[Plan], str | None] | None = None,
        endpoint: str | None = None,
        token: str | None = None,
        disk_margin_bytes: int = 512 * 2**20,
        retry_delays: Sequence[float] = (0.5, 1, 2, 4, 8),
        catalogue: Path = BUILT_IN_CATALOGUE,
        provider: Provider = "cpu",
    ) -> None:
        self._provider: Provider = provider
        self._presets = load_catalogue(catalogue)
        self._policy = policy
        self._store = Store(home)
        self._installer = Installer(
            self._store,
            endpoint or os.environ.get("HF_ENDPOINT") or "https://huggingface.co",
            (token or "").strip() or None,
            disk_margin_bytes,
            retry_delays,
        )

    def presets(self) -> list[ModelFacts]:
        return [preset.recipe(self._find(name)).facts for name, preset in self._presets.items()]

    def installed(self) -> list[InstalledModel]:
        return [self._installed(manifest) for manifest in self._store.read_all()]

    def is_preset(self, model: str) -> bool:
        return parse_reference(model, self._presets).kind == "preset"

    def model_id(self, model: str) -> str:
        """The one id that every spelling of a model shares. It reads nothing."""
        return parse_reference(model, self._presets).id

    def free_disk_bytes(self) -> int | None:
        return self._store.free_bytes()

    def get(self, model: str) -> InstalledModel:
        """A provisioned model. Safe for a request's text: it is looked up in the store, and nowhere else."""
        reference = self._find(model)
        if manifest := self._manifest(reference):
            require_runnable(manifest.recipe.facts, self._provider, installed=True)
            return self._installed(manifest)
        if reference.kind == "preset":
            plan = self._plan(self._presets[reference.name].recipe(reference), None)
            raise ProvisioningError(
                "model_not_provisioned",
                f"{plan.model} is not on this machine: it needs a download of "
                f"{plan.download_bytes / 2**20:,.0f} MiB, under the licence {plan.facts.license.spdx}. "
                f"Run `rushlight pull {plan.model}`, or consent to its plan at POST /v1/provision.",
                {
                    "model": plan.model,
                    "download_bytes": plan.download_bytes,
                    "license": asdict(plan.facts.license),
                },
            )
        if self._store.holds_anything_of(reference.id):
            raise ProvisioningError(
                "model_not_provisioned",
                f"{reference.id} is incomplete, or its files have changed. "
                f"Run `rushlight pull {reference.id}`.",
                {"model": reference.id, "download_bytes": None, "license": None},
            )
        raise self._not_found(model)

    def plan(self, model: str) -> Plan:
        """What `provision` would do. Only an `hf:` model that is not yet here opens a connection."""
        return self._plan(*self._resolve(model))

    def check(self, model: str, consent_token: str | None) -> Plan:
        """The plan, or whatever refusal `provision` would raise before its first byte."""
        return self._admit(*self._resolve(model), consent_token)

    def require_permitted(self, plan: Plan) -> None:
        """Raises if the download would be refused even with consent."""
        if plan.download_bytes:
            require_online(plan.model)
        if plan.download_bytes and self._policy and (reason := self._policy(plan)):
            raise ProvisioningError(
                "download_not_permitted",
                f"{plan.model} was not downloaded: {reason.rstrip('.')}.",
                {"model": plan.model, "download_bytes": plan.download_bytes},
            )

    def provision(
        self,
        model: str,
        consent_token: str | None,
        on_progress: Callable[[Progress], None] | None = None,
        cancel: threading.Event | None = None,
    ) -> InstalledModel:
        """Download, verify, convert and install. Passing the plan's token says that the user agreed to it."""
        recipe, manifest = self._resolve(model)
        self._admit(recipe, manifest, consent_token)
        return self._installed(manifest or self._installer.install(recipe, Reporter(on_progress, cancel)))

    def fuse(self, model: InstalledModel, cancel: threading.Event | None = None) -> Path:
        """The folder that Rushlight's own kernels run, for a model that `can_be_fused`.

        If it is missing or damaged, it is derived from the model's bundle, with no download.
        """
        return self._installer.fuse(model, Reporter(None, cancel))

    def remove(self, model: str) -> str:
        """Delete a model and its partial files, and return its id. A user's own folder is left alone."""
        model_id = self._find(model).id
        if not self._store.holds_anything_of(model_id):
            raise self._not_found(model)
        try:
            with self._store.lock(model_id).acquire(timeout=1):
                self._store.remove(model_id)
        except Timeout:
            raise ProvisioningError(
                "busy", f"{model_id} is being provisioned. Cancel that, or wait for it, and try again."
            ) from None
        except OSError as error:
            raise ProvisioningError("engine_failed", f"Could not remove {model_id}: {error}.") from error
        return model_id

    def _installed(self, manifest: Manifest) -> InstalledModel:
        """An encoder's preset has the last word on how it is run, whenever it was installed."""
        model = self._store.model(manifest)
        preset = self._presets.get(parse_reference(model.facts.id, self._presets).name)
        if preset and preset.encoder and preset.source == model.facts.source:
            return replace(model, facts=replace(model.facts, encoder=preset.encoder))
        return model

    def _find(self, model: str) -> Reference:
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

    def _manifest(self, reference: Reference) -> Manifest | None:
        manifest = self._store.read(reference.id)
        if manifest and manifest.recipe.form != "checkpoint":
            require_no_precision(reference)
        return manifest

    def _resolve(self, model: str) -> tuple[Recipe, Manifest | None]:
        """The recipe, and the manifest if the store already holds its result."""
        reference = self._parse(model)
        recipe, manifest = self._look_up(model, reference)
        if self._provider == "cuda" and not reference.precision and _takes_precision(recipe):
            name = parse_reference(recipe.facts.id, self._presets).name
            return self._resolve(f"{name}:{CUDA_PRECISION}")
        return recipe, manifest

    def _look_up(self, model: str, reference: Reference) -> tuple[Recipe, Manifest | None]:
        if reference.kind == "folder" and not os.path.exists(reference.name):  # noqa: PTH110
            reference = self._find(model)
        manifest = self._manifest(reference)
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
            raise self._not_found(model)
        from rushlight_provisioning.hub import connect  # Spares every other caller the import of httpx.

        with connect(self._installer.endpoint, self._installer.token, self._installer.retry_delays) as hub:
            return hub.recipe(reference), None

    def _plan(self, recipe: Recipe, manifest: Manifest | None) -> Plan:
        preset = self._presets.get(parse_reference(recipe.facts.id, self._presets).name)
        return Plan(
            facts=recipe.facts,
            provisioned=manifest is not None,
            download_bytes=0 if manifest else recipe.total_bytes - self._store.downloaded_bytes(recipe),
            total_bytes=recipe.total_bytes,
            installed_bytes=self._store.installed_bytes(manifest) if manifest else recipe.installed_bytes,
            free_disk_bytes=self._store.free_bytes(),
            files=recipe.files,
            consent_token=recipe.consent_token,
            advice=preset.advice if preset else None,
        )

    def _admit(self, recipe: Recipe, manifest: Manifest | None, consent_token: str | None) -> Plan:
        require_runnable(recipe.facts, self._provider, installed=manifest is not None)
        plan = self._plan(recipe, manifest)
        if plan.provisioned:
            return plan
        if plan.needs_consent and consent_token != plan.consent_token:
            problem = "is not the one in its current plan" if consent_token else "is missing"
            raise ProvisioningError(
                "consent_required",
                f"The consent token for {plan.model} {problem}. Get the plan, show it to the user, "
                "and send its consent_token if they agree.",
                {"model": plan.model},
            )
        self.require_permitted(plan)
        self._installer.require_disk(recipe)
        return plan

    def _not_found(self, model: str) -> ProvisioningError:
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
