"""Gets a model's fused folder before it loads, or falls back on stock operators."""

import asyncio
import logging
import threading
from collections.abc import Callable
from pathlib import Path

from rushlight.device.kernels import Kernels, expect_kernels
from rushlight.settings import EngineSettings
from rushlight_provisioning import InstalledModel, ProvisioningError

Fuse = Callable[[InstalledModel, threading.Event], Path]

logger = logging.getLogger(__name__)


async def prepare_kernels(
    model: InstalledModel, settings: EngineSettings, fuse: Fuse
) -> tuple[Kernels, Path | None]:
    kernels, cancel = expect_kernels(model.facts, settings), threading.Event()
    try:
        return kernels, await asyncio.to_thread(fuse, model, cancel) if kernels.fused else None
    except ProvisioningError as error:
        logger.warning("%s It runs more slowly, on stock operators.", error.message)
        return Kernels(why_stock=error.message), None
    finally:
        cancel.set()  # If the turn was cancelled, the thread is still at work.
