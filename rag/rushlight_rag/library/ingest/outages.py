"""Which stores to leave alone for a moment, and when to stop waiting for one."""

import logging
import time

from rushlight_rag.errors import RagError

logger = logging.getLogger(__name__)

_PAUSE_SECONDS = 1.0
_PATIENCE_SECONDS = 30.0


class Outages:
    def __init__(self) -> None:
        self._began_at: dict[str, float] = {}
        self._paused_until: dict[str, float] = {}

    def paused(self) -> list[str]:
        now = time.monotonic()
        self._paused_until = {store: until for store, until in self._paused_until.items() if until > now}
        return list(self._paused_until)

    def wait_out(self, store_id: str, error: RagError) -> bool:
        """False once clients have polled for long enough. Consent to an embedder is awaited for ever."""
        now = time.monotonic()
        if error.code != "model_not_provisioned":
            if store_id not in self._began_at:
                logger.warning("Indexing for %s waits. %s", store_id, error.message)
            if now - self._began_at.setdefault(store_id, now) >= _PATIENCE_SECONDS:
                return False
        self._paused_until[store_id] = now + _PAUSE_SECONDS
        return True

    def end(self, store_id: str) -> None:
        self._began_at.pop(store_id, None)
