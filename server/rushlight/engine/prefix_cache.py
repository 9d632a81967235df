"""The conversations that the model holds, so that a turn runs only what none of them has run."""

from collections.abc import Sequence

from rushlight.engine.conversation import Conversation, common_prefix_length
from rushlight.engine.forward import Forward, Logits
from rushlight.engine.messages import CacheUse


class PrefixCache:
    """One conversation is current, and may always fill the context: the others give way to it."""

    def __init__(self, model: Forward, conversations: int = 1, room_tokens: int = 0) -> None:
        """`room_tokens` is for all conversations together."""
        self.model = model
        self._most_blocks = max(room_tokens // model.block_tokens, 1)
        self._most_conversations = min(conversations, self._most_blocks)
        self._current = Conversation(model)
        self._others: list[Conversation] = []
        self._keeps_others = True
        self._cleared_tokens = 0  # The current one can grow to this length with no other dropped.
        self._turn = 0

    def __len__(self) -> int:
        return len(self._current.tokens)

    def reuse(self, prompt: Sequence[int], key: str | None, *, allowed: bool) -> int:
        """Makes current the longest prefix of `prompt` that can be had, and returns its length."""
        self._turn += 1
        held = [self._current, *self._others]
        # The last token always runs again: logits read straight after a rewind are stale.
        common = {one: common_prefix_length(one.tokens, prompt[:-1]) if one.key == key else 0 for one in held}
        usable = {one: one.reusable_length(common[one]) if allowed else 0 for one in held}
        best = max(held, key=lambda one: (usable[one], one.is_continued_by(common[one])))
        if best.is_continued_by(common[best]):
            chosen = best
        elif self.model.can_share:
            chosen = best.branch(usable[best])
        elif best.is_revised_by(usable[best]):
            chosen = best  # To keep both, what they have in common would have to run again.
        elif len(held) < self._capacity():
            chosen = best.branch(0)
        else:
            chosen = min(held, key=lambda one: one.worth(self._turn))
        chosen.rewind(usable.get(chosen, len(chosen.tokens)))
        chosen.begin(prompt, key, self._turn)
        self._current, self._others = chosen, [one for one in held if one is not chosen]
        self._cleared_tokens = 0
        while len(self._others) >= self._capacity():
            self._drop_least_worth()
        return len(self)

    def append(self, tokens: Sequence[int], rows: int = 1) -> Logits:
        if (length := len(self) + len(tokens)) > self._cleared_tokens:
            blocks = -(-length // self.model.block_tokens)
            while self._others and blocks + self._blocks_of_others() > self._most_blocks:
                self._drop_least_worth()
            self._cleared_tokens = blocks * self.model.block_tokens
        return self._current.append(tokens, rows)

    def rewind(self, length: int) -> None:
        self._current.rewind(length)

    def snapshot(self) -> None:
        self._current.snapshot()

    def keep_others(self, *, allowed: bool) -> None:
        """Safe in the middle of a turn."""
        self._keeps_others = allowed
        while self._others and not allowed:
            self._drop_least_worth()

    def drop(self) -> None:
        for one in (self._current, *self._others):
            one.model.release()
        self._current, self._others = Conversation(self.model), []

    def use(self) -> CacheUse:
        held, size = [self._current, *self._others], self.model.block_tokens
        blocks = {id(block) for one in held for block in one.model.blocks}
        return CacheUse(
            conversations=sum(bool(one.tokens) for one in held),
            room_tokens=len(blocks) * size,
            others_room_tokens=self._blocks_of_others() * size,
        )

    def _capacity(self) -> int:
        return self._most_conversations if self._keeps_others else 1

    def _blocks_of_others(self) -> int:
        """A shared block that is not full counts, since the current conversation is about to copy it."""
        full = self._current.model.blocks[: len(self) // self.model.block_tokens]
        return len({id(block) for one in self._others for block in one.model.blocks} - set(map(id, full)))

    def _drop_least_worth(self) -> None:
        least = min(self._others, key=lambda one: one.worth(self._turn))
        self._others.remove(least)
        least.model.release()
