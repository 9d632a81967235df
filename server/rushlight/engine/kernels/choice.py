"""Decides whether a model runs on our own kernels or on stock operators."""

import asyncio
import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from rushlight.engine.kernels.library import NoKernelsError, instruction_set
from rushlight.settings import EngineSettings
from rushlight_provisioning import InstalledModel, ModelFacts, ProvisioningError

Fuse = Callable[[InstalledModel, threading.Event], Path]

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Kernels:
    instruction_set: str | None = None
    why_stock: str | None = None
    folder: Path | None = None

    @property
    def name(self) -> str:
        return f"fused ({self.instruction_set})" if self.instruction_set else f"stock ({self.why_stock})"


def expect_kernels(facts: ModelFacts, settings: EngineSettings) -> Kernels:
    """What a load would use, if the fused folder is there or can be written."""
    if settings.provider != "cpu":
        return Kernels(why_stock=f"engine.provider is {settings.provider}")
    if settings.kernels == "stock":
        return Kernels(why_stock="engine.kernels is stock")
    if not facts.can_be_fused:
        return Kernels(why_stock="the kernels run int8 and int4 conversions only")
    try:
        return Kernels(instruction_set())
    except NoKernelsError as error:
        return Kernels(why_stock=str(error))


async def prepare_kernels(model: InstalledModel, settings: EngineSettings, fuse: Fuse) -> Kernels:
    expected, cancel = expect_kernels(model.facts, settings), threading.Event()
    if expected.why_stock:
        return expected
    try:
        return Kernels(expected.instruction_set, folder=await asyncio.to_thread(fuse, model, cancel))
    except ProvisioningError as error:
        logger.warning("%s It runs more slowly, on stock operators.", error.message)
        return Kernels(why_stock=error.message)
    finally:
        cancel.set()
