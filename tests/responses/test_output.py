"""What a turn's events become, whole and streamed."""

import json

import openai
import pytest

from rushlight.api.http import streams
from rushlight.errors import RushlightError
from tests.responses.wire import WEATHER, calls_for, create, events, kinds, post, text_of, valid
from tests.support.families import FAMILIES
from tests.support.scripted import Hold, Script
from tests.support.server import error_of

both_ways = pytest.mark.parametrize("stream", [False, True])


@both_ways
def test_text_and_usage(server, script, stream):
    script.say("Hé 😀\u2028!")

    response = create(server, stream=stream, metadata={"job": "7"}, colour="red", text={"font": "serif"})

    assert (response["status"], text_of(response)) == ("completed", "Hé 😀\u2028!")
    usage = response["usage"]
    assert (usage["input_tokens"], usage["output_tokens"]) == (len(script.requests[-1].prompt), 12)
    assert response["metadata"] == {"job": "7"}
    assert response["rushlight"]["ignored"] == ["colour", "text.font"]
    assert valid(server.http.get(f"/v1/responses/{response['id']}")) == response


@both_ways
def test_an_empty_answer_is_still_a_message(server, script, stream):
    script.say()
    assert text_of(create(server, stream=stream)) == ""


@both_ways
def test_calls_follow_the_message(server, script, stream):
    script.say("Let me look.", calls_for("Oslo", "Lima"))

    response = create(server, stream=stream, tools=[WEATHER])

    assert kinds(response) == ["message", "function_call", "function_call"]
    calls = response["output"][1:]
    assert [json.loads(call["arguments"]) for call in calls] == [{"city": "Oslo"}, {"city": "Lima"}]
    assert calls[0]["call_id"] != calls[1]["call_id"]


@both_ways
def test_the_cap_makes_it_incomplete(server, script, stream):
    script.say("abcdef")

    response = create(server, stream=stream, max_output_tokens=3)

    assert (response["status"], response["output"][0]["status"]) == ("incomplete", "incomplete")
    assert (text_of(response), response["incomplete_details"]) == ("abc", {"reason": "max_output_tokens"})


@both_ways
@pytest.mark.parametrize(
    ("asked", "others"), [({"include": ["message.output_text.logprobs"]}, 0), ({"top_logprobs": 2}, 2)]
)
def test_logprobs(server, stream, asked, others):
    logprobs = create(server, stream=stream, **asked)["output"][0]["content"][0]["logprobs"]
    assert [(each["token"], len(each["top_logprobs"])) for each in logprobs] == [("o", others), ("k", others)]


def test_reasoning_is_an_item_that_goes_back_to_the_model(serve, tmp_path):
    script, template = Script(), tmp_path / "qwen3.jinja"
    template.write_text(FAMILIES["qwen3"].template)
    server = serve(script, chat={"template": template})
    call = FAMILIES["qwen3"].write(("get_weather", {"city": "Oslo"}))

    for stream, summary in [(False, None), (True, None), (True, "auto")]:
        options = {"reasoning": {"effort": "low", "summary": summary}, "tools": [WEATHER]}
        script.say("Look it up.\n</think>\n\n", call)
        first = create(server, stream=stream, **options)
        thought, called = first["output"]
        assert thought["summary" if summary else "content"][0]["text"].strip() == "Look it up."
        assert first["usage"]["output_tokens_details"]["reasoning_tokens"] > 0

        script.say("Still thinking")
        result = {"type": "function_call_output", "call_id": called["call_id"], "output": "Snow"}
        items = [{"role": "user", "content": "Hello"}, thought, called, result]
        cut = create(server, stream=stream, input=items, max_output_tokens=5, **options)
        assert "Look it up." in script.prompts[-1]
        assert [(item["type"], item["status"]) for item in cut["output"]] == [("reasoning", "incomplete")]


def test_a_failure_after_the_headers_ends_in_failed_and_an_error(server, script):
    script.say("So f", RushlightError("engine_failed", "The worker died."))

    *_, failed, error = events(server)

    response = failed["response"]
    assert (failed["type"], response["error"]["message"]) == ("response.failed", "The worker died.")
    assert (text_of(response), response["output"][0]["status"]) == ("So f", "incomplete")
    assert error["code"] == error["error"]["code"] == "engine_failed"
    assert valid(server.http.get(f"/v1/responses/{response['id']}")) == response


def test_a_failure_never_looks_like_success(server, script):
    for _ in range(2):
        script.say("So f", RushlightError("engine_failed", "The worker died."))

    assert error_of(post(server), 500)["code"] == "engine_failed"
    with pytest.raises(openai.APIError, match="The worker died"):
        list(server.openai.responses.create(model="tiny", input="Hello", stream=True))


def test_a_silent_stream_is_kept_alive_with_valid_events(server, script, monkeypatch):
    monkeypatch.setattr(streams, "_KEEP_ALIVE_SECONDS", 0.02)
    hold, pieces = Hold(), []
    script.say("a", hold, "b")

    with server.openai.responses.stream(model="tiny", input="Hello") as stream:
        for event in stream:
            if event.type == "response.output_text.delta":
                pieces.append(event.snapshot)
            elif event.type == "response.in_progress" and pieces:
                hold.released.set()
        assert stream.get_final_response().output_text == "ab"
    assert pieces == ["a", "ab"]


@both_ways
def test_a_disconnect_cancels_the_turn(server, script, stream):
    hold, cancelled = Hold(), script.cancelled
    script.say("a", hold)

    with server.send_raw("/v1/responses", {"model": "tiny", "input": "Hello", "stream": stream}):
        assert hold.reached.wait(30)

    assert text_of(create(server)) == "ok"
    assert script.cancelled == cancelled + 1
