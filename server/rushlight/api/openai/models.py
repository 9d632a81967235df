"""/v1/models: the provisioned models, and loading, unloading and removing one."""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from fastapi import APIRouter, Request

from rushlight.api.http.body import Wire, json_router
from rushlight.api.http.dialect import Caller, lists_stores
from rushlight.chat.backends.local.backend import LocalBackend
from rushlight.chat.catalogue import Catalogue, Offer
from rushlight.chat.models import ChatModels
from rushlight.device.choosing import fit_sentence
from rushlight.engine.engine import Engine
from rushlight.settings import Settings
from rushlight_provisioning import InstalledModel, Provisioner


class LoadRequest(Wire):
    model: str


class UnloadRequest(Wire):
    model: str | None = None


def model_list_router(catalogue: Catalogue, engine: Engine, settings: Settings) -> APIRouter:
    """The routes that read, which also answer under a store's base URL."""
    router = json_router()

    def describe(offers: Sequence[Offer]) -> list[dict[str, Any]]:
        """A model is listed under many names, and its fit reads the machine's memory: so once each."""
        local = {
            offer.model.facts.id: offer.model for offer in offers if isinstance(offer.model, InstalledModel)
        }
        described = {model_id: _describe(model_id, model, engine) for model_id, model in local.items()}
        entries = []
        for offer in offers:
            model = offer.model
            entry = described[model.facts.id] if isinstance(model, InstalledModel) else dict(model)
            entries.append(entry | {"id": offer.name} | ({"store": offer.store} if offer.store else {}))
        return entries

    @router.get("/models")
    async def list_models(request: Request) -> dict[str, Any]:
        offers = await catalogue.offers(with_stores=lists_stores(request))
        return {"object": "list", "data": describe(offers)}

    @router.get("/models/{model:path}")
    async def retrieve_model(model: str, request: Request) -> dict[str, Any]:
        caller = await Caller.of(request, settings, model)
        return describe([await catalogue.find(caller.model, caller.store_in_name)])[0]

    return router


def model_control_router(
    models: ChatModels, provisioner: Provisioner, engine: Engine, local: LocalBackend
) -> APIRouter:
    router = json_router()

    @router.post("/models/load")
    async def load_model(body: LoadRequest) -> dict[str, Any]:
        await local.load(body.model)
        return _describe(body.model, models.find(body.model), engine)

    @router.post("/models/unload")
    async def unload_model(body: UnloadRequest | None = None) -> dict[str, Any]:
        target = models.find(body.model) if body and body.model else engine.serving
        model_id = target.facts.id if target else None
        unloaded = model_id is not None and await engine.release(model_id)
        return {"id": model_id, "object": "model", "loaded": False, "unloaded": unloaded}

    @router.delete("/models/{model:path}")
    async def delete_model(model: str) -> dict[str, Any]:
        target = models.canonical_name(model)
        async with engine.withdrawn(target):
            removed = await asyncio.to_thread(provisioner.remove, target)
        return {"id": removed, "object": "model", "deleted": True}

    return router


def _describe(name: str, model: InstalledModel, engine: Engine) -> dict[str, Any]:
    resident = engine.resident if engine.resident and engine.resident.model == model else None
    budget = engine.budget_for(model.facts) if model.facts.kind == "chat" else None
    return {
        "id": name,
        "object": "model",
        "created": model.created,
        "owned_by": model.facts.source.repo.split("/")[0] if model.facts.source else "local",
        "root": model.facts.id,
        "kind": model.facts.kind,
        "license": asdict(model.facts.license),
        "loaded": resident is not None,
        "context_tokens": resident.context_tokens if resident else None,
        "fit": budget and {"verdict": budget.verdict, "sentence": fit_sentence(budget)},
    }
