"""Embedders: a text's meaning as a vector of unit length."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from rushlight_rag.encode.card import Card, Role
from rushlight_rag.encode.session import Session
from rushlight_rag.errors import InputTooLongError

Vector = NDArray[np.float32]


@dataclass(frozen=True)
class EmbedderSpec:
    """What a store records, so that it can refuse vectors from another model."""

    name: str
    dimensions: int
    digest: str = ""


class Embedder(Protocol):
    @property
    def card(self) -> Card: ...

    @property
    def spec(self) -> EmbedderSpec: ...

    @property
    def window(self) -> int:
        """The most tokens that `embed` takes, by `count_tokens`."""

    def count_tokens(self, text: str) -> int: ...

    def embed(self, text: str, role: Role | None = None) -> Vector:
        """A unit vector, or `InputTooLongError`. With no role, the text gets no prefix."""

    def embed_long(self, text: str, role: Role) -> Vector:
        """A unit vector for a text of any length."""


class Embedders(Protocol):
    """The embedders that stores may name. Nothing here downloads."""

    def canonical(self, name: str) -> str:
        """The `spec.name` of the embedder that `name` refers to, whether or not it is on this machine."""

    def get(self, name: str) -> Embedder:
        """Raises `RagError`, with the code `model_not_provisioned` for one that awaits consent."""

    def languages(self, name: str) -> tuple[str, ...]:
        """Those on its card, or none if it is not on this machine. A preset is not loaded for this."""

    def best_for(self, files: Mapping[str | None, int], known: Collection[str]) -> str | None:
        """The embedder to recommend for so many files in each language, if any reads more than `known`."""


class OnnxEmbedder:
    def __init__(self, session: Session, card: Card) -> None:
        self._session = session
        self._start_id, self._end_id = session.tokenizer.encode("").ids
        self.card = card
        self.spec = EmbedderSpec(card.name, card.dimensions, card.digest)
        self.window = card.window

    def count_tokens(self, text: str) -> int:
        """Leaves out the start and end tokens, so that the counts of a text's words add up."""
        return len(self._session.tokens(text))

    def embed(self, text: str, role: Role | None = None) -> Vector:
        token_ids = self._session.tokens(text)
        if len(token_ids) > self.window:
            raise InputTooLongError("The text to embed", len(token_ids), self.window, "tokens")
        return self._embed(text, token_ids, self.card.prefix(role))

    def embed_long(self, text: str, role: Role) -> Vector:
        """The mean of the windows, weighted by their tokens. Equal to `embed` for a text that fits."""
        return self._embed(text, self._session.tokens(text), self.card.prefix(role))

    def _embed(self, text: str, token_ids: list[int], prefix: str) -> Vector:
        lead = self._session.tokens(prefix)
        starts = range(0, max(len(token_ids), 1), self.window)
        windows = [[*lead, *token_ids[start : start + self.window]] for start in starts]
        if prefix and len(windows) == 1:
            # As in training, where a prefix's last space joined the first word.
            joined = self._session.tokens(prefix + text)
            windows = [joined] if len(joined) <= len(lead) + self.window else windows
        total = np.sum([self._sum_over_tokens(window) for window in windows], axis=0)
        vector: Vector = (total / np.linalg.norm(total)).astype(np.float32)
        return vector

    def _sum_over_tokens(self, token_ids: list[int]) -> Vector:
        ids = [self._start_id, *token_ids, self._end_id]
        rows = self._session.run(ids)
        total: Vector = rows.sum(axis=0) * (len(ids) // len(rows))
        return total
