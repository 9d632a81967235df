"""Drafts change the number of passes, and nothing else."""

import random
from collections import Counter

import numpy as np
import pytest

from rushlight.engine.drafts import Drafter, StepCosts
from rushlight.engine.messages import Constraint, Sampling
from tests.support.decoding import GREEDY, run

PROMPT = b"one two three, one two three, one two"
CASES = {
    "greedy": (GREEDY, {}),
    "sampled": (Sampling(temperature=0.8, top_p=0.9, seed=1), {}),
    "penalties": (Sampling(0, presence_penalty=0.5, frequency_penalty=0.3, repetition_penalty=1.2), {}),
    "logprobs": (GREEDY, {"top_logprobs": 3}),
    "grammar": (GREEDY, {"constraint": Constraint('start: ("item: " /[a-z]{1,5}/ ", ")+')}),
    "grammar and logprobs": (GREEDY, {"constraint": Constraint('start: ("ab" /[0-9]/)+'), "top_logprobs": 1}),
}


@pytest.mark.parametrize(("sampling", "options"), CASES.values(), ids=CASES)
def test_output_with_drafts_equals_output_without(decoder, sampling, options):
    plain = run(
        decoder(drafts=False, batch_forced_tokens=False), PROMPT, 80, sampling, ignore_eos=True, **options
    )
    prediction = tuple(token if at % 23 else 7 for at, token in enumerate(plain.ids, 1))
    drafted = run(decoder(), PROMPT, 80, sampling, ignore_eos=True, prediction=prediction, **options)

    assert (drafted.ids, drafted.reason) == (plain.ids, plain.reason)
    assert drafted.accepted > 0
    assert drafted.passes < plain.passes
    if "top_logprobs" in options:
        assert [t.logprob for t in drafted.tokens] == pytest.approx(
            [t.logprob for t in plain.tokens], abs=1e-3
        )


def test_a_stop_token_or_the_cap_inside_a_draft_ends_the_reply_there(decoder):
    model = decoder()
    whole = run(model, PROMPT, 30, ignore_eos=True).ids
    for cap in range(1, 20):
        assert run(model, PROMPT, cap, ignore_eos=True, prediction=tuple(whole)).ids == whole[:cap]
        stop = frozenset([whole[cap]])
        stopped = run(model, PROMPT, 30, ignore_eos=True, prediction=tuple(whole), stop_tokens=stop)
        assert stopped.ids == whole[: whole.index(whole[cap])]


def test_nothing_is_drafted_beyond_a_stop_token(decoder):
    sampling = Sampling(temperature=2, seed=1)
    whole = run(decoder(), PROMPT, 30, sampling, ignore_eos=True).ids
    stop = next(token for token in whole[4:] if token not in whole[:4])
    options = {"ignore_eos": True, "prediction": tuple(whole), "stop_tokens": frozenset([stop])}
    stopped = run(decoder(), PROMPT, 30, sampling, **options)
    assert stopped.proposed == stopped.accepted > 0


def test_sampling_with_drafts_follows_the_models_own_distribution(decoder):
    """A chi-squared test of three-token replies against probabilities read straight from the model."""
    model, letters, draws = decoder(), (97, 98), 1500
    forward = decoder().cache.model

    def chance(reply):
        forward.rewind(0)
        logits = forward.append([*PROMPT, *reply[:-1]], len(reply))[:, letters] / 2
        rows = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
        return np.prod([row[letters.index(token)] for row, token in zip(rows, reply, strict=True)])

    expected = {(a, b, c): draws * chance((a, b, c)) for a in letters for b in letters for c in letters}
    likeliest = max(expected, key=expected.get)
    outcomes = [
        run(
            model,
            PROMPT,
            3,
            Sampling(2, logit_bias=dict.fromkeys(letters, 100), seed=seed),
            prediction=likeliest,
            repeatable=True,
        )
        for seed in range(draws)
    ]
    seen = Counter(tuple(outcome.ids) for outcome in outcomes)

    assert sum(outcome.accepted for outcome in outcomes) > 100
    assert sum(outcome.proposed - outcome.accepted for outcome in outcomes) > 100
    chi_squared = sum((seen[reply] - count) ** 2 / count for reply, count in expected.items())
    assert chi_squared < 24.3  # 7 degrees of freedom, p = 0.001


def proposals(prompt, output, costs=None):
    drafter, counts = Drafter(prompt, (), len(output)), []
    for token in output:
        drafter.record(token)
        counts.append(len(drafter.propose(15, 1, costs or StepCosts())))
    return counts


def test_drafts_grow_in_a_copy_and_stop_where_nothing_repeats():
    rng = random.Random(0)
    text, unrelated = rng.choices(range(300), k=400), rng.choices(range(300), k=400)
    assert min(proposals(text, text)[50:300]) >= 8
    assert sum(proposals(text, unrelated)) < 12


def test_drafts_shrink_where_longer_passes_cost_more():
    rng = random.Random(0)
    text = rng.choices(range(5000), k=400)
    lightly_edited = [token if at % 9 else 1 for at, token in enumerate(text)]
    totals = []
    for seconds_per_extra_token in (0.05, 0.6):
        costs = StepCosts()
        for tokens in [1, 2, 4, 8, 16] * 30:
            costs.record(tokens, 1 + seconds_per_extra_token * (tokens - 1))
        totals.append(sum(proposals(text, lightly_edited, costs)))
    assert totals[0] > 2 * totals[1]


def test_cheap_short_passes_do_not_make_long_ones_look_cheap():
    costs, seconds = StepCosts(), {1: 1, 2: 1.05, 4: 1.6, 16: 6.4}
    for tokens in [*seconds] * 40:
        costs.record(tokens, seconds[tokens])
    assert {tokens: costs.cost(tokens) for tokens in seconds} == pytest.approx(seconds, rel=0.01)
