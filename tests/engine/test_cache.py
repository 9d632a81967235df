"""The prefix cache changes the time that a turn takes, and nothing else."""

import random

import pytest

from rushlight.engine.messages import Sampling
from tests.support.decoding import GREEDY, run

END_OF_TURN = 258


def edited(history, rng):
    cut = rng.randrange(len(history) + 1)
    typed = [*rng.choices(range(97, 105), k=rng.randrange(1, 40)), *rng.choice([[], [END_OF_TURN]])]
    return rng.choice(
        [
            history + typed,
            history + typed,
            history[:cut] + typed,
            history[:cut] + typed + history[cut:],
            history[:cut] or typed,
            history or typed,
            typed,
        ]
    )[:600]


@pytest.mark.parametrize("seed", range(4))
def test_cached_turns_equal_fresh_ones_through_edits_stops_and_cancels(decoder, seed):
    rng = random.Random(seed)
    cached, fresh = decoder(prefill_chunk_tokens=16), decoder(drafts=False)
    history, hits, cancels = [], 0, 0
    for turn in range(50):
        prompt = edited(history, rng)
        sampling = rng.choice([GREEDY, Sampling(temperature=0.7, seed=turn)])
        request = {"stop_tokens": frozenset(rng.sample(range(256), 8))}
        expected = run(fresh, prompt, 24, sampling, use_cache=False, **request)
        cancel_after = rng.choice([None, None, rng.randrange(1, 8)])
        # A prediction that is partly right leaves rejected drafts in the cache.
        prediction = (*expected.ids[: rng.randrange(12)], 1, 2, 3)
        got = run(cached, prompt, 24, sampling, cancel_after=cancel_after, prediction=prediction, **request)

        assert expected.cached == 0
        assert got.ids == (expected.ids if got.reason else expected.ids[: len(got.ids)])
        hits += got.cached > 0
        cancels += got.reason is None
        history = prompt + got.ids
    assert hits > 20
    assert cancels > 5


def test_a_follow_up_runs_only_its_new_tokens(decoder):
    model = decoder()
    first = run(model, b"Hello there", 8, ignore_eos=True)
    assert run(model, [*b"Hello there", *first.ids, *b"And?"], 1).cached >= len(b"Hello there") + 7


def test_turns_with_different_keys_share_nothing(decoder):
    model = decoder()
    hits = [run(model, b"The same prompt", 1, cache_key=key).cached > 0 for key in ("a", "a", "b", None, "a")]
    assert hits == [False, True, False, False, False]


def test_a_dropped_cache_starts_afresh(decoder):
    model = decoder()
    before = run(model, b"Hello there", 8)
    model.cache.drop()
    after = run(model, b"Hello there", 8)
    assert (after.cached, after.ids) == (0, before.ids)


def test_a_turn_may_fill_the_context_exactly(decoder):
    outcome = run(decoder(), [97, 98, 99] * 330, 34, ignore_eos=True)
    assert (len(outcome.ids), outcome.reason) == (34, "max_tokens")
