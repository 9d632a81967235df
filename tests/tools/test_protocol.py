"""What a scripted model writes reaches the SDK as calls, reasoning and text, whole or streamed."""

import json

import pytest

from rushlight.chat.markup.lark import admits
from tests.support.families import BUNDLES, FAMILIES, install_bundle
from tests.support.real_models import CHAT_MODEL, real_home
from tests.support.scripted import Script
from tests.support.server import copy_models, error_of, serving
from tests.support.tools import ASK, function, json_schema, named, with_results

WEATHER = function("get_weather", "The weather in a city.", city={"type": "string"})
CLOCK = function("get_time", "The time of day.")
PICK = function("pick", values={"type": "array", "uniqueItems": True})
TOOLS = [WEATHER, CLOCK]
OSLO, TIME = ("get_weather", {"city": 'Tromsø "N"'}), ("get_time", {})
MODELS = {"tiny": FAMILIES["prompted"]} | {name: BUNDLES[name] for name in ("llama", "qwen3-int4", "qwen3.5")}
THINKERS = ["qwen3-int4", "qwen3.5"]
TAGGED = ["tiny", *THINKERS]


@pytest.fixture(scope="module")
def server(module_home, serve_module):
    for name in MODELS.keys() & BUNDLES:
        install_bundle(module_home, name)
    return serve_module()


@pytest.fixture
def ask(server, script):
    def ask(model, written, messages=ASK, **options):
        script.say(written)
        return server.openai.chat.completions.create(model=model, messages=messages, **options)

    return ask


def calls_in(message):
    return [(call.function.name, json.loads(call.function.arguments)) for call in message.tool_calls or ()]


@pytest.mark.parametrize("model", MODELS)
def test_a_call_and_its_result_make_a_loop(ask, script, model):
    written = MODELS[model].write(OSLO)
    choice = ask(model, written, tools=TOOLS).choices[0]
    assert (choice.finish_reason, choice.message.content) == ("tool_calls", None)
    assert calls_in(choice.message) == [OSLO]

    final = ask(model, "It is.", with_results(ASK, choice.message, "sleet"), tools=TOOLS).choices[0]
    assert (final.finish_reason, final.message.content, final.message.tool_calls) == ("stop", "It is.", None)
    assert "sleet" in script.prompts[-1].partition(written)[2]


@pytest.mark.parametrize("model", TAGGED)
def test_streamed_deltas_have_openais_shape_and_no_markup(ask, model):
    chunks = list(ask(model, "Let me see.\n" + MODELS[model].write(OSLO, TIME), tools=TOOLS, stream=True))
    deltas = [chunk.choices[0].delta for chunk in chunks]
    assert "".join(delta.content or "" for delta in deltas) == "Let me see."
    assert [call for delta in deltas for call in calls_in(delta)] == [OSLO, TIME]
    calls = [call for delta in deltas for call in delta.tool_calls or ()]
    assert [(call.index, call.type) for call in calls] == [(0, "function"), (1, "function")]
    assert len({call.id for call in calls}) == 2
    assert [chunk.choices[0].finish_reason for chunk in chunks] == [None] * (len(chunks) - 1) + ["tool_calls"]


def test_each_choice_counts_its_calls_from_zero(ask, script):
    script.say(MODELS["tiny"].write(OSLO))
    chunks = ask("tiny", MODELS["tiny"].write(TIME), tools=TOOLS, n=2, stream=True)
    choices = [chunk.choices[0] for chunk in chunks]
    assert [(c.index, call.index) for c in choices for call in c.delta.tool_calls or ()] == [(0, 0), (1, 0)]


@pytest.mark.parametrize("model", MODELS)
def test_a_call_that_is_cut_off_is_text_with_length(ask, model):
    written = MODELS[model].write(OSLO)
    choice = ask(model, written, tools=TOOLS, max_tokens=30).choices[0]
    assert (choice.finish_reason, choice.message.tool_calls) == ("length", None)
    assert len(choice.message.content) >= 30
    assert written.startswith(choice.message.content)


def test_a_smollm2_may_repeat_a_call_but_not_run_away(tmp_path):
    copy_models(real_home(), tmp_path)
    with serving(tmp_path, script := Script()) as server:
        script.say(FAMILIES["smollm2"].write(TIME, OSLO, TIME, TIME))
        script.say(FAMILIES["smollm2"].write(OSLO, *[TIME] * 50))
        meant, reply = (
            server.openai.chat.completions.create(
                model=CHAT_MODEL, messages=ASK, tools=TOOLS, tool_choice="required"
            )
            for _ in range(2)
        )
    assert calls_in(meant.choices[0].message) == [TIME, OSLO, TIME, TIME]
    (choice,) = reply.choices
    assert (choice.finish_reason, calls_in(choice.message)) == ("tool_calls", [OSLO, TIME])
    assert reply.rushlight["stop_reason"] == "repeated_call"
    assert reply.usage.completion_tokens < 200


@pytest.mark.parametrize("model", MODELS)
def test_a_stop_string_does_not_cut_a_call(ask, model):
    choice = ask(model, MODELS[model].write(OSLO), tools=TOOLS, stop=["\n", "}", "city"]).choices[0]
    assert (choice.finish_reason, calls_in(choice.message)) == ("tool_calls", [OSLO])


