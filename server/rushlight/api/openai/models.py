"""/v1/models: the provisioned models, and loading, unloading and removing one."""

import asyncio
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from fastapi import APIRouter

from rushlight.api.http.body import Wire, json_router
from rushlight.chat.backends.local.backend import LocalBackend
from rushlight.chat.models import ChatModels
from rushlight.device.choosing import fit_sentence
from rushlight.engine.engine import Engine
from rushlight.errors import RushlightError
from rushlight_provisioning import InstalledModel, Provisioner

if TYPE_CHECKING:
    from rushlight.chat.backends.upstream.backend import UpstreamBackend


class LoadRequest(Wire):
    model: str


class UnloadRequest(Wire):
    model: str | None = None


def model_list_router(models: ChatModels, engine: Engine, upstream: "UpstreamBackend | None") -> APIRouter:
    """The routes that read, which also answer under a store's base URL."""
    router = json_router()

    async def listing() -> list[dict[str, Any]]:
        named = await asyncio.to_thread(models.by_name)
        if not upstream:
            return [_describe(name, model, engine) for name, model in named.items()]
        embedders = [_describe(name, m, engine) for name, m in named.items() if m.facts.kind == "embedder"]
        return [*await upstream.list_models(), *embedders]

    @router.get("/models")
    async def list_models() -> dict[str, Any]:
        return {"object": "list", "data": await listing()}

    @router.get("/models/{model:path}")
    async def retrieve_model(model: str) -> dict[str, Any]:
        if not upstream:
            return _describe(model, models.find(model), engine)
        known = {entry["id"]: entry for entry in await listing()}
        if model not in known:
            message = f"There is no model {model!r}. /v1/models lists those that exist."
            raise RushlightError("model_not_found", message, param="model", details={"models": list(known)})
        return known[model]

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
