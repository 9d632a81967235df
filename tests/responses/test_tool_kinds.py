"""Namespaces, custom tools and hosted tools, as the Codex CLI sends them."""

import json

import pytest

from rushlight.chat.markup.lark import admits
from tests.responses.wire import WEATHER, create, input_items

NOTE = {
    "type": "custom",
    "name": "note",
    "format": {"type": "grammar", "syntax": "regex", "definition": "(?s)Dear.*"},
}
SKY = {"type": "namespace", "name": "mcp__sky__", "description": "Forecasts.", "tools": [WEATHER, NOTE]}
TOOLS = [WEATHER, NOTE, SKY, {"type": "web_search", "external_web_access": False}]
OSLO, LETTER = {"city": "Oslo"}, 'Dear "Ø",\nno.'


def written(*calls):
    listed = [{"name": name, "arguments": arguments} for name, arguments in calls]
    return f"<tool_call>{json.dumps(listed, ensure_ascii=False)}</tool_call>"


@pytest.mark.parametrize("stored", [False, True])
def test_calls_keep_their_kind_and_namespace_and_come_back_as_they_were_written(server, script, stored):
    letter = {"input": LETTER}
    reply = written(
        ("get_weather", OSLO), ("mcp__sky__get_weather", OSLO), ("note", letter), ("mcp__sky__note", letter)
    )
    script.say(reply)
    first = create(server, stream=True, tools=TOOLS)
    assert admits(script.requests[-1].constraint.grammar, reply)
    assert "Forecasts." in script.prompts[-1]
    calls = first["output"]
    assert [(c["type"], c.get("namespace"), c["name"], c.get("input") or c["arguments"]) for c in calls] == [
        ("function_call", None, "get_weather", json.dumps(OSLO)),
        ("function_call", "mcp__sky__", "get_weather", json.dumps(OSLO)),
        ("custom_tool_call", None, "note", LETTER),
        ("custom_tool_call", "mcp__sky__", "note", LETTER),
    ]

    results = [{"type": f"{c['type']}_output", "call_id": c["call_id"], "output": "Done"} for c in calls]
    resent = {"input": [{"role": "user", "content": "Hello"}, *calls, *results]}
    second = create(server, **{"input": results, "previous_response_id": first["id"]} if stored else resent)
    assert script.prompts[-1].partition(reply)[2].count("Done") == 4
    assert input_items(server, second["id"])[1:5] == calls


@pytest.mark.parametrize(
    ("tools", "choice", "call"),
    [
        (TOOLS, {"type": "custom", "name": "note"}, ("note", {"input": LETTER})),
        (
            TOOLS,
            {"type": "function", "name": "get_weather", "namespace": "mcp__sky__"},
            ("mcp__sky__get_weather", OSLO),
        ),
        ([SKY], {"type": "function", "name": "get_weather"}, ("mcp__sky__get_weather", OSLO)),
    ],
)
def test_a_choice_finds_its_tool(server, script, tools, choice, call):
    create(server, tools=tools, tool_choice=choice)
    grammar = script.requests[-1].constraint.grammar
    assert [admits(grammar, text) for text in (written(call), written(("get_weather", OSLO)), "No.")] == [
        True,
        False,
        False,
    ]


def test_a_hosted_tool_that_is_only_offered_is_reported_and_not_kept(server, script):
    mail = {"type": "mcp", "server_label": "mail", "authorization": "a-secret"}
    response = create(server, tools=[{"type": "web_search"}, WEATHER, mail])
    assert response["rushlight"]["ignored"] == ["tools.web_search", "tools.mcp"]
    assert [tool["type"] for tool in response["tools"]] == ["function"]
    assert "web_search" not in script.prompts[-1]
    assert "a-secret" not in server.http.get(f"/v1/responses/{response['id']}").text


def test_tools_may_come_as_items_and_a_later_one_replaces_its_namesake(server, script):
    older = WEATHER | {"description": "Outdated."}
    added = {
        "type": "additional_tools",
        "role": "developer",
        "tools": [WEATHER, SKY, {"type": "tool_search"}],
    }
    script.say(written(("mcp__sky__get_weather", OSLO)))
    response = create(server, tools=[older], input=[added, {"role": "user", "content": "Hello"}])
    assert [(call["namespace"], call["name"]) for call in response["output"]] == [
        ("mcp__sky__", "get_weather")
    ]
    assert ("Outdated." in script.prompts[-1], response["rushlight"]["ignored"]) == (
        False,
        ["tools.tool_search"],
    )
    assert [item["type"] for item in input_items(server, response["id"])] == ["message"]


def test_tools_are_counted_wherever_they_are_before_any_is_read(server):
    crowd = SKY | {"tools": [{"type": "function"}] * 5000}
    for body in {"tools": [crowd]}, {"input": [{"type": "additional_tools", "tools": [crowd]}]}:
        error = server.http.post("/v1/responses", json={"model": "tiny"} | body).json()["error"]
        assert (error["param"], "5000 is over the limit" in error["message"]) == ("tools", True)
