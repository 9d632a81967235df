"""Decides `auto` for a model too small to decide it well, from how sure it is of a call that it must make.

Such a model opens a call for almost any request, but when no tool fits it would name one that does not exist.
A grammar hides that by steering it to a declared name, so the doubt is read from the logprobs instead.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from rushlight.chat.events import TokenLogprob
from rushlight.engine.messages import Constraint

ALTERNATIVES = 20  # for each token of the trial call
_LEAST_OPENING = 0.02
_LEAST_OPENING_AFTER_RESULTS = 0.5  # A weaker urge is habit, and would loop for ever.
_LEAST_NAMING = 0.25


@dataclass(frozen=True)
class Intent:
    lead: str  # a call's markup, up to the quote that opens its name
    names: Sequence[str]
    has_results: bool  # The conversation ends with what earlier calls returned.
    trial_tokens: int  # enough to get past any name
    only_calls: Constraint
    no_call: Constraint

    def decide(self, trial: Sequence[TokenLogprob]) -> Constraint | None:
        """None leaves the reply to the model, which had no call in mind."""
        opening = _probability(trial[0]) if trial else 0
        if opening < _LEAST_OPENING:
            return None
        if self.has_results and opening < _LEAST_OPENING_AFTER_RESULTS:
            return self.no_call
        return self.only_calls if self._naming(trial) >= _LEAST_NAMING else self.no_call

    def _naming(self, trial: Sequence[TokenLogprob]) -> float:
        """The probability that the model, left alone, would have written a declared name."""
        lead = self.lead.encode()
        heads = [lead + f'{name}"'.encode() for name in self.names]
        written, probability = b"", 1.0
        for step in trial:
            if written.startswith(tuple(heads)):
                break
            if len(written + step.utf8) > len(lead):
                fitting = (other for other in step.top if _agrees(written + other.utf8, heads))
                probability *= sum(map(_probability, fitting))
            written += step.utf8
        return probability


def _probability(token: TokenLogprob) -> float:
    return math.exp(token.logprob or 0)


def _agrees(text: bytes, heads: Sequence[bytes]) -> bool:
    return any(head.startswith(text) or text.startswith(head) for head in heads)
