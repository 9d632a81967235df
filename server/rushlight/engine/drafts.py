"""Guesses the next tokens by finding the latest ones earlier in the text, and decides how many to try."""

from collections.abc import Sequence

import numpy as np

_SEPARATOR = -1
# Matches of this many tokens or more share one acceptance rate.
_LONGEST_MATCH = 8
# The chance that a match of 1, 2, ... tokens goes on, before the turn's own evidence.
_PRIOR_RATES = (0.15, 0.35, 0.5, 0.6, 0.7, 0.75, 0.8, 0.9)
_PRIOR_WEIGHT = 3.0
_MEMORY = 0.97
# What each token after the first adds to a pass of 2, up to 4, up to 8, and more, before any has been timed.
_PRIOR_COSTS = (0.1, 0.15, 0.2, 0.2)


class StepCosts:
    """The cost of a pass over n tokens, in single-token passes, fitted as passes run.

    The first few tokens hide in the wait for memory and later ones do not, so each size has its own slope.
    """

    def __init__(self) -> None:
        self._single_seconds: float | None = None
        self._slopes = list(_PRIOR_COSTS)

    def cost(self, tokens: int) -> float:
        return 1 + self._slopes[_size_class(tokens)] * (tokens - 1)

    def record(self, tokens: int, seconds: float) -> None:
        if tokens == 1:
            # A pass that the system interrupted says little about the model, hence the caps.
            previous = self._single_seconds or seconds
            self._single_seconds = previous + 0.2 * (min(seconds, 2 * previous) - previous)
        elif self._single_seconds:
            measured = (seconds / self._single_seconds - 1) / (tokens - 1)
            size = _size_class(tokens)
            self._slopes[size] += 0.2 * (min(max(measured, 0.02), 0.7) - self._slopes[size])


def _size_class(tokens: int) -> int:
    return min(max((tokens - 1).bit_length(), 1), len(_PRIOR_COSTS)) - 1


class Drafter:
    def __init__(self, prompt: Sequence[int], prediction: Sequence[int], max_tokens: int) -> None:
        known = [*[_SEPARATOR] * _LONGEST_MATCH, *prediction, _SEPARATOR, *prompt]
        self._text = np.full(len(known) + max_tokens + 1, _SEPARATOR, dtype=np.int32)
        self._text[: len(known)] = known
        self._length = len(known)
        self._hits = [rate * _PRIOR_WEIGHT for rate in _PRIOR_RATES]
        self._tries = [_PRIOR_WEIGHT] * _LONGEST_MATCH
        # Where the guess continues from, and how many tokens before it match. A prediction is trusted.
        self._source = _LONGEST_MATCH
        self._matched = _LONGEST_MATCH if prediction else 0

    def record(self, token: int) -> None:
        """Every guess is scored, tried or not, so that rates are learnt at no cost."""
        hit = bool(self._matched and self._text[self._source] == token)
        if self._matched:
            bucket = self._matched - 1
            self._hits[bucket] = self._hits[bucket] * _MEMORY + hit
            self._tries[bucket] = self._tries[bucket] * _MEMORY + 1
        self._text[self._length] = token
        self._length += 1
        if hit and self._matched == _LONGEST_MATCH:
            self._source += 1
        else:
            self._find_match()

    def propose(self, limit: int, pending: int, costs: StepCosts) -> list[int]:
        """The draft that gains most over single steps, in a pass that already holds `pending` tokens."""
        if not self._matched:
            return []
        guess: list[int] = self._text[self._source : self._source + limit].tolist()
        best, best_gain = 0, 0.0
        survival, expected = 1.0, 0.0
        for count, token in enumerate(guess, 1):
            if token == _SEPARATOR:
                break
            bucket = min(self._matched + count - 1, _LONGEST_MATCH) - 1
            survival *= self._hits[bucket] / self._tries[bucket]
            expected += survival
            gain = (1 + expected) / (1 + costs.cost(pending + count) - costs.cost(pending)) - 1
            if gain > best_gain:
                best, best_gain = count, gain
        return guess[:best]

    def _find_match(self) -> None:
        text = self._text[: self._length]
        ends = np.flatnonzero(text[:-1] == text[-1])
        self._matched = 0
        while len(ends):
            self._matched += 1
            longer = ends[text[ends - self._matched] == text[-1 - self._matched]]
            if self._matched == _LONGEST_MATCH or not len(longer):
                # A copy that was edited usually goes on just after where it left off.
                onward = ends[ends >= self._source]
                self._source = int(onward[0] if len(onward) else ends[-1]) + 1
                return
            ends = longer
