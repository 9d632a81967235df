"""Runs requests through a decode loop."""

from dataclasses import dataclass, field

from rushlight.engine.messages import Decoded, Ended, Generate, Sampling, Started

GREEDY = Sampling(temperature=0)


@dataclass
class Outcome:
    tokens: list = field(default_factory=list)
    cached: int = 0
    passes: int = 0
    proposed: int = 0
    reason: str | None = None

    @property
    def ids(self):
        return [token.id for token in self.tokens]

    @property
    def accepted(self):
        return sum(token.drafted for token in self.tokens)


def run(decoder, prompt, max_tokens, sampling=GREEDY, *, cancel_after=None, **options):
    """`cancel_after` is a number of updates, after which the turn is abandoned as the worker would."""
    outcome = Outcome()
    for count, update in enumerate(
        decoder.generate(Generate(tuple(prompt), max_tokens, sampling, **options)), 1
    ):
        if isinstance(update, Started):
            outcome.cached = update.cached_tokens
        elif isinstance(update, Decoded):
            outcome.tokens += update.tokens
            outcome.passes += 1
            outcome.proposed += update.drafted_tokens
        elif isinstance(update, Ended):
            outcome.reason = update.reason
        if count == cancel_after:
            break
    return outcome
