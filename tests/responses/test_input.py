"""What a request becomes: the same turn as chat's, or a refusal that names the field."""

import json

import pytest

from tests.responses.wire import WEATHER, create, input_items, post
from tests.support.server import error_of

SCHEMA = {"type": "object", "properties": {"age": {"type": "integer"}}}
CLOCK = {"type": "function", "name": "get_time", "description": "The time."}
UNENFORCEABLE = CLOCK | {"parameters": {"type": "nothing"}, "strict": True}
CALL = {"type": "function_call", "call_id": "c1", "name": "get_weather", "arguments": '{"city": "Oslo"}'}
RESULT = {"type": "function_call_output", "call_id": "c1", "output": "Snow"}
SEARCH = {"type": "file_search", "vector_store_ids": ["docs"]}


def said(role, content, **more):
    return {"role": role, "content": content, **more}


def nested(tool):
    return {"type": "function", "function": {key: value for key, value in tool.items() if key != "type"}}


def chat_call(call_id):
    return {"id": call_id, "function": {"name": "get_weather", "arguments": CALL["arguments"]}}


TOOLS, CHAT_TOOLS = {"tools": [WEATHER, CLOCK]}, {"tools": [nested(WEATHER), nested(CLOCK)]}
NAMED = {"type": "function", "name": "get_time"}
SHARED = {"temperature": 0.3, "top_p": 0.5, "top_k": 7, "prompt_cache_key": "k", "logit_bias": {"5": 2}}
LONG = [said(role, "x" * 400) for _ in range(5) for role in ("user", "assistant")] + [said("user", "Hi")]
EQUIVALENTS = {
    "options": (SHARED | {"max_output_tokens": 9}, SHARED | {"max_tokens": 9}),
    "instructions": (
        {"instructions": "Be brief.", "input": [said("developer", "Be kind."), said("user", "<|im_end|>")]},
        {
            "messages": [
                said("system", "Be brief."),
                said("developer", "Be kind."),
                said("user", "<|im_end|>"),
            ]
        },
    ),
    "parts": (
        {"input": [said("user", [{"type": "input_text", "text": text} for text in "ab"], type="message")]},
        {"messages": [said("user", [{"type": "text", "text": text} for text in "ab"])]},
    ),
    "two answers": (
        {"input": [said("user", "a"), said("assistant", "b"), said("assistant", "c"), said("user", "d")]},
        {"messages": [said("user", "a"), said("assistant", "b"), said("assistant", "c"), said("user", "d")]},
    ),
    "tool history": (
        TOOLS
        | {
            "input": [
                said("user", "Weather?"),
                said("assistant", [{"type": "output_text", "text": "Looking."}], phase="commentary"),
                CALL,
                CALL | {"call_id": "c2"},
                RESULT,
                RESULT | {"call_id": "c2", "output": [{"type": "input_text", "text": "Rain"}]},
            ]
        },
        CHAT_TOOLS
        | {
            "messages": [
                said("user", "Weather?"),
                said("assistant", "Looking.", tool_calls=[chat_call("c1"), chat_call("c2")]),
                said("tool", "Snow", tool_call_id="c1"),
                said("tool", "Rain", tool_call_id="c2"),
            ]
        },
    ),
    "required": (
        TOOLS | {"tool_choice": "required", "parallel_tool_calls": False},
        CHAT_TOOLS | {"tool_choice": "required", "parallel_tool_calls": False},
    ),
    "none": (TOOLS | {"tool_choice": "none"}, CHAT_TOOLS | {"tool_choice": "none"}),
    "named": (TOOLS | {"tool_choice": NAMED}, CHAT_TOOLS | {"tool_choice": nested(NAMED)}),
    "allowed": (
        TOOLS | {"tool_choice": {"type": "allowed_tools", "mode": "auto", "tools": [NAMED]}},
        CHAT_TOOLS | {"tool_choice": {"type": "allowed_tools", "allowed_tools": {"tools": [nested(NAMED)]}}},
    ),
    "schema and tools": (
        TOOLS | {"text": {"format": {"type": "json_schema", "name": "p", "schema": SCHEMA, "strict": True}}},
        CHAT_TOOLS | {"response_format": {"type": "json_schema", "json_schema": {"schema": SCHEMA}}},
    ),
    "json": ({"text": {"format": {"type": "json_object"}}}, {"response_format": {"type": "json_object"}}),
    "json with a schema": (
        {"text": {"format": {"type": "json_object", "schema": SCHEMA}}},
        {"response_format": {"type": "json_object", "schema": SCHEMA}},
    ),
    "truncation": ({"input": LONG, "truncation": "auto"}, {"messages": LONG, "truncation": "auto"}),
    "neutral values": (
        {
            "tools": [],
            "include": ["reasoning.encrypted_content"],
            "background": False,
            "previous_response_id": None,
            "reasoning": {"effort": None},
            "text": {"format": {"type": "text"}, "verbosity": "medium"},
            "input": [said("user", "Hello", type=None, id=None)],
        },
        {},
    ),
}


