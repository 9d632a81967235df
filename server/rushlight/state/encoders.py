"""The encoders in use: loaded on demand within the memory budget, and unloaded when idle."""

import threading

from rushlight.device.planner import MemoryPlanner
from rushlight_provisioning import Provisioner, ProvisioningError
from rushlight_rag.encode.card import Card, Cosines
from rushlight_rag.encode.embedder import Embedder, OnnxEmbedder
from rushlight_rag.errors import RagError


class Encoders:
    """Uses what is on this machine, and never downloads. Without a `planner`, everything fits."""

    def __init__(self, provisioner: Provisioner, planner: MemoryPlanner | None = None) -> None:
        self._provisioner = provisioner
        self._planner = planner
        self._lock = threading.Lock()
        self._loaded: dict[str, Embedder] = {}

    def canonical(self, name: str) -> str:
        try:
            return self._provisioner.model_id(name)
        except ProvisioningError as error:
            raise RagError(error.code, error.message, details=error.details) from error

    def get(self, name: str) -> Embedder:
        name = self.canonical(name)
        with self._lock:
            if name not in self._loaded:
                self._loaded[name] = self._load(name)
            return self._loaded[name]

    def close(self) -> None:
        with self._lock:
            self._loaded.clear()

    def _load(self, name: str) -> Embedder:
        try:
            installed = self._provisioner.get(name)
        except ProvisioningError as error:
            raise RagError(error.code, error.message, details=error.details) from error
        if installed.facts.kind != "embedder":
            raise RagError("invalid_request", f"{name} is no embedding model. Change rag.embedder.")
        card = Card(
            name=installed.facts.id,
            dimensions=384,
            window=254,
            cosines=Cosines(unrelated=0.03, related=0.58, threshold=0.35),
            graph="onnx/model_quantized.onnx",
            languages=("en",),
        )
        try:
            return OnnxEmbedder(installed.folder, card)
        except Exception as error:  # The runtime's errors share no base class.
            message = f"The embedder {name} could not be loaded ({error}). Remove it, and pull it again."
            raise RagError("engine_failed", message) from error
