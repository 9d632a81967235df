"""Builds the parts that a server is made of, and joins them."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from functools import partial
from typing import TYPE_CHECKING

from rushlight.api.admin.diagnostics import Diagnostics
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
from rushlight.device.planner import BudgetOverride, MemoryPlanner
from rushlight.engine.engine import Engine
from rushlight.engine.process import Launcher, WorkerProcess
from rushlight.engine.steward import Steward
from rushlight.settings import Settings
from rushlight.state.chats.kept import KeptChats
from rushlight.state.encoders import Encoders
from rushlight.state.encoders.judging import extract, find_judge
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
        extracting = partial(extract, self.encoders, settings.rag.extractor)
        grounded = GroundedBackend(
            self.upstream or self.local,
            self.library,
            settings.rag,
            judge,
            extracting,
            self.models.canonical_name,
        )
        tally = Tally()
        self.backend: Backend = ObservedBackend(EnclosingBackend(grounded, judge, extracting), tally)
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

    def _encoder_bytes_to_come(self) -> tuple[int, int]:
        try:
            embedders, rag = self.library.embedders_in_use(), self.settings.rag
            judges = filter(None, [rag.reranker, rag.extractor]) if embedders else ()
            return self.encoders.bytes_to_come(embedders), self.encoders.bytes_to_come(judges)
        except RagError:
            return 0, 0  # A library in trouble must not stop a chat model from loading.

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
