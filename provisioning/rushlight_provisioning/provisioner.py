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
from rushlight_provisioning.lookup import Lookup
from rushlight_provisioning.providers import Provider, require_runnable
from rushlight_provisioning.recipes import Recipe
from rushlight_provisioning.records import InstalledModel, ModelFacts, Plan, Progress
from rushlight_provisioning.references import parse_reference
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
        self._lookup = Lookup(self._presets, self._installer, provider)

    def presets(self) -> list[ModelFacts]:
        return [preset.recipe(self._lookup.find(name)).facts for name, preset in self._presets.items()]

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
        reference = self._lookup.find(model)
        if manifest := self._lookup.manifest(reference):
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
        raise self._lookup.not_found(model)

    def plan(self, model: str) -> Plan:
        """What `provision` would do. Only an `hf:` model that is not yet here opens a connection."""
        return self._plan(*self._lookup.resolve(model))

    def check(self, model: str, consent_token: str | None) -> Plan:
        """The plan, or whatever refusal `provision` would raise before its first byte."""
        return self._admit(*self._lookup.resolve(model), consent_token)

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
        recipe, manifest = self._lookup.resolve(model)
        self._admit(recipe, manifest, consent_token)
        return self._installed(manifest or self._installer.install(recipe, Reporter(on_progress, cancel)))

    def fuse(self, model: InstalledModel, cancel: threading.Event | None = None) -> Path:
        """The folder that Rushlight's own kernels run, for a model that `can_be_fused`.

        If it is missing or damaged, it is derived from the model's bundle, with no download.
        """
        return self._installer.fuse(model, Reporter(None, cancel))

    def remove(self, model: str) -> str:
        """Delete a model and its partial files, and return its id. A user's own folder is left alone."""
        model_id = self._lookup.find(model).id
        if not self._store.holds_anything_of(model_id):
            raise self._lookup.not_found(model)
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
