"""Builds the parts and joins them."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version
from typing import TYPE_CHECKING

from fastapi import Depends, FastAPI
from starlette.types import Lifespan

from rushlight.api.admin.device import device_router
from rushlight.api.admin.diagnostics import Diagnostics, diagnostics_router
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
from rushlight.chat.backends.enclosed import EnclosingBackend
from rushlight.chat.backends.grounded.backend import GroundedBackend
from rushlight.chat.backends.local.backend import LocalBackend
from rushlight.chat.backends.observed.backend import ObservedBackend
from rushlight.chat.backends.observed.tally import Tally
from rushlight.chat.backends.protocol import Backend
from rushlight.chat.catalogue import Catalogue
from rushlight.chat.models import ChatModels
from rushlight.device.device import Device
from rushlight.device.downloads import build_provisioner
from rushlight.device.occupancy import occupied
from rushlight.device.planner import BudgetOverride, MemoryPlanner
from rushlight.engine.engine import Engine
from rushlight.engine.process import Launcher, WorkerProcess
from rushlight.engine.steward import Steward
from rushlight.settings import Settings
from rushlight.state.chats.kept import KeptChats
from rushlight.state.encoders import Encoders
from rushlight.state.encoders.judging import find_judge
from rushlight.state.library import open_library
from rushlight.state.responses import StoredResponses
from rushlight_provisioning import Jobs
from rushlight_rag.errors import RagError

if TYPE_CHECKING:
    from rushlight.chat.backends.upstream.backend import UpstreamBackend


class Parts:
    """Everything that a server is made of. Building it starts nothing."""

    def __init__(
        self,
        settings: Settings,
        *,
        budget_override: BudgetOverride | None = None,
        launch_worker: Launcher | None = None,
    ) -> None:
        self.settings = settings
        self.device = Device(settings.device)
        self.planner = MemoryPlanner(settings, self.device, budget_override)
        self.provisioner = build_provisioner(settings, self.device)
        self.jobs = Jobs(self.provisioner)
        self.models = ChatModels(self.provisioner, settings.aliases, settings.chat.template)
        launch = partial(WorkerProcess.launch, step_timeout_seconds=settings.engine.step_timeout_seconds)
        self.engine = Engine(settings.engine, self.planner, launch_worker or launch, self.provisioner)
        self.steward = Steward(settings.device, self.device, self.planner, self.engine)
        self.local = LocalBackend(settings, self.models, self.engine, lambda: self.device.signals().thermal)
        self.upstream = _upstream(settings) if settings.upstream.url else None
        self.encoders = Encoders(self.provisioner, self.planner, settings.rag.encoder_idle_seconds)
        # Before the responses: on a full disk, opening the library makes room for both.
        self.library = open_library(
            settings,
            self.encoders,
            erase_quotes=self._erase_quotes,
            busy=lambda: self.engine.busy or self.device.is_strained(),
        )
        self.planner.encoder_bytes_to_come = self._encoder_bytes_to_come
        self.responses: StoredResponses = StoredResponses(
            settings.home, settings.responses, self.library.present_text
        )
        self.chats = KeptChats(settings.home, self.library.present_text)
        judge = partial(find_judge, self.encoders, settings.rag.reranker)
        grounded = GroundedBackend(
            self.upstream or self.local, self.library, settings.rag, judge, self.models.canonical_name
        )
        tally = Tally()
        self.backend: Backend = ObservedBackend(EnclosingBackend(grounded), tally)
        self.catalogue = Catalogue(
            self.models, self.library, self.upstream.list_models if self.upstream else None
        )
        self.diagnostics = Diagnostics(
            settings,
            self.device,
            self.planner,
            self.provisioner,
            self.models,
            self.engine,
            self.steward,
            tally,
            grounded,
        )

    def _erase_quotes(self, file_ids: Collection[str]) -> None:
        self.responses.erase_files(file_ids)
        self.chats.erase_files(file_ids)

    def _encoder_bytes_to_come(self) -> int:
        try:
            return self.encoders.bytes_to_come(self.library.embedders_in_use())
        except RagError:
            return 0  # A library in trouble must not stop a chat model from loading.

    async def end_turns(self) -> None:
        """Refuses new turns and ends the running ones, so that their connections can close."""
        await self.engine.close()
        if self.upstream:
            await self.upstream.close()
        await asyncio.to_thread(self.jobs.close)

    @asynccontextmanager
    async def running(self, *, occupies_the_folder: bool = True) -> AsyncIterator[None]:
        try:
            await asyncio.to_thread(self.library.start if occupies_the_folder else self.library.follow)
            self.responses.start()
            await asyncio.to_thread(self.chats.start)
            yield
        finally:
            await self.end_turns()
            await self.steward.close()
            await asyncio.to_thread(self.library.close)
            await asyncio.to_thread(self.responses.close)
            await asyncio.to_thread(self.chats.close)
            self.encoders.close()


def _upstream(settings: Settings) -> "UpstreamBackend":
    from rushlight.chat.backends.upstream.backend import (
        UpstreamBackend,  # httpx is a fifth of the start-up time.
    )

    return UpstreamBackend(settings)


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
        provision_router(parts.provisioner, parts.jobs, parts.engine.budget_for, settings),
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
