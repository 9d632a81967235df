"""The sampler against a plain one that sorts the whole vocabulary."""

import numpy as np
import pytest

from rushlight.engine.messages import Sampling
from rushlight.engine.sampler import Sampler, score
from tests.support.decoding import run

DRAWS = 2000


def reference_probabilities(logits, sampling):
    weights = np.exp((logits.astype(np.float64) - logits.max()) / sampling.temperature)
    ranked = np.argsort(-weights)[: sampling.top_k or None]
    mass_before = (weights[ranked].cumsum() - weights[ranked]) / weights[ranked].sum()
    kept = ranked[(mass_before < sampling.top_p) | (mass_before == 0)]
    kept = kept[weights[kept] >= sampling.min_p]
    probabilities = np.zeros(len(logits))
    probabilities[kept] = weights[kept] / weights[kept].sum()
    return probabilities


@pytest.mark.parametrize("spread", [1, 6])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"temperature": 0.3},
        {"temperature": 2, "top_p": 0.999},
        {"top_k": 5},
        {"top_k": 10_000},
        {"top_p": 0.6},
        {"top_p": 0},
        {"min_p": 0.2},
        {"temperature": 1.5, "top_k": 20, "top_p": 0.8, "min_p": 0.3},
    ],
    ids=str,
)
def test_draws_follow_the_distribution(options, spread):
    logits = np.random.default_rng(0).normal(0, spread, 60).astype(np.float32)
    sampling = Sampling(**options)
    sampler = Sampler(sampling, [], len(logits))
    counts = np.bincount([sampler.draw(logits) for _ in range(DRAWS)], minlength=len(logits))

    expected = DRAWS * reference_probabilities(logits, sampling)
    assert not counts[expected == 0].any()
    assert (abs(counts - expected) <= 4.5 * np.sqrt(expected) + 1).all()


def test_penalties_and_bias_use_openais_formulas():
    sampling = Sampling(presence_penalty=0.5, frequency_penalty=0.25, logit_bias={3: -2.0})
    sampler = Sampler(sampling, [0], 4)
    for token in (1, 1, 1, 2):
        sampler.record(token)
    assert sampler.adjust(np.zeros(4, np.float32)).tolist() == [0, -1.25, -0.75, -2]


def test_the_repetition_penalty_covers_the_prompt_and_lowers_either_sign():
    sampler = Sampler(Sampling(repetition_penalty=2), [0], 3)
    sampler.record(1)
    assert sampler.adjust(np.array([4, -4, 4], np.float32)).tolist() == [2, -8, 4]


@pytest.mark.parametrize("options", [{}, {"top_k": 3}, {"top_p": 0.9}, {"temperature": 0}], ids=str)
def test_a_masked_token_is_never_drawn(options):
    logits = np.array([-np.inf, -80, -np.inf, -np.inf], np.float32)
    sampler = Sampler(Sampling(**options), [], 4)
    assert {sampler.draw(logits) for _ in range(50)} == {1}


def test_logprobs_are_normalised_and_ranked():
    token = score(0, np.log(np.array([1, 5, 4], np.float32)) + 30, 2)
    assert np.exp(token.logprob) == pytest.approx(0.1, abs=1e-5)
    assert [(at, round(np.exp(logprob), 4)) for at, logprob in token.top] == [(1, 0.5), (2, 0.4)]


def test_favoured_tokens_win_unless_the_request_biases_them_itself(decoder):
    options = {"favoured_tokens": frozenset(b"ab"), "favour": 50, "ignore_eos": True}
    assert set(run(decoder(), b"one two", 20, **options).ids) <= set(b"ab")
    assert run(decoder(), b"one two", 20, Sampling(0, logit_bias={97: -100}), **options).ids == [98] * 20
