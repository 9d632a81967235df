"""Finds the model that a request names, and keeps its tokenizer and template at hand."""

import asyncio
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from rushlight.chat.markup.plan import Markup
from rushlight.chat.template import ChatTemplate, load_template
from rushlight.chat.vocabulary import Vocabulary
from rushlight.device.allocator import return_freed_memory
from rushlight.errors import RushlightError
from rushlight_provisioning import InstalledModel, Provisioner, ProvisioningError

# The resident model and the one about to replace it. A tokenizer takes tens of megabytes.
_KEPT_MODELS = 2


class ChatModel:
    def __init__(self, installed: InstalledModel, template_path: Path | None) -> None:
        self.installed = installed
        self.vocabulary = Vocabulary(installed.folder / "tokenizer.json")
        return_freed_memory()  # Parsing it takes over twice what it keeps.
        self._template_path = template_path

    @cached_property
    def template(self) -> ChatTemplate:
        """Lazy, because a model without one can still continue a raw prompt."""
        return load_template(self.installed.folder, self._template_path)

    @cached_property
    def markup(self) -> Markup:
        return Markup(self.template, self.vocabulary)


class ChatModels:
    def __init__(self, provisioner: Provisioner, aliases: Mapping[str, str], template_path: Path | None):
        self._provisioner = provisioner
        self._aliases = aliases
        self._template_path = template_path
        self._kept: list[ChatModel] = []
        self._opening = asyncio.Lock()
        self.last_asked: InstalledModel | None = None

    def find(self, name: str) -> InstalledModel:
        return self._provisioner.get(self._aliases.get(name, name))

    def canonical_name(self, name: str) -> str:
        """The model's id if it is provisioned; otherwise the name, which may still have partial files."""
        try:
            return self.find(name).facts.id
        except ProvisioningError:
            return self._aliases.get(name, name)

    def by_name(self) -> dict[str, InstalledModel]:
        """Every provisioned model under its id, chat models first, and then under its aliases."""
        installed = sorted(self._provisioner.installed(), key=lambda model: model.facts.kind)
        by_id = {model.facts.id: model for model in installed}
        targets = {alias: self.canonical_name(alias) for alias in self._aliases}
        return by_id | {alias: by_id[target] for alias, target in targets.items() if target in by_id}

    def find_chat_model(self, name: str) -> InstalledModel:
        installed = self.find(name)
        if installed.facts.kind != "chat":
            raise RushlightError(
                "invalid_request",
                f"{installed.facts.id} is an encoder and cannot write text. Name a chat model.",
                param="model",
            )
        self.last_asked = installed
        return installed

    def kept(self, installed: InstalledModel) -> ChatModel | None:
        return next((model for model in self._kept if model.installed == installed), None)

    async def open(self, name: str) -> ChatModel:
        installed = self.find_chat_model(name)
        async with self._opening:
            model = self.kept(installed) or await asyncio.to_thread(ChatModel, installed, self._template_path)
            self._kept = [model, *(other for other in self._kept if other is not model)][:_KEPT_MODELS]
        return model
