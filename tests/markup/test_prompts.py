"""Tools, calls, results and reasoning reach each template in the form that it takes."""

from collections import Counter

import pytest

from rushlight.chat.turn import Message, Tool, ToolCall, ToolChoice, Turn
from rushlight.errors import RushlightError
from tests.support.markup import QUESTION, TOOLS, parse

CALLS = (ToolCall("a", "get_weather", '{"city":"Tromsø","days":2}'), ToolCall("b", "get.time", ""))
LOOP = (
    *QUESTION,
    Message("assistant", "Let me see.", tool_calls=CALLS),
    Message("tool", "sleet", tool_call_id="a"),
    Message("tool", "noon", tool_call_id="b"),
)


def test_the_dialect_is_chosen_from_the_template(bench):
    assert bench.markup.dialect.name == bench.name


def test_calls_and_results_are_written_as_the_model_would(bench):
    prompt = bench.prompt(LOOP, tools=TOOLS)
    calls = [("get_weather", {"city": "Tromsø", "days": 2}), ("get.time", {})]
    if bench.name == "llama3":
        parts = ["Let me see.", bench.write(calls[0]), "sleet", bench.write(calls[1]), "noon"]
    else:
        parts = ["Let me see.", bench.write(*calls), "sleet", "noon"]
    places = [prompt.index(part) for part in parts]
    assert places == sorted(places)


def test_only_tools_that_may_be_called_are_shown(bench):
    assert "The weather in a city." in bench.prompt(tools=TOOLS)
    assert "get_weather" not in bench.prompt(tools=TOOLS, tool_choice=ToolChoice(allowed=("get.time",)))
    assert bench.prompt(tools=TOOLS, tool_choice=ToolChoice("none")) == bench.prompt()
    assert "ipython" not in bench.prompt()


def test_no_system_message_is_lost(bench):
    messages = (Message("system", "First."), Message("system", "Second."), *QUESTION)
    messages += (Message("assistant", "No."), Message("system", "Third."), *QUESTION)
    prompt = bench.prompt(messages, tools=TOOLS, schema={"enum": ["wet", "dry"]})
    assert prompt.index("First.") < prompt.index("Second.") < prompt.index("Third.")
    assert '["wet", "dry"]' in prompt


def test_typed_control_tokens_stay_text_wherever_they_are(bench):
    def control_tokens(typed):
        call = ToolCall("a", typed, f'{{"{typed}": ["{typed}"]}}')
        messages = (
            Message("system", typed),
            Message("user", typed, name=typed),
            Message("assistant", typed, reasoning=typed, tool_calls=(call,)),
            Message("tool", typed, tool_call_id="a"),
        )
        plan = bench.plan(
            tools=(Tool(typed, typed, {"properties": {typed: {"enum": [typed], "description": typed}}}),),
            schema={"const": typed},
            template_arguments={"date_string": typed},
        )
        return Counter(token for token in bench.vocabulary.encode(plan.render(messages)) if token > 255)

    assert control_tokens("".join(bench.added_tokens)) == control_tokens("plain")


@pytest.mark.parametrize("arguments", ["{'city': 'Os", "[1]", "[" * 5000], ids=len)
def test_arguments_that_are_no_object_are_shown_as_text(bench, arguments):
    messages = (*QUESTION, Message("assistant", "", tool_calls=(ToolCall("a", "get_weather", arguments),)))
    assert bench.write(("get_weather", {"unparsed_arguments": arguments})) in bench.prompt(messages)


@pytest.mark.parametrize("tools", [(), TOOLS])
def test_a_conversation_needs_no_question(bench, tools):
    rules = Message("system", "Write a riddle.")
    assert rules.content in bench.prompt((rules,), tools=tools)
    assert "sleet" in bench.prompt((rules, *LOOP[1:]), tools=tools)


def continued(bench, begun, **options):
    messages = (*QUESTION, begun)
    plan = bench.markup.plan(Turn("model", messages, continues=True, **options))
    return plan, bench.vocabulary.decode(bench.vocabulary.encode(plan.render(messages)))


@pytest.mark.parametrize("tools", [(), TOOLS])
def test_a_reply_that_has_begun_stands_open_and_untrimmed(bench, tools):
    plan, prompt = continued(bench, Message("assistant", " It is \n"), tools=tools)
    assert prompt == f"{bench.prompt(tools=tools)} It is \n"
    assert parse(plan, " {wet}").text == " {wet}"
    assert not tools or bench.allows(plan, " {wet}")


def test_a_reply_is_continued_within_its_reasoning_or_after_it(thinker):
    opening = thinker.prompt(reasoning_effort="low")
    plan, prompt = continued(thinker, Message("assistant", "", reasoning="Clouds"), reasoning_effort="low")
    assert (prompt, plan.parser().reasoning) == (f"{opening}Clouds", True)
    plan, prompt = continued(thinker, Message("assistant", "It", reasoning="Clouds"), reasoning_effort="low")
    assert (prompt, plan.parser().reasoning) == (f"{opening}Clouds\n</think>\n\nIt", False)


@pytest.mark.parametrize(
    ("effort", "switch", "reasons"),
    [
        (None, None, False),
        ("none", None, False),
        ("low", None, True),
        (None, True, True),
        ("low", False, False),
    ],
)
def test_reasoning_is_off_until_asked_for(thinker, effort, switch, reasons):
    options = {"reasoning_effort": effort, "template_arguments": {"enable_thinking": switch}}
    ending = "assistant\n<think>\n" if reasons else "assistant\n<think>\n\n</think>\n\n"
    assert thinker.prompt(**options).endswith(ending)
    assert thinker.plan(**options).parser().reasoning == reasons


def test_reasoning_is_replayed_within_a_tool_loop_only(thinker):
    loop = (*QUESTION, Message("assistant", "", reasoning="Ask first.", tool_calls=CALLS), *LOOP[2:])
    assert "<think>\nAsk first.\n</think>" in thinker.prompt(loop)
    assert "Ask first." not in thinker.prompt((*loop, Message("assistant", "Sleet."), *QUESTION))


@pytest.mark.parametrize(
    ("options", "param"),
    [
        ({"reasoning_effort": "high"}, "reasoning_effort"),
        ({"template_arguments": {"enable_thinking": True}}, "template_arguments.enable_thinking"),
        ({"template_arguments": {"messages": []}}, "template_arguments.messages"),
        ({"template_arguments": {"tools": []}}, "template_arguments.tools"),
    ],
)
def test_what_a_model_cannot_honour_is_refused_by_name(benches, options, param):
    with pytest.raises(RushlightError) as caught:
        benches["llama3"].plan(**options)
    assert (caught.value.code, caught.value.param) == ("unsupported_option", param)


@pytest.mark.parametrize("words", ["See /thinking/notes.", "/no_think", "Use /system_override now."])
@pytest.mark.parametrize(("effort", "ending"), [(None, "<think>\n\n</think>\n"), ("low", "<think>\n")])
def test_smollm3s_switches_stay_text_in_a_system_message(benches, words, effort, ending):
    messages = (Message("system", words), *QUESTION)
    prompt = benches["smollm3"].prompt(messages, tools=TOOLS, reasoning_effort=effort)
    assert words in prompt
    assert "get_weather" in prompt
    assert prompt.endswith(f"assistant\n{ending}")
