"""/api/tags, show, ps, pull and version. Nothing here downloads or changes a model."""

import asyncio
import hashlib
import time
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, Request
from pydantic import model_validator

from rushlight.api.common.fields import Json, unsupported
from rushlight.api.http.body import json_router
from rushlight.api.http.dialect import Caller, lists_stores
from rushlight.api.ollama.options import Named
from rushlight.api.ollama.reply import timestamp
from rushlight.chat.catalogue import Catalogue, Offer
from rushlight.chat.models import ChatModel, ChatModels
from rushlight.engine.engine import Engine
from rushlight.engine.steward import Steward
from rushlight.errors import RushlightError
from rushlight.settings import Settings
from rushlight_provisioning import InstalledModel, ProvisioningError

_OLLAMA_VERSION = "0.24.0"  # Apps decide by it which features to use.
_FAMILY = "rushlight"  # Apps look for a model's context under its family's name.
_FOR_EVER_SECONDS = 200 * 365 * 86_400
_REFUSED = {
    "create": "Serve a folder or a GGUF file with `rushlight serve PATH`.",
    "copy": "The setting `aliases` gives a model another name.",
    "push": "Rushlight uploads nothing.",
    "delete": "Run `rushlight rm MODEL`.",
}


class ModelRequest(Named):
    @model_validator(mode="before")
    @classmethod
    def _by_either_key(cls, body: Any) -> Any:
        """`name` is the older one. Go clients send both, and leave one empty."""
        return body | {"model": body.get("model") or body.get("name", "")} if isinstance(body, dict) else body


def models_router(
    catalogue: Catalogue, models: ChatModels, engine: Engine, steward: Steward, settings: Settings
) -> APIRouter:
    router = json_router()

    async def find(body: ModelRequest, request: Request) -> Offer:
        caller = await Caller.of(request, settings, body.untagged)
        return await catalogue.find(caller.model, caller.store_in_name)

    @router.get("/tags")
    async def ollama_tags(request: Request) -> Json:
        offers = await catalogue.offers(with_stores=lists_stores(request))
        return {"models": [_entry(offer) for offer in offers if offer.kind in ("chat", "embedder")]}

    @router.post("/show")
    async def ollama_show(body: ModelRequest, request: Request) -> Json:
        return await _shown(await find(body, request), models, engine)

    @router.get("/ps")
    async def ollama_ps() -> Json:
        if not (resident := engine.resident):
            return {"models": []}
        running = {
            "size": resident.budget.required_bytes,
            "size_vram": 0,
            "context_length": resident.context_tokens,
            "expires_at": timestamp(time.time() + min(steward.seconds_to_unload, _FOR_EVER_SECONDS)),
        }
        return {"models": [_entry(Offer(resident.model.facts.id, resident.model)) | running]}

    @router.post("/pull")
    async def ollama_pull(body: ModelRequest, request: Request) -> Json:
        """Succeeds for a model that is here. For any other, it says how to consent to a download."""
        try:
            await find(body, request)
        except ProvisioningError as error:
            is_known = error.code == "model_not_provisioned"
            advice = (
                "" if is_known else " `rushlight pull MODEL` shows a download's plan, and asks for consent."
            )
            message = f"Rushlight downloads nothing without consent. {error.message}{advice}"
            raise RushlightError("consent_required" if is_known else error.code, message) from error
        return {"status": "success"}

    @router.get("/version")
    async def ollama_version() -> Json:
        return {"version": _OLLAMA_VERSION, "rushlight": version("rushlight")}

    for name, advice in _REFUSED.items():
        _refuse(router, name, advice)
    return router


def _refuse(router: APIRouter, name: str, advice: str) -> None:
    @router.api_route(f"/{name}", methods=["POST", "DELETE"], include_in_schema=False)
    async def refuse() -> None:
        raise unsupported(f"/api/{name}", advice)


def _entry(offer: Offer) -> Json:
    local = offer.model if isinstance(offer.model, InstalledModel) else None
    created = local.created if local else 0
    return {
        "name": offer.name,
        "model": offer.name,
        "modified_at": timestamp(created),
        "size": local.facts.weights_bytes if local else 0,
        "digest": hashlib.sha256(f"{offer.name} {created}".encode(errors="replace")).hexdigest(),
        "details": {
            "parent_model": "",
            "format": "onnx" if local else "",
            "family": _FAMILY,
            "families": [_FAMILY],
            "parameter_size": "",
            "quantization_level": (local and local.facts.precision) or "",
        },
    }


async def _shown(offer: Offer, models: ChatModels, engine: Engine) -> Json:
    entry, model = _entry(offer), offer.model
    info: Json = {"general.architecture": _FAMILY, "general.basename": offer.name}
    shown = {"details": entry["details"], "modified_at": entry["modified_at"], "model_info": info}
    if not isinstance(model, InstalledModel):
        return shown | {"capabilities": ["completion", "tools"]}
    shown["license"] = model.facts.license.spdx
    if encoder := model.facts.encoder:
        info[f"{_FAMILY}.context_length"] = encoder.window
        info[f"{_FAMILY}.embedding_length"] = encoder.dimensions
        return shown | {"capabilities": ["embedding"] * (offer.kind == "embedder")}
    if context := engine.budget_for(model.facts).context_tokens:
        info[f"{_FAMILY}.context_length"] = context
        shown["parameters"] = f"num_ctx {context}"  # Continue looks only here.
    return shown | await asyncio.to_thread(_abilities, await models.open(model.facts.id))


def _abilities(model: ChatModel) -> Json:
    try:
        thinking = ["thinking"] * model.markup.reasons
    except RushlightError:  # With no usable template, it can only continue a raw prompt.
        return {"capabilities": ["completion"]}
    return {"template": model.template.source, "capabilities": ["completion", "tools", *thinking]}
