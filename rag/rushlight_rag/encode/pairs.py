"""A query and a passage as one input, for the models that read the two together."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from rushlight_rag.encode.session import Session
from rushlight_rag.errors import InputTooLongError


class Pairs:
    def __init__(self, session: Session, window: int) -> None:
        """`window` is the most tokens in one pass."""
        self._session = session
        # A sample pair shows what the tokenizer puts around two texts, and the type that it gives each.
        sample, pair = session.tokens("a"), session.tokenizer.encode(("a", "a"))
        self._frame: list[tuple[int | None, int]] = [
            (None if token in sample else token, kind)
            for token, kind in zip(pair.ids, pair.type_ids, strict=True)
            if token not in sample[:-1]
        ]
        self._room = window - sum(token is not None for token, _ in self._frame)
        self.closing_tokens = [token for token, _ in reversed(self._frame)].index(None)

    def windows(
        self, asked: Sequence[int], told: Sequence[int]
    ) -> Iterator[tuple[range, NDArray[np.float32]]]:
        """The model's output for each stretch of the passage. They overlap by a quarter."""
        if len(asked) > self._room // 2:
            raise InputTooLongError("The query", len(asked), self._room // 2, "tokens")
        size = self._room - len(asked)
        starts = range(0, max(len(told) - size // 4, 1), size - size // 4) if len(told) > size else [0]
        for start in starts:
            part = told[start : start + size]
            yield range(start, start + len(part)), self._run(asked, part)

    def _run(self, *texts: Sequence[int]) -> NDArray[np.float32]:
        parts = iter(texts)
        pairs = [
            (token, kind)
            for framing, kind in self._frame
            for token in (next(parts) if framing is None else [framing])
        ]
        return self._session.run(*zip(*pairs, strict=True))
