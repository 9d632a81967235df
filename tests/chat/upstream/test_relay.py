"""The upstream backend: against a mock for the odd cases, and against a second Rushlight."""

import json

import httpx
import pytest

from tests.chat.upstream.wire import piece, stream
from tests.support.provisioning import wait_until
from tests.support.scripted import Hold
from tests.support.server import HELLO, error_of, frames, serving


def test_only_what_was_asked_for_is_sent_with_the_upstreams_key(mocked):
    server, route = mocked
    usage = {"choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": 2}}
    route.return_value = stream(piece(content="a\u2028"), piece(content="b"), piece("stop"), usage)
    reply = server.chat(model="gpt-4o", temperature=0, top_k=3).json()

    assert reply["choices"][0]["message"]["content"] == "a\u2028b"
    assert reply["usage"]["total_tokens"] == 9
    assert route.calls.last.request.headers["authorization"] == "Bearer their-key"
    assert json.loads(route.calls.last.request.content) == {
        "model": "theirs",
        "messages": HELLO,
        "stream": True,
        "stream_options": {"include_usage": True},
        "temperature": 0,
        "top_k": 3,
    }


def test_interleaved_choices_and_split_calls_are_put_together(mocked):
    server, route = mocked
    opening = {"index": 0, "id": "c1", "function": {"name": "f", "arguments": '{"a"'}}
    route.return_value = stream(
        piece(index=1, tool_calls=[opening]),
        piece(content="one"),
        piece(index=1, tool_calls=[{"index": 0, "function": {"arguments": ": 1}"}}]),
        piece("tool_calls", index=1),
        piece("length"),
    )
    first, second = server.chat(n=2).json()["choices"]
    assert (first["message"]["content"], first["finish_reason"]) == ("one", "length")
    assert second["message"]["tool_calls"][0]["function"] == {"name": "f", "arguments": '{"a": 1}'}


def test_each_way_to_fail_gets_its_error_and_the_next_turn_works(mocked):
    server, route = mocked
    too_long = {"error": {"message": "The prompt is too long", "code": "context_length_exceeded"}}
    for behaviour, status, code in [
        (httpx.ConnectError("refused"), 502, "upstream_failed"),
        (httpx.ReadTimeout("silent"), 502, "upstream_failed"),
        (httpx.Response(401, json={"error": "bad key"}), 502, "upstream_failed"),
        (httpx.Response(503, text="<html>"), 502, "upstream_failed"),
        (httpx.Response(200, text="<html>"), 502, "upstream_failed"),
        (httpx.Response(200, text="data: [1]\n\n"), 502, "upstream_failed"),
        (stream(piece(content="cut")), 502, "upstream_failed"),
        (httpx.Response(400, json=too_long), 400, "context_length_exceeded"),
        (httpx.Response(429), 429, "busy"),
    ]:
        route.side_effect = [behaviour, stream(piece("stop", content="ok"))]
        assert error_of(server.chat(), status)["code"] == code, behaviour
        assert server.chat().is_success


def test_refusals_that_vllm_gives_only_in_words_keep_their_meaning(mocked):
    server, route = mocked
    for status, said, expected in [
        (404, "The model `x` does not exist.", (404, "model_not_found", "`x`")),
        (404, "Not Found", (502, "upstream_failed", "upstream.url")),
        (
            400,
            "This model's maximum context length is 9.",
            (400, "context_length_exceeded", "prompt is too long"),
        ),
        (400, "top_k must be 1 or more.", (400, "invalid_request", "top_k")),
    ]:
        flat = {"message": said, "param": None, "code": status}
        for body in flat, {"error": flat}:
            route.return_value = httpx.Response(status, json=body)
            error = error_of(server.chat(), expected[0])
            assert (error["code"], expected[2] in error["message"]) == (expected[1], True)


@pytest.mark.parametrize("ending", [[], [{"error": {"message": "out of memory"}}]])
def test_a_stream_that_breaks_ends_in_an_error_frame(mocked, ending):
    server, route = mocked
    route.return_value = stream(piece(content="so far"), *ending)
    assert frames(server.chat(stream=True))[-1]["error"]["code"] == "upstream_failed"


def test_in_front_of_a_second_rushlight(serve, script, tmp_path):
    behind = serve(script, api_key="their-key")
    with serving(tmp_path / "front", upstream={"url": f"{behind.url}/v1", "api_key": "their-key"}) as front:
        assert front.http.get("/v1/models").json() == behind.http.get("/v1/models").json()
        assert front.http.get("/ready").is_success
        assert error_of(front.chat(model="other"), 404)["code"] == "model_not_found"

        options = {"logprobs": True, "top_logprobs": 2, "stop": "END", "n": 2}
        for said in ["Grüße 🙂 END more", "two"] * 2:
            script.say(said)
        direct, relayed = behind.chat(**options).json(), front.chat(**options).json()
        assert (relayed["choices"], relayed["usage"]) == (direct["choices"], direct["usage"])

        hold, cancelled = Hold(), script.cancelled
        script.say("a", hold)
        with front.send_raw("/v1/chat/completions", {"model": "tiny", "messages": HELLO, "stream": True}):
            assert hold.reached.wait(30)
        wait_until(lambda: script.cancelled > cancelled)
