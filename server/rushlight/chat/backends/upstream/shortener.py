"""Truncates a conversation for an upstream, which tells its context only by refusing. No I/O."""

from rushlight.chat.history import Kept, history_size, shortenings, truncates
from rushlight.chat.prompt import with_system_prompt
from rushlight.chat.turn import Turn
from rushlight.errors import RushlightError
from rushlight.settings import ChatSettings
from rushlight_rag.ground.grounder import estimate_tokens

_FEWEST_TOKENS = 32


class Shortener:
    """Budgets halve from a figure that does not move with the conversation, so one cut serves many turns."""

    def __init__(self, turn: Turn, settings: ChatSettings) -> None:
        self._messages = with_system_prompt(turn.messages, settings)
        self._most_turns = settings.max_history_turns
        self._is_allowed = turn.prompt is None and truncates(turn, settings)
        self._budget = 2 ** history_size(self._messages, estimate_tokens).bit_length()
        self.kept = Kept(self._messages)
        if self._is_allowed:
            self._budget = min(self._budget, settings.max_history_tokens or self._budget)
            self.kept = next(shortenings(self._messages, estimate_tokens, self._budget, self._most_turns))

    def shorten(self, refusal: RushlightError) -> bool:
        """Whether there is now less to send."""
        if not self._is_allowed or refusal.code != "context_length_exceeded":
            return False
        if isinstance(context := refusal.details.get("context_tokens"), int):
            self._budget = min(self._budget, context)
        refused_tokens = _size(self.kept)
        while self._budget >= _FEWEST_TOKENS:
            for kept in shortenings(self._messages, estimate_tokens, self._budget, self._most_turns):
                if _size(kept) <= self._budget:
                    break
            if _size(kept) < refused_tokens:
                self.kept = kept
                return True
            self._budget //= 2
        return False


def _size(kept: Kept) -> int:
    return history_size(kept.messages, estimate_tokens)
