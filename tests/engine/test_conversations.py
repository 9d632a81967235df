"""Several conversations stay cached, on both kinds of operator, and none sees another's positions."""

import random
from dataclasses import replace

import pytest

from rushlight.engine.decode import Decoder
from rushlight.engine.genai import open_forward
from rushlight.engine.messages import Load
from rushlight.settings import MIB
from rushlight_provisioning import Provisioner
from tests.support.decoding import run
from tests.support.needs import needs_kernels
from tests.support.provisioning import wait_until

END = 258  # of a turn
CONTEXT = 1024


@pytest.fixture(params=["fused", "stock"])
def pool(request, exact_model, tiny_home):
    """`pool(**load)` is a decode loop with room for twelve whole contexts. Both models round exactly."""
    load = Load(exact_model.folder, exact_model.graph, CONTEXT, threads=1)
    if request.param == "fused":
        needs_kernels()
        provisioner = Provisioner(tiny_home)
        tiny = provisioner.get("tiny")
        load = Load(tiny.folder, tiny.graph, CONTEXT, threads=1, fused=provisioner.fuse(tiny))

    def make(**options):
        changed = replace(load, **{"cached_conversations": 12, "spare_cache_tokens": 11 * CONTEXT} | options)
        return Decoder(open_forward(changed), changed)

    return make


def message(seed, length):
    return [*random.Random(seed).choices(range(97, 123), k=length - 1), END]


def answered(decoder, prompt, **options):
    """The share of the prompt that was cached, and the conversation with its reply."""
    outcome = run(decoder, prompt, 4, ignore_eos=True, **options)
    return outcome.cached / len(prompt), [*prompt, *outcome.ids, END]


@pytest.mark.parametrize("contexts", [1, 2, 12])
def test_interleaved_turns_equal_fresh_ones_and_stay_within_their_room(pool, contexts):
    rng = random.Random(contexts)
    cached, fresh = pool(spare_cache_tokens=(contexts - 1) * CONTEXT), pool(cached_conversations=1)
    histories, hits = [message("system", 300)], 0
    for turn in range(40):
        past = rng.choice(histories[-6:])
        kept = rng.choice([len(past), len(past), 256, 257, rng.randrange(len(past))])
        prompt = past[: min(kept, 700)] + message(turn, rng.choice([2, 30, 250]))
        options = {"ignore_eos": True, "top_logprobs": 0}
        expected = run(fresh, prompt, 6, use_cache=False, **options)
        got = run(cached, prompt, 6, cancel_after=rng.choice([None, None, None, 2]), **options)
        for ours, theirs in zip(got.tokens, expected.tokens, strict=bool(got.reason)):
            assert (ours.id, ours.logprob) == (theirs.id, pytest.approx(theirs.logprob, abs=1e-3))
        assert cached.cache.use().room_tokens <= contexts * CONTEXT
        hits += got.cached > 100
        histories.append(prompt + got.ids)
    assert hits > 12


@pytest.mark.parametrize(
    ("conversations", "system_tokens", "title_tokens"), [(12, 20, 400), (12, 240, 30), (5, 20, 30)]
)
def test_alternating_conversations_outlast_their_title_requests(
    pool, conversations, system_tokens, title_tokens
):
    decoder = pool(cached_conversations=conversations)
    for stale in range(12):
        answered(decoder, message(f"stale {stale}", 500))
    chats = [message("system", system_tokens) + message(chat, 400 - system_tokens) for chat in range(4)]
    for turn in range(3):
        for chat, history in enumerate(chats):
            share, chats[chat] = answered(decoder, history + message(f"{chat} {turn}", 20) * bool(turn))
            assert share > 0.9 or turn == 0
            answered(decoder, message(f"title {chat} {turn}", title_tokens))


def test_a_new_conversation_shares_a_long_opening(pool):
    decoder, system = pool(), message("system", 600)
    answered(decoder, system + message(0, 20))
    for chat in range(1, 4):
        assert answered(decoder, system + message(chat, 20))[0] > 0.95
    if decoder.cache.model.can_share:
        assert (decoder.cache.use().conversations, decoder.cache.use().room_tokens) == (4, 512 + 4 * 256)


def test_an_edited_last_message_keeps_what_came_before(pool):
    decoder, past = pool(), message("question", 50) + message("answer", 50)
    answered(decoder, past + message("first", 300))
    assert run(decoder, past + message("second", 300), 1).cached >= len(past)


def test_each_key_keeps_its_own_and_shares_nothing(pool):
    decoder, keys = pool(), ("a", "b", None)
    assert [answered(decoder, message(0, 300), cache_key=key)[0] for key in keys] == [0, 0, 0]
    assert all(answered(decoder, message(0, 300), cache_key=key)[0] > 0.99 for key in keys)


def test_a_turn_that_declines_the_cache_replaces_its_own_copy(pool):
    decoder = pool()
    assert [answered(decoder, message(0, 300), use_cache=False)[0] for _ in range(3)] == [0, 0, 0]
    assert decoder.cache.use().conversations == 1


def chat(server, text):
    reply = server.chat(messages=[{"role": "user", "content": text * 200}], max_tokens=2).raise_for_status()
    return reply.json()["usage"]["prompt_tokens_details"]["cached_tokens"]


def runtime(server):
    return server.http.get("/v1/diagnostics").json()["runtime"]


@pytest.mark.parametrize("kernels", ["fused", "stock"])
def test_pressure_drops_the_other_conversations_and_lets_the_turn_go_on(serve, kernels):
    server = serve(engine={"kernels": kernels})
    assert [chat(server, text) > 200 for text in "abab"] == [False, False, True, True]
    server.http.post("/v1/device", json={"thermal": "serious"})  # so that the turn lasts
    endless = {"model": "tiny", "prompt": "c", "ignore_eos": True, "stream": True}
    with server.http.stream("POST", "/v1/completions", json=endless):
        before = runtime(server)
        assert before["cached_conversations"] >= 2
        server.http.post("/v1/device", json={"memory_pressure": "warning"})
        wait_until(lambda: runtime(server)["cached_conversations"] == 1)
        assert runtime(server)["cache_bytes"] < before["cache_bytes"]
        assert runtime(server)["busy"]


def test_other_conversations_do_not_count_towards_the_measured_peak(serve):
    server = serve(engine={"kernels": "stock"})

    def peaks():
        report = server.http.get("/v1/diagnostics").json()
        worker = report["runtime"]["memory_by_process"]["worker"]
        return report["budget"]["measured_peak_bytes"], worker["peak_bytes"], report["budget"]["kv_bytes"]

    chat(server, "a")
    recorded, real, context_bytes = peaks()
    for text in "bcdefghijkl":
        chat(server, text)
    assert 11 * context_bytes > 8 * MIB
    assert peaks()[1] - real > 9 * context_bytes
    assert peaks()[0] - recorded < 5 * context_bytes
