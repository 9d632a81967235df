"""The one embedder that indexing, search and the embeddings route share."""

import threading
from collections.abc import Callable

from rushlight.errors import RushlightError
from rushlight_provisioning import Provisioner, ProvisioningError
from rushlight_rag.encode.embedder import Embedder, OnnxEmbedder


def provisioned_embedder(provisioner: Provisioner, model: str) -> Callable[[], Embedder]:
    """A loader that uses what is on this machine, and never downloads."""

    def load() -> Embedder:
        try:
            installed = provisioner.get(model)
        except ProvisioningError as error:
            raise RushlightError(error.code, error.message, details=error.details) from error
        if installed.facts.kind != "embedder":
            raise RushlightError("invalid_request", f"{model} is no embedding model. Change rag.embedder.")
        try:
            return OnnxEmbedder(installed.folder, installed.facts.id)
        except Exception as error:  # The runtime's errors share no base class.
            message = f"The embedder {model} could not be loaded ({error}). Remove it, and pull it again."
            raise RushlightError("engine_failed", message) from error

    return load


class SharedEmbedder:
    """Loads at the first call that can."""

    def __init__(self, load: Callable[[], Embedder]) -> None:
        self._load = load
        self._lock = threading.Lock()
        self._loaded: Embedder | None = None

    def __call__(self) -> Embedder:
        with self._lock:
            if self._loaded is None:
                self._loaded = self._load()
            return self._loaded
