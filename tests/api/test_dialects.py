"""One refusal from below, as each API words it."""

import httpx
import pytest
import respx

from tests.support.server import HELLO, error_of

BAD = {"type": "object", "properties": {"a": {"not": {"type": "number"}}}}
CHAT, COMPLETIONS, RESPONSES = "chat/completions", "completions", "responses"
ASKED = {CHAT: {"messages": HELLO}, "tokenize": {"messages": HELLO}, COMPLETIONS: {"prompt": "Hi"}}
ASKED[RESPONSES] = {"input": "Hi"}
ORPHAN = {"type": "function_call_output", "call_id": "a", "output": "1"}
NAMED = [
    (CHAT, {"response_format": {"type": "json_schema", "json_schema": {"schema": BAD}}}, "response_format"),
    ("tokenize", {"response_format": {"type": "json_object", "schema": BAD}}, "response_format"),
    (RESPONSES, {"text": {"format": {"type": "json_schema", "schema": BAD}}}, "text.format"),
    (
        CHAT,
        {"tools": [{"function": {"name": "f", "parameters": BAD, "strict": True}}]},
        "tools[0].function.parameters",
    ),
    (
        RESPONSES,
        {"tools": [{"type": "function", "name": "f", "parameters": BAD, "strict": True}]},
        "tools[0].parameters",
    ),
    (CHAT, {"reasoning_effort": "high"}, "reasoning_effort"),
    (RESPONSES, {"reasoning": {"effort": "high"}}, "reasoning.effort"),
    (CHAT, {"chat_template_kwargs": {"tools": []}}, "chat_template_kwargs.tools"),
    (RESPONSES, {"chat_template_kwargs": {"enable_thinking": 1}}, "chat_template_kwargs.enable_thinking"),
    (COMPLETIONS, {"logit_bias": {"99999": 1}}, "logit_bias"),
    (COMPLETIONS, {"n": 9}, "n"),
    (RESPONSES, {"input": [ORPHAN]}, "input"),
    (RESPONSES, {"tool_choice": "required"}, "tool_choice"),
]


def post(server, route, body):
    return server.http.post(f"/v1/{route}", json={"model": "tiny"} | ASKED[route] | body)


def test_the_param_and_the_message_use_the_callers_names(serve, script):
    server = serve(script)
    for route, body, name in NAMED:
        error = error_of(post(server, route, body), 400)
        assert error["param"] == name
        assert name in [word.strip(".,:") for word in error["message"].split()], error

    too_long = error_of(post(server, RESPONSES, {"input": "long " * 1000}), 400)
    assert (too_long["param"], 'send truncation: "auto"' in too_long["message"]) == ("input", True)


def test_options_meant_for_the_model_that_an_alias_names_are_reported_and_not_refused(serve, script):
    server = serve(script, aliases={"gpt-5": "tiny"})
    as_codex = {"reasoning": {"effort": "low", "context": "all_turns"}, "text": {"verbosity": "low"}}
    for route, body, ignored in [
        (CHAT, {"reasoning_effort": "low", "verbosity": "low"}, ["verbosity"]),
        (CHAT, {"reasoning_effort": "low", "verbosity": "medium"}, []),
        (RESPONSES, as_codex, ["reasoning.context", "text.verbosity"]),
    ]:
        report = post(server, route, body | {"model": "gpt-5"}).json()["rushlight"]
        assert report["ignored"] == ignored
        assert report["relaxed"] == [{"tool": None, "path": "", "keyword": "reasoning_effort"}]
        assert error_of(post(server, route, body), 400)["code"] == "unsupported_option"


@pytest.mark.parametrize(("route", "name"), [(CHAT, "response_format"), (RESPONSES, "text.format")])
def test_an_upstreams_param_is_translated_too(serve, route, name):
    server = serve(upstream={"url": "http://upstream.test/v1"})
    refusal = httpx.Response(400, json={"error": {"message": "No.", "param": "response_format"}})
    with respx.mock() as mock:
        mock.route(host="127.0.0.1").pass_through()
        mock.post("http://upstream.test/v1/chat/completions").return_value = refusal
        assert error_of(post(server, route, {}), 400)["param"] == name