@pytest.mark.parametrize("model", THINKERS)
@pytest.mark.parametrize(
    "switch",
    [{"reasoning_effort": "low"}, {"extra_body": {"chat_template_kwargs": {"enable_thinking": True}}}],
)
def test_reasoning_is_kept_apart_and_counted(ask, model, switch):
    thought = f"Not {MODELS[model].write(TIME)}"
    written = f"{thought}\n</think>\n\n{MODELS[model].write(OSLO)}"
    message = ask(model, written, tools=TOOLS, **switch).choices[0].message
    assert (message.reasoning_content, message.content, calls_in(message)) == (thought, None, [OSLO])

    *chunks, last = ask(
        model, "Hm.\n</think>\n\nNo.", stream=True, stream_options={"include_usage": True}, **switch
    )
    deltas = [chunk.choices[0].delta for chunk in chunks]
    assert "".join(getattr(delta, "reasoning_content", "") for delta in deltas) == "Hm."
    assert "".join(delta.content or "" for delta in deltas) == "No."
    assert (last.usage.completion_tokens_details.reasoning_tokens, last.usage.completion_tokens) == (5, 10)


@pytest.mark.parametrize("model", THINKERS)
def test_reasoning_is_off_by_default(ask, script, model):
    reply = ask(model, "No.")
    assert script.prompts[-1].endswith("</think>\n\n")
    assert (reply.choices[0].message.content, reply.usage.completion_tokens_details.reasoning_tokens) == (
        "No.",
        0,
    )


def test_a_loose_tool_is_offered_whole_and_what_was_relaxed_is_reported(ask, script):
    reply = ask("tiny", MODELS["tiny"].write(("pick", {"values": [1, 1]})), tools=[CLOCK, PICK])
    assert calls_in(reply.choices[0].message) == [("pick", {"values": [1, 1]})]
    assert reply.rushlight["relaxed"] == [
        {"tool": "pick", "path": "/properties/values", "keyword": "uniqueItems"}
    ]
    assert "uniqueItems" in script.prompts[-1]


def allowed(mode, *names):
    return {"type": "allowed_tools", "allowed_tools": {"mode": mode, "tools": [*map(named, names)]}}


@pytest.mark.parametrize(
    ("options", "possible"),
    [
        ({}, {"text", "json", "weather", "time", "both"}),
        ({"parallel_tool_calls": False}, {"text", "json", "weather", "time"}),
        ({"tool_choice": "none"}, {"text", "json"}),
        ({"tool_choice": "required"}, {"weather", "time", "both"}),
        ({"tool_choice": named("get_time")}, {"time"}),
        ({"tool_choice": allowed("auto", "get_time")}, {"text", "json", "time"}),
        ({"tool_choice": allowed("required", "get_weather")}, {"weather"}),
        ({"response_format": {"type": "json_object"}}, {"json", "weather", "time", "both"}),
        ({"response_format": json_schema({"type": "array"}), "tool_choice": "none"}, set()),
    ],
)
def test_options_reach_the_engine_as_a_grammar(ask, script, options, possible):
    ask("tiny", "", tools=TOOLS, **options)
    write = MODELS["tiny"].write
    replies = {
        "text": "No.",
        "json": "{}",
        "weather": write(OSLO),
        "time": write(TIME),
        "both": write(OSLO, TIME),
    }
    grammar = script.requests[-1].constraint.grammar
    assert {name for name, text in replies.items() if admits(grammar, text)} == possible


@pytest.mark.parametrize(
    ("body", "code", "param", "cause"),
    [
        ({"tools": [WEATHER, WEATHER]}, "invalid_request", "tools", "get_weather"),
        ({"tools": [{"type": "web_search"}]}, "unsupported_option", "tools[0].type", "web_search"),
        ({"tools": TOOLS, "tool_choice": named("get_news")}, "invalid_request", "tool_choice", "get_news"),
        ({"tools": TOOLS, "tool_choice": allowed("required")}, "invalid_request", "tool_choice", "no tool"),
        (
            {"tools": [CLOCK, {"function": PICK["function"] | {"strict": True}}]},
            "invalid_schema",
            "tools[1].function.parameters",
            "uniqueItems",
        ),
        (
            {"response_format": json_schema({"not": {"type": "null"}})},
            "invalid_schema",
            "response_format",
            "not",
        ),
        (
            {"response_format": json_schema({"$ref": "other.json"})},
            "invalid_schema",
            "response_format",
            "$ref",
        ),
        (
            {"response_format": {"type": "json_schema"}},
            "invalid_request",
            "response_format.json_schema",
            "needs",
        ),
        ({"reasoning_effort": "high"}, "unsupported_option", "reasoning_effort", "does not reason"),
    ],
)
def test_a_refusal_names_its_cause_before_any_output(server, script, body, code, param, cause):
    turns = len(script.requests)
    error = error_of(server.chat(stream=True, **body), 400)
    assert (error["code"], error["param"], len(script.requests)) == (code, param, turns)
    assert cause in error["message"]
