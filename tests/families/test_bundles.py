"""A random model of each bundle preset's architecture, from provisioning to chat, on the real runtime."""

import json

import jsonschema
import pytest

from tests.support.tools import ASK, function, json_schema, with_results

# A random model ends only what has a bounded length.
TOOLS = [
    function(
        "get_weather", city={"enum": ["Oslo", "Tromsø"]}, days={"type": "integer", "minimum": 1, "maximum": 7}
    ),
    function("set_light", on={"type": "boolean"}),
]
SCHEMAS = {tool["function"]["name"]: tool["function"]["parameters"] for tool in TOOLS}
END_OF_REASONING = "260"


@pytest.fixture(scope="module", params=["llama", "qwen3-int4", "qwen3.5-int4"])
def model(request):
    return request.param


def test_a_tool_loop_has_a_valid_call_and_reuses_its_prompt(server, model):
    options = {"model": model, "tools": TOOLS, "parallel_tool_calls": False, "seed": 0}
    first = server.openai.chat.completions.create(messages=ASK, tool_choice="required", **options)
    message = first.choices[0].message
    (call,) = message.tool_calls
    jsonschema.validate(json.loads(call.function.arguments), SCHEMAS[call.function.name])

    later = with_results(ASK, message, "sleet")
    second = server.openai.chat.completions.create(messages=later, max_tokens=4, **options)
    assert second.usage.prompt_tokens_details.cached_tokens >= 0.9 * first.usage.prompt_tokens


def test_a_schema_holds_at_any_temperature(server, model):
    schema = SCHEMAS["get_weather"]
    reply = server.chat(model=model, response_format=json_schema(schema), temperature=2, n=4, seed=0).json()
    answers = {choice["message"]["content"] for choice in reply["choices"]}
    assert len(answers) > 1
    for answer in answers:
        jsonschema.validate(json.loads(answer), schema)


def test_a_schema_starts_after_reasoning(server, model):
    options = {"response_format": json_schema({"const": "wet"}), "logit_bias": {END_OF_REASONING: 100}}
    response = server.chat(model=model, reasoning_effort="low", **options)
    if model == "llama":
        assert response.json()["error"]["param"] == "reasoning_effort"
    else:
        assert response.json()["choices"][0]["message"]["content"] == '"wet"'
        assert response.json()["usage"]["completion_tokens_details"]["reasoning_tokens"] == 1
