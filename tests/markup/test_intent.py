"""Under `auto`, a trial call's logprobs decide whether a small model calls."""

import math

import pytest

from rushlight.chat.events import TokenLogprob
from rushlight.chat.markup.lark import admits
from rushlight.chat.turn import Message, ToolCall, ToolChoice, Turn
from rushlight.engine.messages import Sampling
from tests.support.markup import QUESTION, TOOLS

OSLO = ("get_weather", {"city": "Oslo"})
CALL = ToolCall("a", "get_weather", '{"city": "Oslo"}')
RESULT = (*QUESTION, Message("assistant", "", tool_calls=(CALL,)), Message("tool", "sleet", tool_call_id="a"))


@pytest.fixture
def smollm2(benches):
    return benches["smollm2"]


def step(**likely):
    """The first of `likely` was written."""
    top = tuple(TokenLogprob(text.encode(), math.log(chance)) for text, chance in likely.items())
    return TokenLogprob(top[0].utf8, top[0].logprob, top)


def trial(opening, *name):
    lead = [step(**{"<": opening}), step(**{'tool_call>[{"name": "': 0.01})]
    return [*lead, *name, step(**{'",': 0.99}), step(**{' "arguments': 0.01})]


SURE = (step(get=0.9, book=0.1), step(_weather=0.9, _news=0.1))
TORN_BETWEEN_TOOLS = (step(get=0.6, book=0.4), step(**{"_weather": 0.35, ".time": 0.35, "_news": 0.3}))
INVENTING = (step(get=0.9, book=0.1), step(_weather=0.1, _news=0.9))


@pytest.mark.parametrize(
    ("messages", "written", "decision"),
    [
        (QUESTION, trial(0.2, *SURE), "only_calls"),
        (QUESTION, trial(0.2, *TORN_BETWEEN_TOOLS), "only_calls"),
        (QUESTION, trial(0.9, *INVENTING), "no_call"),
        (QUESTION, trial(0.001, *SURE), None),
        (QUESTION, [], None),
        (RESULT, trial(0.2, *SURE), "no_call"),
        (RESULT, trial(0.8, *SURE), "only_calls"),
    ],
)
def test_a_call_needs_an_opening_and_a_declared_name(smollm2, messages, written, decision):
    intent = smollm2.markup.plan(Turn("model", messages, tools=TOOLS)).intent
    assert intent.decide(written) is (decision and getattr(intent, decision))


@pytest.mark.parametrize(("schema", "answer"), [(None, "It is 1 < 2."), ({"type": "array"}, "[]")])
def test_a_declined_call_gives_an_answer_that_is_not_one_in_disguise(smollm2, schema, answer):
    no_call = smollm2.plan(tools=TOOLS, schema=schema).intent.no_call
    assert admits(no_call.grammar, answer)
    for text in ("", "<tool>", '{"name": "get_weather"}', smollm2.write(OSLO), f"So {smollm2.write(OSLO)}"):
        assert not admits(no_call.grammar, text)


def test_only_auto_on_smollm2_has_a_trial(bench):
    assert bool(bench.plan(tools=TOOLS).intent) == (bench.name == "smollm2")
    assert not any(bench.plan(tools=TOOLS, tool_choice=ToolChoice(m)).intent for m in ("none", "required"))


def test_further_calls_are_discouraged_only_among_calls_and_never_against_the_request(smollm2):
    auto, required = smollm2.plan(tools=TOOLS), smollm2.plan(tools=TOOLS, tool_choice=ToolChoice("required"))
    brace = ord("}")
    assert auto.sampling(Sampling(), auto.intent.no_call).logit_bias == {}
    assert auto.sampling(Sampling(), auto.intent.only_calls).logit_bias == {brace: -1}
    assert required.sampling(Sampling(), required.constraint).logit_bias == {brace: -1}
    assert required.sampling(Sampling(logit_bias={brace: 2}), required.constraint).logit_bias == {brace: 2}


def test_the_request_to_answer_follows_only_the_newest_results(smollm2):
    assert "get_weather returned: sleet\n\nNow answer" in smollm2.prompt(RESULT, tools=TOOLS)
    assert "Now answer" not in smollm2.prompt((*RESULT, Message("assistant", "Yes."), *QUESTION), tools=TOOLS)
