"""A hybrid model can return only to its snapshot, and doing so changes nothing but the time."""

import random

import pytest

from rushlight.engine.decode import Decoder
from rushlight.engine.genai import GenaiForward
from rushlight.engine.messages import Load
from tests.support.decoding import run
from tests.support.tools import ASK, function, with_results

HYBRID = "qwen3.5"  # fp32, since quantised kernels round differently for passes of different sizes
TOOLS = [function("set_light", on={"type": "boolean"})]


def test_turns_equal_fresh_ones_through_edits_and_cancels(bundles):
    load = Load(bundles[HYBRID].folder, bundles[HYBRID].graph, 1024, 1, hybrid=True, prefill_chunk_tokens=16)
    cached, fresh = (Decoder(GenaiForward(load), load) for _ in range(2))
    rng, history, snapshots, restored = random.Random(0), [], set(), 0
    for _ in range(80):
        kept = rng.choice([len(history), max(snapshots, default=0), rng.randrange(len(history) + 1)]) % 400
        prompt = history[:kept] + rng.choices([0, 97, 98, 99, 258], k=rng.randrange(2, 40))
        snapshot_at = len(prompt) - rng.randrange(1, 3)
        options = {"top_logprobs": 0, "ignore_eos": True}
        expected = run(fresh, prompt, 8, use_cache=False, **options)
        cancel_after = rng.choice([None, None, None, rng.randrange(1, 6)])
        got = run(cached, prompt, 8, snapshot_at=snapshot_at, cancel_after=cancel_after, **options)

        assert len(got.ids) == 8 or cancel_after
        for ours, theirs in zip(got.tokens, expected.tokens, strict=False):
            assert (ours.id, ours.logprob) == (theirs.id, pytest.approx(theirs.logprob, abs=2e-3))
        restored += got.cached in snapshots
        history, snapshots = prompt + got.ids, {snapshot_at} - {0}
    assert restored > 15


def converse(server, reasoning_effort, cache_prompt):
    """A question, a tool loop and a follow-up. Returns each turn's usage, and how likely its words were."""
    turns = []

    def ask(messages, **options):
        reply = server.openai.chat.completions.create(
            model=HYBRID,
            messages=messages,
            tools=TOOLS,
            parallel_tool_calls=False,
            temperature=0,
            logprobs=True,
            reasoning_effort=reasoning_effort,
            logit_bias={"260": 100} if reasoning_effort == "low" else {},  # </think>
            extra_body={"cache_prompt": cache_prompt},
            **options,
        )
        turns.append((reply.usage, [entry.logprob for entry in reply.choices[0].logprobs.content]))
        return reply.choices[0].message

    messages = [*ASK, ask(ASK, max_tokens=12), {"role": "user", "content": "Lights on."}]
    messages = with_results(messages, ask(messages, tool_choice="required"), "done")
    messages += [ask(messages, max_tokens=12), {"role": "user", "content": "Thanks."}]
    ask(messages, max_tokens=12)
    ask(messages, max_tokens=12)
    return zip(*turns, strict=True)


@pytest.mark.parametrize("reasoning_effort", ["none", "low"])
def test_follow_ups_reuse_the_snapshot_though_the_template_rewrites_the_past(server, reasoning_effort):
    fresh_usage, fresh_logprobs = converse(server, reasoning_effort, cache_prompt=False)
    usage, logprobs = converse(server, reasoning_effort, cache_prompt=True)
    assert logprobs[-1]
    assert list(logprobs) == [pytest.approx(turn, abs=2e-3) for turn in fresh_logprobs]
    assert not any(turn.prompt_tokens_details.cached_tokens for turn in fresh_usage)
    think_block_tokens = 6
    for turn, last_user_turn in ((1, 0), (2, 1), (3, 1), (4, 3)):
        shared = usage[last_user_turn].prompt_tokens - think_block_tokens
        assert usage[turn].prompt_tokens_details.cached_tokens >= shared


def test_the_budget_counts_the_state(server):
    assert server.http.post("/v1/models/load", json={"model": HYBRID}).is_success
    budget = server.http.get("/v1/diagnostics").json()["budget"]
    # One layer's convolution and recurrent state, in fp32.
    assert budget["recurrent_state_bytes"] == 4 * (128 * 3 + 4 * 16 * 16)
    terms = ("weights", "kv", "recurrent_state", "workspace", "reserve")
    assert budget["required_bytes"] >= sum(budget[f"{term}_bytes"] for term in terms)
