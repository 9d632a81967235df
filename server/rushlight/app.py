"""Builds the parts and joins them."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version

from fastapi import Depends, FastAPI

from rushlight.api.chat import chat_router
from rushlight.api.errors import install_error_handlers
from rushlight.api.health import health_router
from rushlight.api.models import model_control_router, model_list_router
from rushlight.api.tokenize import tokenize_router
from rushlight.chat.backend import Backend
from rushlight.chat.local import LocalBackend
from rushlight.chat.models import ChatModels
from rushlight.chat.upstream import UpstreamBackend
from rushlight.device.device import Device
from rushlight.device.planner import BudgetOverride, MemoryPlanner
from rushlight.engine.engine import Engine
from rushlight.engine.process import Launcher, WorkerProcess
from rushlight.settings import Settings
from rushlight_provisioning import Jobs, Plan, Provisioner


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
        self.provisioner = Provisioner(
            settings.home,
            policy=self._download_refusal,
            disk_margin_bytes=settings.provisioning.disk_margin_bytes,
        )
        self.jobs = Jobs(self.provisioner)
        self.models = ChatModels(self.provisioner, settings.aliases, settings.chat.template)
        launch = partial(WorkerProcess.launch, step_timeout_seconds=settings.engine.step_timeout_seconds)
        self.engine = Engine(settings.engine, self.planner, launch_worker or launch)
        self.local = LocalBackend(settings, self.models, self.engine, lambda: self.device.signals().thermal)
        self.upstream = UpstreamBackend(settings) if settings.upstream.url else None
        self.backend: Backend = self.upstream or self.local

    async def end_turns(self) -> None:
        """Refuses new turns and ends the running ones, so that their connections can close."""
        await self.engine.close()
        if self.upstream:
            await self.upstream.close()
        await asyncio.to_thread(self.jobs.close)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            yield
        finally:
            await self.end_turns()

    def _download_refusal(self, plan: Plan) -> str | None:
        if not self.settings.provisioning.downloads:
            return "downloads are switched off by the setting provisioning.downloads"
        if self.device.signals().network == "metered" and not self.settings.provisioning.allow_metered:
            return "the network is metered; wait for another, or set provisioning.allow_metered"
        return None


def create_app(settings: Settings, *, budget_override: BudgetOverride | None = None) -> FastAPI:
    """The server as an ASGI application.

    `budget_override(facts, budget)` may replace the memory budget that Rushlight computed for a model.
    """
    return build_app(Parts(settings, budget_override=budget_override))


def build_app(parts: Parts) -> FastAPI:
    settings = parts.settings
    app = FastAPI(
        title="Rushlight",
        version=version("rushlight"),
        lifespan=lambda _: parts.running(),
        docs_url=None,  # FastAPI's documentation pages load scripts from other hosts.
        redoc_url=None,
    )
    app.state.limits = settings.limits
    install_error_handlers(app)

    also_under_a_store = [
        chat_router(parts.backend, settings),
        model_list_router(parts.models, parts.engine, parts.upstream),
    ]
    for router in also_under_a_store:
        app.include_router(router, prefix="/v1")
        app.include_router(router, prefix="/v1/rag/{store}", dependencies=[Depends(_store_in_path)])
    for router in [
        model_control_router(parts.models, parts.provisioner, parts.engine, parts.local),
        tokenize_router(parts.models, settings),
    ]:
        app.include_router(router, prefix="/v1")
    app.include_router(health_router(parts.engine, has_upstream=parts.upstream is not None))
    return app


async def _store_in_path(store: str) -> None:
    """Declares the parameter in the OpenAPI document."""
