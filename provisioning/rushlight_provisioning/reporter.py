"""The line between running work and its caller: progress goes out, cancellation comes in."""

import threading
from collections.abc import Callable

from rushlight_provisioning.errors import ProvisioningCancelledError
from rushlight_provisioning.records import Progress, Stage


class Reporter:
    """Every method raises `ProvisioningCancelledError` once `cancel` is set."""

    def __init__(
        self, on_progress: Callable[[Progress], None] | None, cancel: threading.Event | None
    ) -> None:
        self._on_progress = on_progress
        self._cancel = cancel or threading.Event()

    def report(self, stage: Stage, completed_bytes: int, total_bytes: int) -> None:
        if self._on_progress:
            self._on_progress(Progress(stage, completed_bytes, total_bytes))
        self.check()

    def wait(self, seconds: float) -> None:
        self._cancel.wait(seconds)
        self.check()

    def check(self) -> None:
        if self._cancel.is_set():
            raise ProvisioningCancelledError
