"""The one embedder that indexing, search and the embeddings route share."""

import threading
from collections.abc import Callable

from rushlight.errors import RushlightError
from rushlight.state.encoders import Encoders
from rushlight_provisioning import Provisioner
from rushlight_rag.encode.embedder import Embedder
from rushlight_rag.errors import RagError


def provisioned_embedder(provisioner: Provisioner, model: str) -> Callable[[], Embedder]:
    """A loader that uses what is on this machine, and never downloads."""

    def load() -> Embedder:
        try:
            return Encoders(provisioner).get(model)
        except RagError as error:
            raise RushlightError(error.code, error.message, details=error.details) from error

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
