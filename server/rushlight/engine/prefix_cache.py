"""Tracks the tokens that the model holds, so that a turn runs only what differs from the last one."""

from collections.abc import Sequence

from rushlight.engine.forward import Forward, Logits


def common_prefix_length(first: Sequence[int], second: Sequence[int]) -> int:
    differences = (at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))


class PrefixCache:
    def __init__(self, model: Forward) -> None:
        self.model = model
        self._tokens: list[int] = []
        self._key: str | None = None
        self._snapshot_length = 0

    def __len__(self) -> int:
        return len(self._tokens)

    def reuse(self, prompt: Sequence[int], key: str | None, *, allowed: bool) -> int:
        """Keeps the longest prefix of `prompt` that can be kept, and returns its length."""
        # The last token always runs again: logits read straight after a rewind are stale.
        length = common_prefix_length(self._tokens, prompt[:-1]) if allowed and key == self._key else 0
        if length < len(self._tokens) and not self.model.can_rewind:
            length = self._snapshot_length if self._snapshot_length <= length else 0
        self._key = key
        self.rewind(length)
        return length

    def append(self, tokens: Sequence[int], rows: int = 1) -> Logits:
        logits = self.model.append(tokens, rows)
        self._tokens += tokens
        return logits

    def rewind(self, length: int) -> None:
        if length < len(self._tokens):
            self.model.rewind(length)
            del self._tokens[length:]
        if length < self._snapshot_length:
            self._snapshot_length = 0

    def snapshot(self) -> None:
        self.model.snapshot()
        self._snapshot_length = len(self._tokens)

    def drop(self) -> None:
        self.model.release()
        self._tokens.clear()
        self._snapshot_length = 0
