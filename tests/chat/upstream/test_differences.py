"""Where servers differ. llama.cpp's words are as b9222 said them; the others are from their sources."""

import json

import httpx
import pytest

from tests.chat.upstream.wire import UPSTREAM, piece, sent, stream
from tests.support.server import HELLO, error_of
from tests.support.tools import function, named

ANY_JSON = {"response_format": {"type": "json_object"}}
TURNS = [{"role": role, "content": f"{n:02} " * 30} for n in range(20) for role in ("user", "assistant")]


def answered(text="ok"):
    return stream(piece("stop", content=text))


def refused(message, **more):
    return httpx.Response(400, json={"error": {"message": message, **more}})


def llama_cpp(request):
    """With a context of 512 tokens, each of two characters."""
    tokens = sum(len(message["content"]) for message in json.loads(request.content)["messages"]) // 2
    said = f"request ({tokens} tokens) exceeds the available context size (512 tokens), try increasing it"
    figures = {"type": "exceed_context_size_error", "n_prompt_tokens": tokens, "n_ctx": 512}
    return refused(said, code=400, **figures) if tokens > 512 else answered()


def test_a_long_conversation_is_refused_with_its_figures_or_truncated_here(mocked):
    server, route = mocked
    route.side_effect = llama_cpp
    messages = [{"role": "system", "content": "Rules."}, *TURNS, *HELLO]
    error = error_of(server.chat(messages=messages), 400)
    assert (error["code"], error["details"]) == (
        "context_length_exceeded",
        {"prompt_tokens": 1805, "context_tokens": 512},
    )

    dropped = server.chat(messages=messages, truncation="auto").json()["rushlight"]["messages_dropped"]
    assert sent(route)[-1]["messages"] == [messages[0], *messages[1 + dropped :]]
    assert 20 < dropped < 38
    assert not any("truncation" in body for body in sent(route))


def test_a_question_that_cannot_fit_is_refused_after_few_tries(mocked):
    server, route = mocked
    route.side_effect = llama_cpp
    refusal = server.chat(messages=[*TURNS, {"role": "user", "content": "x" * 2000}], truncation="auto")
    assert error_of(refusal, 400)["code"] == "context_length_exceeded"
    assert route.call_count == 2


def test_choices_and_formats_go_in_the_forms_that_are_enforced_and_a_breach_is_reported(mocked):
    server, route = mocked
    route.side_effect = lambda request: answered("Hello!")
    strict = {"type": "function", "function": function("f")["function"] | {"strict": True}}
    typed = {
        "type": "json_schema",
        "json_schema": {"name": "response", "schema": {"type": "array"}, "strict": True},
    }
    replies = [
        server.chat(tools=[function("g"), strict], tool_choice=named("f")),
        server.chat(**ANY_JSON),
        server.chat(response_format=typed),
    ]
    one_tool, any_object, exact = sent(route)
    assert [one_tool[key] for key in ("tools", "tool_choice", "parallel_tool_calls")] == [
        [strict],
        "required",
        False,
    ]
    assert any_object["response_format"]["json_schema"] == {"name": "response", "schema": {"type": "object"}}
    assert exact["response_format"] == typed
    breaches = [[entry["keyword"] for entry in reply.json()["rushlight"]["relaxed"]] for reply in replies]
    assert breaches == [["tool_choice"], ["schema"], ["schema"]]


def test_llama_cpp_is_held_to_a_named_tool_by_a_schema(serve, mock):
    def reply(request):
        response = answered(
            '{"name": "f", "arguments": {}}' if b"response_format" in request.content else "Hi!"
        )
        response.headers["server"] = "llama.cpp"
        return response

    route = mock.post(f"{UPSTREAM}/chat/completions").mock(side_effect=reply)
    server = serve(upstream={"url": UPSTREAM})
    for _ in range(2):
        message = server.chat(tools=[function("f")], tool_choice=named("f")).json()["choices"][0]["message"]
        assert (message["content"], message["tool_calls"][0]["function"]["name"]) == (None, "f")
    assert route.call_count == 3


