"""Sentence embeddings from a BERT-style ONNX model: the mean of its token states, at unit length."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from rushlight_rag.encode.card import Card, Role
from rushlight_rag.errors import InputTooLongError

Vector = NDArray[np.float32]


@dataclass(frozen=True)
class EmbedderSpec:
    """What a store records, so that it can refuse vectors from another model."""

    name: str
    dimensions: int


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


class OnnxEmbedder:
    """Runs each call on the calling thread alone, and releases the GIL: use threads to use more cores.

    Texts are never batched. That would be no faster, and padding changes an int8 model's vectors.
    """

    def __init__(self, folder: Path, card: Card) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # No pool, so no thread spins against the language model.
        options.enable_mem_pattern = False  # It would keep a plan for every length of text.
        self._session = onnxruntime.InferenceSession(
            str(folder / card.graph), options, providers=["CPUExecutionProvider"]
        )
        tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
        tokenizer.padding = None
        tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()
        self._start_id, self._end_id = self._tokenizer.encode("").ids
        self.spec = EmbedderSpec(card.name, card.dimensions)
        self.card = card
        self.window = card.window

    def count_tokens(self, text: str) -> int:
        """Leaves out the start and end tokens, so that the counts of a text's words add up."""
        return len(self._encode(text))

    def embed(self, text: str, role: Role | None = None) -> Vector:
        token_ids = self._encode(text)
        if len(token_ids) > self.window:
            raise InputTooLongError("The text to embed", len(token_ids), self.window, "tokens")
        return _unit(self._sum_of_states([*self._encode(self.card.prefix(role)), *token_ids]))

    def embed_long(self, text: str, role: Role) -> Vector:
        """The mean over every token, a window at a time. Equal to `embed` for a text that fits."""
        token_ids = self._encode(text)
        starts = range(0, max(len(token_ids), 1), self.window)
        prefix = self._encode(self.card.prefix(role))
        sums = [self._sum_of_states([*prefix, *token_ids[i : i + self.window]]) for i in starts]
        return _unit(np.sum(sums, axis=0))

    def _encode(self, text: str) -> list[int]:
        # JSON can carry half a surrogate pair, which the tokenizer refuses.
        text = text.encode(errors="replace").decode()
        return list(self._tokenizer.encode(text, add_special_tokens=False, encode_special_tokens=True).ids)

    def _sum_of_states(self, token_ids: Sequence[int]) -> Vector:
        ids = np.array([[self._start_id, *token_ids, self._end_id]], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        (states,) = self._session.run(["last_hidden_state"], inputs)
        total: Vector = states[0].sum(axis=0)
        return total


def _unit(vector: Vector) -> Vector:
    return (vector / np.linalg.norm(vector)).astype(np.float32)
