"""The encoders in use: loaded on demand within the memory budget, and unloaded when idle."""

import logging
import threading
import time
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from rushlight.device.allocator import return_freed_memory
from rushlight.device.planner import MemoryPlanner
from rushlight.device.workspace import encoder_bytes, pass_bytes, resident_encoder_bytes
from rushlight.settings import MIB, RagSettings
from rushlight.state.encoders.loading import Encoder, load_encoder
from rushlight_provisioning import InstalledModel, ModelFacts, Provisioner, ProvisioningError
from rushlight_rag.encode.embedder import Embedder
from rushlight_rag.encode.extractor import Extractor
from rushlight_rag.encode.languages import unread_files
from rushlight_rag.encode.reranker import Reranker
from rushlight_rag.errors import RagError

logger = logging.getLogger(__name__)

_IDLE_SECONDS = RagSettings().encoder_idle_seconds
_KINDS = {
    "chat": "a chat model",
    "embedder": "an embedding model",
    "reranker": "a cross-encoder",
    "extractor": "an extractor",
}


@dataclass
class _Loaded:
    model: InstalledModel
    encoder: Encoder
    used_at: float


class Encoders:
    """Uses what is on this machine, and never downloads. Without a `planner`, everything fits.

    Unloading drops only this object's hold, so a caller that is at work with an encoder can finish.
    """

    def __init__(
        self,
        provisioner: Provisioner,
        planner: MemoryPlanner | None = None,
        idle_seconds: float = _IDLE_SECONDS,
    ) -> None:
        self.provisioner = provisioner
        self.planner = planner
        self._idle_seconds = idle_seconds
        self._loading = threading.Lock()  # One at a time, so that each sees the memory that the last took.
        self._lock = threading.Lock()
        self._loaded: dict[str, _Loaded] = {}
        self._timer: threading.Timer | None = None

    def canonical(self, name: str) -> str:
        with suppress(ProvisioningError):
            return self.provisioner.get(name).facts.id
        try:
            return self.provisioner.model_id(name)
        except ProvisioningError as error:
            raise RagError(error.code, error.message, details=error.details) from error

    def get(self, name: str) -> Embedder:
        embedder = self._use(self._find(name, "embedder"))
        assert not isinstance(embedder, Reranker | Extractor)
        return embedder

    def reranker(self, name: str) -> Reranker:
        reranker = self._use(self._find(name, "reranker"))
        assert isinstance(reranker, Reranker)
        return reranker

    def extractor(self, name: str) -> Extractor:
        extractor = self._use(self._find(name, "extractor"))
        assert isinstance(extractor, Extractor)
        return extractor

    def languages(self, name: str) -> tuple[str, ...]:
        try:
            encoder = self._find(name, "embedder").facts.encoder
            return (encoder and encoder.languages) or self.get(name).card.languages
        except RagError:
            return ()

    def best_for(self, files: Mapping[str | None, int], known: Collection[str]) -> str | None:
        """The first preset that reads every language that matters, or else the one that reads the most."""
        presets = [facts for facts in self.provisioner.presets() if facts.kind == "embedder"]
        cards = {facts.id: facts.encoder.languages for facts in presets if facts.encoder}
        unread = {name: sum(unread_files(files, codes).values()) for name, codes in cards.items() if codes}
        best = min(unread, key=unread.__getitem__, default=None)
        return best if best and unread[best] < sum(unread_files(files, known).values()) else None

    def provisioned(self) -> list[str]:
        """The embedders that `get` can give."""
        return [model.facts.id for model in self.provisioner.installed() if model.facts.kind == "embedder"]

    def loaded(self) -> list[str]:
        with self._lock:
            return list(self._loaded)

    def bytes_to_come(self, names: Iterable[str]) -> int:
        """What loading those of these encoders that are provisioned would add to the memory in use."""
        absent = {}
        for name in names:
            with suppress(ProvisioningError):
                facts = self.provisioner.get(name).facts
                absent[facts.id] = resident_encoder_bytes(facts)
        return sum(size for name, size in absent.items() if name not in self.loaded())

    def room_bytes(self) -> int | None:
        """What one encoder could have, with the others unloaded. None if memory cannot be read."""
        if self.planner is None or (usable := self.planner.usable_bytes()) is None:
            return None
        with self._lock:
            return usable + sum(resident_encoder_bytes(held.model.facts) for held in self._loaded.values())

    def close(self) -> None:
        with self._lock:
            self._loaded.clear()
            if self._timer:
                self._timer.cancel()
            self._timer = None

    def _find(self, name: str, kind: str) -> InstalledModel:
        try:
            model = self.provisioner.get(name)
        except ProvisioningError as error:
            raise RagError(error.code, error.message, details=error.details) from error
        if model.facts.kind != kind or not model.facts.encoder:
            message = f"{name} is {_KINDS[model.facts.kind]}, not {_KINDS[kind]}. See `rushlight models`."
            raise RagError("invalid_request", message)
        return model

    def _use(self, model: InstalledModel) -> Encoder:
        if held := self._touch(model):
            return held
        with self._loading:
            if held := self._touch(model):
                return held
            self._make_room(model.facts)
            encoder = load_encoder(model, partial(self._admit_long_pass, model.facts))
            return_freed_memory()  # Reading a large tokenizer takes several times what it keeps.
            with self._lock:
                self._loaded[model.facts.id] = _Loaded(model, encoder, time.monotonic())
                self._schedule()
            return encoder

    def _touch(self, model: InstalledModel) -> Encoder | None:
        with self._lock:
            held = self._loaded.get(model.facts.id)
            if held is None or held.model != model:
                return None
            held.used_at = time.monotonic()
            return held.encoder

    def _make_room(self, facts: ModelFacts) -> None:
        """Unloads the others, the longest unused first, but only if that is enough.

        An extractor displaces none: every turn would load them all anew, for a check that it can do without.
        """
        if self.planner is None or (usable := self.planner.usable_bytes()) is None:
            return
        needed, leaving = encoder_bytes(facts), []
        with self._lock:
            for held in sorted(self._loaded.values(), key=lambda held: held.used_at):
                if usable < needed and facts.kind != "extractor":
                    usable += resident_encoder_bytes(held.model.facts)
                    leaving.append(held.model.facts.id)
            if usable < needed:
                raise _short_of_memory(facts.id, needed, usable, f"choose a smaller {facts.kind}")
            for name in leaving:
                logger.info("Unloaded %s to make room for %s.", name, facts.id)
                del self._loaded[name]

    def _admit_long_pass(self, facts: ModelFacts, tokens: int) -> None:
        usable = self.planner.usable_bytes() if self.planner else None
        if usable is not None and usable < (needed := pass_bytes(facts, tokens)):
            raise _short_of_memory(f"A text of {tokens} tokens", needed, usable, "split the text")

    def _schedule(self) -> None:
        if self._loaded and self._timer is None:
            due = min(held.used_at for held in self._loaded.values()) + self._idle_seconds
            self._timer = threading.Timer(due - time.monotonic(), self._unload_idle)
            self._timer.daemon = True
            self._timer.start()

    def _unload_idle(self) -> None:
        with self._lock:
            since = time.monotonic() - self._idle_seconds
            self._loaded = {name: held for name, held in self._loaded.items() if held.used_at > since}
            self._timer = None
            self._schedule()
        return_freed_memory()


def _short_of_memory(what: str, needed: int, usable: int, remedy: str) -> RagError:
    return RagError(
        "insufficient_memory",
        f"{what} needs {needed / MIB:.0f} MiB of memory, and {usable / MIB:.0f} MiB is usable. "
        f"Free some memory, unload the chat model, or {remedy}.",
        details={"required_bytes": needed, "usable_bytes": usable},
    )
