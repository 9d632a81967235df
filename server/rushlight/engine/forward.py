"""One sequence going through a language model, as the decode loop sees it: a function with a position."""

from collections.abc import Sequence
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray

Logits = NDArray[np.float32]


class Forward(Protocol):
    vocab_size: int
    end_tokens: frozenset[int]
    max_rows: int  # the most positions whose logits one pass can return
    can_rewind: bool  # to any position; otherwise only to 0 or to the snapshot
    can_snapshot: bool
    can_share: bool  # A branch can start with this sequence's positions, at no cost.
    rounds_alike: bool  # A position's logits do not depend on the size of its pass.
    block_tokens: int  # The KV cache takes memory for this many positions at a time.

    @property
    def blocks(self) -> Sequence[object]:
        """The memory that it holds, in order. Sequences that share a block hold the same object."""

    def append(self, tokens: Sequence[int], rows: int) -> Logits:
        """Runs one pass, and returns the logits of its last `rows` positions."""

    def rewind(self, length: int) -> None: ...

    def snapshot(self) -> None: ...

    def branch(self, length: int) -> Self:
        """Another sequence on the same weights, with this one's first `length` positions."""

    def release(self) -> None:
        """Forgets every position and frees its KV cache."""
