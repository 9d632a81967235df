"""A language model as the decode loop sees it: a forward function with a position."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Logits = NDArray[np.float32]


class Forward(Protocol):
    vocab_size: int
    end_tokens: frozenset[int]
    max_rows: int  # the most positions whose logits one pass can return
    can_rewind: bool  # to any position; otherwise only to 0 or to the snapshot
    can_snapshot: bool
    rounds_alike: bool  # A position's logits do not depend on the size of its pass.

    def append(self, tokens: Sequence[int], rows: int) -> Logits:
        """Runs one pass, and returns the logits of its last `rows` positions."""

    def rewind(self, length: int) -> None: ...

    def snapshot(self) -> None: ...

    def release(self) -> None:
        """Forgets every position and frees the KV cache."""
