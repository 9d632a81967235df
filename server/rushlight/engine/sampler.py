"""Chooses a token from a row of logits, with OpenAI's formulas and without sorting the vocabulary."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rushlight.engine.forward import Logits
from rushlight.engine.messages import Sampling, Token

TokenIds = NDArray[np.intp]

_GREEDY_BELOW_TEMPERATURE = 1e-5
# Relative to the likeliest token. Nearly every nucleus lies above the first floor, among a few dozen tokens.
_CANDIDATE_FLOORS = (1e-3, 1e-5, 1e-7, 0.0)


class Sampler:
    def __init__(self, sampling: Sampling, prompt: Sequence[int], vocab_size: int) -> None:
        self._sampling = sampling
        self._random = np.random.default_rng(sampling.seed % 2**64)
        self._shifted = bool(sampling.logit_bias or sampling.presence_penalty or sampling.frequency_penalty)
        self._shift = np.zeros(vocab_size, dtype=np.float32)
        self._shift[list(sampling.logit_bias)] = list(sampling.logit_bias.values())
        self._generated: set[int] = set()
        self._seen = np.zeros(vocab_size, dtype=bool)
        self._seen[list(prompt)] = True

    def adjust(self, row: Logits) -> Logits:
        """Returns a copy of `row` with the penalties and the bias applied."""
        logits = row.copy()
        if (penalty := self._sampling.repetition_penalty) != 1:
            seen = np.flatnonzero(self._seen)
            logits[seen] *= np.where(logits[seen] > 0, 1 / penalty, penalty)
        if self._shifted:
            logits += self._shift
        return logits

    def draw(self, logits: Logits) -> int:
        """Takes one random number a token, so that a seed gives the same text however passes are cut."""
        if self._sampling.temperature < _GREEDY_BELOW_TEMPERATURE:
            return int(logits.argmax())
        weights = np.exp((logits - logits.max()) / np.float32(self._sampling.temperature))
        candidates = _candidates(weights, self._sampling)
        cumulative = weights[candidates].cumsum(dtype=np.float64)
        return int(candidates[cumulative.searchsorted(self._random.random() * cumulative[-1])])

    def record(self, token: int) -> None:
        self._seen[token] = True
        self._shift[token] -= self._sampling.frequency_penalty
        if token not in self._generated:
            self._generated.add(token)
            self._shift[token] -= self._sampling.presence_penalty


def score(token: int, row: Logits, top: int) -> Token:
    """The model's own log probabilities, before any penalty, bias, grammar or temperature."""
    logprobs = row - row.max()
    logprobs -= np.log(np.exp(logprobs).sum())
    likeliest = _largest(logprobs, top) if top else ()
    return Token(token, float(logprobs[token]), tuple((int(at), float(logprobs[at])) for at in likeliest))


def _candidates(weights: Logits, sampling: Sampling) -> TokenIds:
    """Applies top_k, then top_p, then min_p. The largest of `weights` is 1."""
    if sampling.top_k:
        ranked = _largest(weights, sampling.top_k)
        mass = float(weights[ranked].sum()) * sampling.top_p
    elif sampling.top_p < 1:
        mass = float(weights.sum()) * sampling.top_p
        ranked = _ranked_holding(weights, mass)
    else:
        return np.flatnonzero(weights >= sampling.min_p if sampling.min_p else weights > 0)
    nucleus = ranked[: weights[ranked].cumsum(dtype=np.float64).searchsorted(mass) + 1]
    return nucleus[weights[nucleus] >= sampling.min_p]


def _largest(values: Logits, count: int) -> TokenIds:
    count = min(count, len(values))
    return _ranked(values, np.argpartition(values, -count)[-count:])


def _ranked_holding(weights: Logits, mass: float) -> TokenIds:
    for floor in _CANDIDATE_FLOORS:
        above = np.flatnonzero(weights > floor)
        if weights[above].sum() >= mass:
            break
    return _ranked(weights, above)


def _ranked(values: Logits, tokens: TokenIds) -> TokenIds:
    return tokens[np.argsort(-values[tokens], kind="stable")]
