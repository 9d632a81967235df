"""One cached sequence: the tokens that it holds, and what they are worth to a new prompt."""

import math
from collections.abc import Sequence

from rushlight.engine.forward import Forward, Logits

_LONGEST_REPLY_HEADER_TOKENS = 32
_HALF_LIFE_TURNS = 2


def common_prefix_length(first: Sequence[int], second: Sequence[int]) -> int:
    differences = (at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))


class Conversation:
    def __init__(self, model: Forward, tokens: Sequence[int] = ()) -> None:
        """`model` holds `tokens` already."""
        self.model = model
        self.tokens = list(tokens)
        self.key: str | None = None
        self._snapshot_length = 0
        self._messages_length = 0
        self._lent_length = 0  # A branch holds this many of its tokens too.
        self._last_turn = 0

    def begin(self, prompt: Sequence[int], key: str | None, turn: int) -> None:
        self.key, self._last_turn, self._lent_length = key, turn, 0
        # Templates rewrite the header that follows the last message, and clients may rewrite the reply.
        header = range(len(prompt) - 1, max(len(prompt) - _LONGEST_REPLY_HEADER_TOKENS, 0), -1)
        ends = (at for at in header if prompt[at] in self.model.end_tokens)
        self._messages_length = next(ends, len(prompt) - 1)

    def is_continued_by(self, common_length: int) -> bool:
        """Whether a prompt with so much in common holds every message of the last turn."""
        return common_length >= min(self._messages_length, len(self.tokens))

    def is_revised_by(self, common_length: int) -> bool:
        """Whether it differs in the last message alone, after earlier ones, or else in little."""
        kept, lost = self.tokens[:common_length], self.tokens[common_length:]
        kept_messages, lost_messages = (sum(map(self.model.end_tokens.__contains__, t)) for t in (kept, lost))
        return (kept_messages >= 2 and lost_messages <= 1) or 2 * len(lost) <= len(kept)

    def reusable_length(self, common_length: int) -> int:
        if common_length == len(self.tokens) or self.model.can_rewind:
            return common_length
        return self._snapshot_length if self._snapshot_length <= common_length else 0

    def worth(self, turn: int) -> float:
        """The tokens that it alone holds, fading with age: it outlasts shorter ones that came later."""
        return (len(self.tokens) - self._lent_length) * math.exp2((self._last_turn - turn) / _HALF_LIFE_TURNS)

    def branch(self, length: int) -> "Conversation":
        self._lent_length = max(self._lent_length, length)
        return Conversation(self.model.branch(length), self.tokens[:length])

    def append(self, tokens: Sequence[int], rows: int) -> Logits:
        logits = self.model.append(tokens, rows)
        self.tokens += tokens
        return logits

    def rewind(self, length: int) -> None:
        if length < len(self.tokens):
            self.model.rewind(length)
            del self.tokens[length:]
        if length < self._snapshot_length:
            self._snapshot_length = 0

    def snapshot(self) -> None:
        self.model.snapshot()
        self._snapshot_length = len(self.tokens)