def test_a_server_that_dislikes_a_form_gets_the_other(mocked):
    server, route = mocked
    route.side_effect = [
        refused("'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."),
        refused("This response_format type is unavailable now"),
        answered("{}"),
    ]
    assert server.chat(max_completion_tokens=9, **ANY_JSON).json()["rushlight"]["relaxed"] == []
    last = sent(route)[-1]
    assert (last["max_completion_tokens"], last["response_format"]) == (9, ANY_JSON["response_format"])
    assert "max_tokens" not in last

    route.side_effect = [refused("max_tokens is too large", param="max_tokens")]
    assert error_of(server.chat(max_tokens=10**6), 400)["param"] == "max_tokens"


def test_history_is_sent_as_every_server_can_read_it(mocked):
    server, route = mocked
    route.return_value = answered()
    calls = [
        {"id": text, "function": {"name": "f", "arguments": text}} for text in ('{"a": 1.0}', '{"a', " ")
    ]
    past = {"role": "assistant", "reasoning_content": "Hm.", "tool_calls": calls}
    server.chat(messages=[*HELLO, past, {"role": "assistant", "content": "It"}], continue_final_message=True)
    (body,) = sent(route)
    message = body["messages"][1]
    assert message["reasoning"] == message["reasoning_content"] == "Hm."
    arguments = [call["function"]["arguments"] for call in message["tool_calls"]]
    assert arguments == ['{"a": 1.0}', json.dumps({"unparsed_arguments": '{"a'}), "{}"]
    assert (body["continue_final_message"], body["add_generation_prompt"]) == (True, False)


def part(arguments, name=None, **keys):
    return piece(tool_calls=[{"function": {"name": name, "arguments": arguments}, **keys}])


@pytest.mark.parametrize(
    "parts",
    [
        [part("[1", "f"), part("]"), part("[2]", "f")],
        [part("[1", "f", id="a"), part("[2]", "f", id="b"), part("]", id="a")],
        [part("[1]", "f", id="a", index=0), part("[2", "f", id="b", index=0), part("]", index=0)],
        [part("[1", "f", id="a", index=0), part("]", "f", id="a", index=0), part("[2]", "f", index=1)],
    ],
)
def test_calls_are_told_apart_without_sound_indexes(mocked, parts):
    server, route = mocked
    route.return_value = stream(*parts, piece("stop"))
    (choice,) = server.chat().json()["choices"]
    calls = choice["message"]["tool_calls"]
    assert [call["function"] for call in calls] == [{"name": "f", "arguments": f"[{n}]"} for n in (1, 2)]
    assert (choice["finish_reason"], len({call["id"] for call in calls})) == ("tool_calls", 2)


def test_an_aborted_reply_does_not_pass_for_a_whole_one(mocked):
    server, route = mocked
    route.return_value = stream(piece(content="So "), part('{"a', "f"), piece("abort"))
    reply = server.chat().json()
    (choice,) = reply["choices"]
    assert (choice["finish_reason"], reply["rushlight"]["stop_reason"]) == ("length", "abort")
    assert (choice["message"]["content"], choice["message"].get("tool_calls")) == ('So f({"a', None)


@pytest.mark.parametrize(
    ("theirs", "ours"), [("37", "37"), ("Wed, 21 Oct 2015 07:28:00 GMT", "1"), ("inf", "1")]
)
def test_the_time_to_wait_is_passed_on(mocked, theirs, ours):
    server, route = mocked
    route.return_value = httpx.Response(429, headers={"Retry-After": theirs})
    assert server.chat().headers["Retry-After"] == ours


def test_the_urls_query_stays_after_the_path(serve, mock):
    server = serve(upstream={"url": f"{UPSTREAM}/?api-version=2"})
    mock.post(f"{UPSTREAM}/chat/completions?api-version=2").return_value = answered()
    mock.get(f"{UPSTREAM}/models?api-version=2").respond(json={"data": [{"id": "m"}]})
    assert server.chat().is_success
    assert server.http.get("/v1/models").json()["data"][0]["id"] == "m"
