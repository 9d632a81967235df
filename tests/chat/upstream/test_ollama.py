"""In front of a mock of Ollama, which says what 0.24 said."""

import json

import httpx
import pytest

from rushlight.state.encoders import Encoders
from tests.chat.upstream.wire import UPSTREAM, piece, sent, stream
from tests.rag.asking import ask, index
from tests.support.embedder import WordEmbedder
from tests.support.real_models import EMBEDDER
from tests.support.server import HELLO, error_of
from tests.support.tools import function, named

NATIVE = UPSTREAM.replace("/v1", "/api/chat")
DONE = {
    "message": {"content": ""},
    "done": True,
    "done_reason": "stop",
    "prompt_eval_count": 9,
    "eval_count": 2,
}


def lines(*messages):
    replies = [*({"message": message, "done": False} for message in messages), DONE]
    return httpx.Response(200, text="".join(f"{json.dumps(reply)}\n" for reply in replies))


def with_a_small_context(request):
    body = json.loads(request.content)
    if body.get("truncate", True) or sum(len(message["content"]) for message in body["messages"]) < 700:
        return lines({"content": "It passed."})
    return httpx.Response(400, json={"error": "the input length exceeds the context length"})


@pytest.fixture
def native(mock):
    silently_cut = piece("stop", content="cut") | {"system_fingerprint": "fp_ollama"}
    mock.post(f"{UPSTREAM}/chat/completions").side_effect = lambda request: stream(silently_cut)
    return mock.post(NATIVE)


def test_a_long_prompt_is_refused_or_truncated_in_the_open(front, native):
    native.side_effect = with_a_small_context
    messages = [*({"role": role, "content": "x" * 99} for role in ["user", "assistant"] * 9), *HELLO]
    assert error_of(front.chat(messages=messages), 400)["code"] == "context_length_exceeded"
    dropped = front.chat(messages=messages, truncation="auto").json()["rushlight"]["messages_dropped"]
    assert (sent(native)[-1]["messages"], dropped < 18) == (messages[dropped:], True)


def test_only_sources_that_the_model_saw_are_listed(front, native, monkeypatch):
    monkeypatch.setattr(Encoders, "get", lambda self, name: WordEmbedder(EMBEDDER))
    native.side_effect = with_a_small_context
    trials = " ".join(f"The Aquilo pump passed trial number {number}." for number in range(60))
    index(front, "docs", {"trials.txt": (trials, {})})
    reply = ask(front, "Summarise trials.txt").json()
    assert native.call_count > 2
    assert reply.get("rushlight", reply)["sources"]
    assert all(
        source["text"] in sent(native)[-1]["messages"][-1]["content"]
        for source in reply["rushlight"]["sources"]
    )


def test_options_history_reasoning_and_calls_cross_over(front, native):
    call = {"function": {"name": "f", "arguments": {"a": 1}}}
    native.return_value = lines({"thinking": "Hm."}, {"tool_calls": [call, call]})
    past = {
        "role": "assistant",
        "reasoning_content": "Ask.",
        "tool_calls": [{"id": "c", "function": {"name": "f"}}],
    }
    messages = [*HELLO, past, {"role": "tool", "tool_call_id": "c", "content": "1"}]
    options = {"max_completion_tokens": 5, "repetition_penalty": 1.1, "stop": "x", "reasoning_effort": "low"}
    reply = front.chat(messages=messages, tools=[function("f")], **options).json()

    (body,) = sent(native)
    assert body["options"] == {"num_predict": 5, "repeat_penalty": 1.1, "stop": ["x"]}
    assert (body["think"], body["messages"][1]["thinking"], body["messages"][2]["tool_name"]) == (
        "low",
        "Ask.",
        "f",
    )
    message = reply["choices"][0]["message"]
    assert [call["function"]["arguments"] for call in message["tool_calls"]] == ['{"a": 1}'] * 2
    assert (message["reasoning_content"], reply["usage"]["total_tokens"]) == ("Hm.", 11)


def test_a_named_tool_is_forced_through_a_format(front, native):
    native.return_value = lines({"content": '{"name": "f", '}, {"content": '"arguments": {}}'})
    (choice,) = front.chat(tools=[function("g"), function("f")], tool_choice=named("f")).json()["choices"]
    assert [form["properties"]["name"] for form in sent(native)[0]["format"]["anyOf"]] == [{"enum": ["f"]}]
    assert (choice["message"]["content"], choice["finish_reason"]) == (None, "tool_calls")


def test_what_it_lacks_is_named(front, native, mock):
    native.return_value = httpx.Response(404, json={"error": "model 'nope' not found"})
    assert error_of(front.chat(model="nope"), 404)["code"] == "model_not_found"
    assert error_of(front.chat(n=2), 400)["param"] == "n"
    mock.get(f"{UPSTREAM}/models").respond(json={"object": "list", "data": None})
    assert front.http.get("/v1/models").json()["data"] == []


def test_under_an_alias_a_model_that_cannot_think_answers_without(serve, native):
    refusal = httpx.Response(400, json={"error": '"tiny" does not support thinking'})
    native.side_effect = lambda request: (
        refusal if b'"think"' in request.content else lines({"content": "Hi"})
    )
    server = serve(upstream={"url": UPSTREAM}, aliases={"gpt-5": "tiny"})
    (relaxed,) = server.chat(model="gpt-5", reasoning_effort="low").json()["rushlight"]["relaxed"]
    assert relaxed["keyword"] == "reasoning_effort"
    assert "thinking" in error_of(server.chat(reasoning_effort="low"), 400)["message"]


def test_behind_a_proxy_that_passes_only_v1_it_still_answers(serve, native, caplog):
    native.return_value = httpx.Response(404, text="404 page not found")
    server = serve(upstream={"url": UPSTREAM})
    for reply in server.chat().json(), server.chat().json():
        assert reply["choices"][0]["message"]["content"] == "cut"
        assert reply["rushlight"]["relaxed"] == [{"tool": None, "path": "", "keyword": "truncation"}]
    assert (native.call_count, "may cut long prompts" in caplog.text) == (1, True)
