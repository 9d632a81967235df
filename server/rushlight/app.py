"""The ASGI application: every route, over the parts."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import Depends, FastAPI
from starlette.types import Lifespan

from rushlight.api.admin.device import device_router
from rushlight.api.admin.diagnostics import diagnostics_router
from rushlight.api.admin.health import health_router
from rushlight.api.admin.metrics import metrics_router
from rushlight.api.admin.provision import provision_router
from rushlight.api.admin.tokenize import tokenize_router
from rushlight.api.anthropic.errors import ANTHROPIC_ERRORS
from rushlight.api.anthropic.routes import messages_router
from rushlight.api.http.errors import install_error_handlers
from rushlight.api.http.guards.middleware import install_guards
from rushlight.api.http.request_ids import RequestIds
from rushlight.api.mcp.routes import MCP_ERRORS, mcp_router
from rushlight.api.ollama.embeddings import embed_router
from rushlight.api.ollama.errors import OLLAMA_ERRORS
from rushlight.api.ollama.models import models_router
from rushlight.api.ollama.turns import turns_router
from rushlight.api.openai.chat.routes import chat_router
from rushlight.api.openai.completions.routes import completions_router
from rushlight.api.openai.embeddings import embeddings_router
from rushlight.api.openai.files.routes import files_router
from rushlight.api.openai.models import model_control_router, model_list_router
from rushlight.api.openai.responses.routes import responses_router
from rushlight.api.openai.stores.routes import vector_stores_router
from rushlight.api.page.assets import page_router
from rushlight.api.page.chats import chats_router
from rushlight.api.page.documents import documents_router
from rushlight.api.rerank.routes import rerank_router
from rushlight.device.occupancy import occupied
from rushlight.device.planner import BudgetOverride
from rushlight.parts import Parts
from rushlight.settings import Settings


def create_app(settings: Settings, *, budget_override: BudgetOverride | None = None) -> FastAPI:
    """The server as an ASGI application.

    `budget_override(facts, budget)` may replace the memory budget that Rushlight computed for a model.
    """
    parts = Parts(settings, budget_override=budget_override)

    @asynccontextmanager
    async def alone_on_the_data_folder(_: FastAPI) -> AsyncIterator[None]:
        with occupied(settings.home):
            async with parts.running():
                yield

    return build_app(parts, alone_on_the_data_folder)


def build_app(parts: Parts, lifespan: Lifespan[FastAPI] | None = None) -> FastAPI:
    settings = parts.settings
    app = FastAPI(
        title="Rushlight",
        version=version("rushlight"),
        lifespan=lifespan or (lambda _: parts.running()),
        docs_url=None,  # FastAPI's documentation pages load scripts from other hosts.
        redoc_url=None,
    )
    app.state.limits = settings.limits
    app.state.catalogue = parts.catalogue
    install_error_handlers(app, [ANTHROPIC_ERRORS, OLLAMA_ERRORS, MCP_ERRORS])
    install_guards(app, settings)
    app.add_middleware(RequestIds)

    messages = messages_router(parts.backend, parts.models, settings)
    rerank = rerank_router(parts.encoders, settings)
    model_list = model_list_router(parts.catalogue, parts.engine, settings)
    also_under_a_store = [
        messages,
        rerank,
        chat_router(parts.backend, settings),
        completions_router(parts.backend, settings),
        responses_router(parts.backend, parts.responses, settings),
        embeddings_router(parts.encoders, settings),
        model_list,
    ]
    for router in also_under_a_store:
        app.include_router(router, prefix="/v1")
        app.include_router(router, prefix="/v1/rag/{store}", dependencies=[Depends(_store_in_path)])
    for router in [
        model_control_router(parts.models, parts.provisioner, parts.engine, parts.local),
        tokenize_router(parts.models, settings),
        provision_router(parts.provisioner, parts.jobs, parts.engine.budget_for, parts.encoders, settings),
        files_router(parts.library, settings),
        vector_stores_router(parts.library),
        documents_router(parts.library, settings),
        chats_router(parts.chats),
        device_router(parts.device, parts.steward),
        diagnostics_router(parts.diagnostics),
    ]:
        app.include_router(router, prefix="/v1")
    for router in [
        turns_router(parts.backend, None if parts.upstream else parts.local, settings),
        embed_router(parts.encoders, settings),
        models_router(parts.catalogue, parts.models, parts.engine, parts.steward, settings),
    ]:
        app.include_router(router, prefix="/api")
        app.include_router(router, prefix="/v1/rag/{store}/api", include_in_schema=False)
    # Where clients that add a version of their own to a base URL look.
    twice = "/v1/rag/{store}/v1"
    for router, prefix in [(messages, twice), (model_list, twice), (rerank, "/v2"), (rerank, "")]:
        app.include_router(router, prefix=prefix, include_in_schema=False)
    app.include_router(mcp_router(parts.library, settings))
    app.include_router(health_router(parts.engine, has_upstream=parts.upstream is not None))
    app.include_router(metrics_router(parts.diagnostics))
    app.include_router(page_router())
    return app


async def _store_in_path(store: str) -> None:
    """Declares the parameter in the OpenAPI document."""
