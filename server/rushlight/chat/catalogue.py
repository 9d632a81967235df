"""The names that a request may give as its model. MODEL@STORE answers from that store."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from rushlight.chat.models import ChatModels
from rushlight.errors import RushlightError
from rushlight_provisioning import InstalledModel, ProvisioningError
from rushlight_rag.errors import RagError
from rushlight_rag.library import Library, PageRequest

_MOST_LISTED_STORES = 20  # Each one repeats every chat model in an app's menu.
_MOST_STORES_READ = 1000
_MOST_SIGNS = 4  # An `hf:` revision, a folder and a store's name may each hold an @ too.


@dataclass(frozen=True)
class Offer:
    name: str
    model: InstalledModel | Mapping[str, Any]  # The latter is an upstream's own entry.
    store: str | None = None

    @property
    def kind(self) -> str:
        return self.model.facts.kind if isinstance(self.model, InstalledModel) else "chat"


class Catalogue:
    def __init__(
        self,
        models: ChatModels,
        library: Library,
        list_upstream: Callable[[], Awaitable[list[dict[str, Any]]]] | None,
    ) -> None:
        self._models = models
        self._library = library
        self._list_upstream = list_upstream

    async def offers(self, *, with_stores: bool) -> list[Offer]:
        named = await asyncio.to_thread(self._models.by_name)
        offers = [Offer(name, model) for name, model in named.items()]
        if self._list_upstream:
            remote = [Offer(entry["id"], entry) for entry in await self._list_upstream()]
            offers = [*remote, *(offer for offer in offers if offer.kind == "embedder")]
        stores = await asyncio.to_thread(self._store_names) if with_stores else []
        chat = [offer for offer in offers if offer.kind == "chat"]
        return offers + [replace(o, name=f"{o.name}@{store}", store=store) for store in stores for o in chat]

    async def find(self, model: str, store: str | None) -> Offer:
        """Raises if either is missing."""
        offer = await self._remote(model) if self._list_upstream else Offer(model, self._models.find(model))
        if store is None:
            return offer
        await asyncio.to_thread(self._library.store, store)
        return replace(offer, name=f"{model}@{store}", store=store)

    async def split(self, name: str, *, sees_stores: bool) -> tuple[str, str | None]:
        """The model and the store. A name that is a model's as it stands has no store."""
        return await asyncio.to_thread(self._split, name, sees_stores) if "@" in name else (name, None)

    def _split(self, name: str, sees_stores: bool) -> tuple[str, str | None]:
        if self._is_local(name):
            return name, None
        signs = [at for at in range(1, len(name) - 1) if name[at] == "@"][-_MOST_SIGNS:]
        for model, store in ((name[:at], name[at + 1 :]) for at in reversed(signs)):
            if self._is_local(model) or (sees_stores and self._library.find_store(store)):
                return model, store
        return name, None

    def _is_local(self, name: str) -> bool:
        try:
            self._models.find(name)
        except ProvisioningError:
            return False
        return True

    async def _remote(self, name: str) -> Offer:
        known = {offer.name: offer for offer in await self.offers(with_stores=False)}
        if name not in known:
            message = f"There is no model {name!r}. /v1/models lists those that exist."
            raise RushlightError("model_not_found", message, param="model", details={"models": list(known)})
        return known[name]

    def _store_names(self) -> list[str]:
        try:
            records = [store.record for store in self._library.stores(PageRequest(_MOST_STORES_READ)).items]
        except RagError:
            return []  # A library in trouble must not hide the models.
        live = sorted((r for r in records if r.state == "live" and r.name), key=lambda r: -r.last_active_at)
        return sorted(list(dict.fromkeys(record.name for record in live))[:_MOST_LISTED_STORES])