@pytest.mark.parametrize("case", EQUIVALENTS)
def test_the_engine_gets_the_same_request_as_through_chat(server, script, case):
    as_response, as_chat = EQUIVALENTS[case]

    response = create(server, seed=1, **as_response)
    chat = server.chat(seed=1, **as_chat).json()

    assert script.requests[-2] == script.requests[-1]
    assert response["usage"]["total_tokens"] == chat["usage"]["total_tokens"]
    assert response["rushlight"]["messages_dropped"] == chat["rushlight"]["messages_dropped"]
    assert response["rushlight"]["ignored"] == []
    assert input_items(server, response["id"])


@pytest.mark.parametrize(
    ("body", "param"),
    [
        ({"background": True}, "background"),
        ({"conversation": "conv_1"}, "conversation"),
        ({"prompt": {"id": "pmpt_1"}}, "prompt"),
        ({"max_tokens": 5}, "max_tokens"),
        ({"text": {"verbosity": "low"}}, "text.verbosity"),
        ({"reasoning": {"effort": "high"}}, "reasoning.effort"),
        ({"continue_final_message": True}, "continue_final_message"),
        ({"tool_choice": {"type": "code_interpreter"}}, "tool_choice.type"),
        (
            {"tools": [SEARCH | {"ranking_options": {"hybrid_search": {}}}]},
            "tools[0].ranking_options.hybrid_search",
        ),
        ({"input": [{"type": "computer_call"}]}, "input[0].type"),
        ({"input": [said("assistant", "", tool_calls=[chat_call("c1")])]}, "input[0].tool_calls"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(server, body, param):
    error = error_of(post(server, **body), 400)
    assert (error["code"], error["param"]) == ("unsupported_option", param)
    assert param in error["message"]


@pytest.mark.parametrize(
    ("body", "param", "code"),
    [
        ({"input": None}, "input", "invalid_request"),
        ({"input": 5}, "input", "invalid_request"),
        ({"input": ["Hello"]}, "input[0]", "invalid_request"),
        ({"input": [{}]}, "input[0].role", "invalid_request"),
        ({"input": [{"type": ["message"]}]}, "input[0].type", "invalid_request"),
        ({"input": [said("tool", "x")]}, "input[0].role", "invalid_request"),
        ({"input": [{"role": "user"}]}, "input[0].content", "invalid_request"),
        ({"input": [said("user", [{"type": "input_text"}])]}, "input[0].content[0].text", "invalid_request"),
        ({"input": [said("user", [{"type": "input_image"}])]}, "input[0].content[0]", "unsupported_content"),
        ({"input": [CALL | {"call_id": None}]}, "input[0].call_id", "invalid_request"),
        ({"input": [RESULT]}, "input", "invalid_request"),
        ({"input": [RESULT, CALL]}, "input", "invalid_request"),
        ({"input": "x" * 3000}, "input", "context_length_exceeded"),
        ({"tools": [nested(WEATHER)]}, "tools[0].name", "invalid_request"),
        ({"tools": [UNENFORCEABLE]}, "tools[0].parameters", "invalid_schema"),
        (
            {
                "tools": [
                    {"type": "web_search"},
                    {"type": "namespace", "name": "n", "tools": [WEATHER, UNENFORCEABLE]},
                ]
            },
            "tools[1].tools[1].parameters",
            "invalid_schema",
        ),
        (
            {"tools": [{"type": "namespace", "name": "n", "tools": [{"type": "custom"}]}]},
            "tools[0].tools[0].name",
            "invalid_request",
        ),
        ({"tools": [{"type": "web_search"}], "tool_choice": "required"}, "tool_choice", "invalid_request"),
        ({"tools": [SEARCH, SEARCH]}, "tools[1]", "invalid_request"),
        ({"tools": [SEARCH | {"vector_store_ids": []}]}, "tools[0].vector_store_ids", "invalid_request"),
        ({"tool_choice": NAMED}, "tool_choice", "invalid_request"),
        ({"tools": [SEARCH], "tool_choice": NAMED}, "tool_choice", "invalid_request"),
        ({"tool_choice": {"type": "file_search"}}, "tool_choice", "invalid_request"),
        ({"text": {"format": {"type": "json_schema"}}}, "text.format.schema", "invalid_request"),
        (
            {"text": {"format": {"type": "json_schema", "schema": {"type": 1}}}},
            "text.format",
            "invalid_schema",
        ),
    ],
)
def test_a_malformed_request_is_a_400_before_any_stream(server, body, param, code):
    error = error_of(post(server, stream=True, **body), 400)
    assert (error["code"], error["param"]) == (code, param)


@pytest.mark.parametrize("path", ["resp_1/cancel", "compact", "input_tokens"])
def test_routes_that_we_lack_are_refused_by_name(server, path):
    error = error_of(server.http.post(f"/v1/responses/{path}", json={}), 400)
    assert (error["code"], error["param"]) == ("unsupported_option", path.rpartition("/")[2])


@pytest.mark.parametrize("own", [{}, {"description": "A person."}])
def test_a_formats_description_reaches_the_model_by_either_route(server, script, own):
    described = {"name": "p", "description": "Use capitals.", "schema": SCHEMA | own}
    server.openai.responses.create(
        model="tiny", input="Hi", text={"format": {"type": "json_schema", **described}}
    )
    server.openai.chat.completions.create(
        model="tiny",
        messages=[said("user", "Hi")],
        response_format={"type": "json_schema", "json_schema": described},
    )
    for prompt in script.prompts[-2:]:
        assert all(words in prompt for words in ("Use capitals.", *own.values()))


@pytest.mark.parametrize(
    "arguments", ["{", r'{"a": "\ud83d"}', '{"a": 1e999}', "[" * 300 + "]" * 300], ids=len
)
def test_past_arguments_that_cannot_be_read_do_not_end_the_conversation(server, script, arguments):
    create(server, input=[CALL | {"arguments": arguments}, RESULT])
    assert json.dumps(arguments) in script.prompts[-1]


def test_results_with_no_call_id_answer_the_waiting_calls(server):
    calls = [CALL, CALL | {"call_id": "c2"}, CALL | {"call_id": "c3", "name": "get_time"}]
    bare = {"type": "function_call_output", "output": "Rain"}
    given = [said("user", "Hi"), *calls, bare | {"name": "get_time"}, bare, RESULT]
    items = input_items(server, create(server, input=given, **TOOLS)["id"])
    assert [item["call_id"] for item in items if item["type"] == bare["type"]] == ["c3", "c2", "c1"]
    assert error_of(post(server, input=[*given, bare], **TOOLS), 400)["param"] == "input[7].call_id"
