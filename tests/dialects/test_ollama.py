"""Ollama's API, through its own client."""

import json
import math
import time
from datetime import UTC, datetime, timedelta

import ollama
import pytest

from rushlight.api.http.dialect import Caller
from rushlight.api.ollama.chat import ChatRequest
from rushlight.api.ollama.reply import Reply
from rushlight.chat.events import Finish, Report, Usage
from rushlight.errors import RushlightError
from tests.support.families import FAMILIES
from tests.support.provisioning import wait_until
from tests.support.scripted import Hold
from tests.support.server import HELLO
from tests.support.tools import ASK, function

TOOLS = [function("get_weather", "The weather.", city={"type": "string"}), function("get_time", "The time.")]
CALLS = [("get_weather", {"city": "Oslo"}), ("get_time", {})]


@pytest.fixture
def client(server, given):
    with ollama.Client(
        server.url, headers={"Authorization": f"Bearer {given.key}"}, trust_env=False
    ) as client:
        yield client


def refusal(call, *arguments, **options):
    with pytest.raises(ollama.ResponseError) as raised:
        call(*arguments, **options)
    assert isinstance(raised.value.error, str)
    return raised.value.status_code, raised.value.error


def test_a_reply_streams_by_default_as_lines_that_join_to_the_whole(server, client, script):
    script.say("Grüße\u2028!")
    response = server.http.post("/api/chat", json={"model": "tiny:latest", "messages": HELLO})
    *pieces, last = map(json.loads, response.text.splitlines())
    assert response.headers["content-type"] == "application/x-ndjson"
    assert {(line["done"], line["model"]) for line in pieces} == {(False, "tiny:latest")}
    assert (last["done"], last["done_reason"], last["message"]["content"]) == (True, "stop", "")
    assert last["total_duration"] == sum(last[f"{part}_duration"] for part in ("load", "prompt_eval", "eval"))

    script.say("Grüße\u2028!")
    whole = client.chat("tiny", HELLO)
    assert whole.message.content == "".join(line["message"]["content"] for line in pieces) == "Grüße\u2028!"
    assert (whole.prompt_eval_count, whole.eval_count) == (len(script.requests[-1].prompt), 11)


def test_options_are_honoured_reported_or_refused(server, client, script):
    options = {"temperature": 0.5, "top_k": 7, "seed": 3, "repeat_penalty": 1.2, "num_predict": 4.0}
    script.say("one two three")
    body = {"model": "tiny", "messages": HELLO, "stream": False, "options": options | {"num_ctx": 8192}}
    reply = server.http.post("/api/chat", json=body).json()
    sampling = script.requests[-1].sampling
    assert (sampling.temperature, sampling.top_k, sampling.seed, sampling.repetition_penalty) == (
        0.5,
        7,
        3,
        1.2,
    )
    assert (reply["message"]["content"], reply["done_reason"]) == ("one ", "length")
    assert reply["rushlight"]["ignored"] == ["options.num_ctx"]

    script.say("one two three")
    assert (
        client.chat("tiny", HELLO, options={"num_predict": -1, "stop": " thr"}).message.content == "one two"
    )
    for name, asked in [
        ("options.mirostat", {"options": {"mirostat": 2}}),
        ("options.temperature", {"options": {"temperature": "hot"}}),
        ("think", {"think": True}),
        ("keep_alive", {"keep_alive": "soon"}),
        ("format", {"format": {"not": {"type": "number"}}}),
        ("images", {"images": [b"picture"]}),
        ("suffix", {"suffix": "}"}),
        ("template", {"template": "{{ .Prompt }}"}),
        ("context", {"context": [1, 2, 9000]}),
        ("system", {"raw": True, "system": "Be brief."}),
    ]:
        status, message = refusal(client.generate, "tiny", "Hi", **asked)
        assert (status, name in message) == (400, True), message


def test_results_find_their_calls_by_name_or_else_in_order(client, script):
    script.say(FAMILIES["prompted"].write(*CALLS))
    message = client.chat("tiny", ASK, tools=TOOLS).message
    assert [(call.function.name, call.function.arguments) for call in message.tool_calls] == CALLS

    results = [
        {"role": "tool", "content": "noon", "tool_name": "get_time"},
        {"role": "tool", "content": "sleet"},
    ]
    script.say("It is.")
    assert client.chat("tiny", [*ASK, message, *results], tools=TOOLS).message.content == "It is."
    assert all(result["content"] in script.prompts[-1] for result in results)
    assert "messages[1]" in refusal(client.chat, "tiny", [*ASK, *results])[1]


def test_many_calls_and_results_are_paired_by_id_before_name_before_order():
    calls = [{"id": f"c{n}", "function": {"name": f"f{n % 3}"}} for n in range(30_000)]
    results = [{"tool_call_id": "c1", "tool_name": "f0"}, {"tool_name": "f1"}, *[{"tool_name": "x"}] * 9000]
    messages = [{"role": "assistant", "tool_calls": calls}, *({"role": "tool"} | each for each in results)]
    turn = ChatRequest.model_validate({"model": "m", "messages": messages}).to_turn(Caller("", "m"))
    assert [message.tool_call_id for message in turn.messages[1:6]] == ["c1", "c4", "c0", "c2", "c3"]


def test_thinking_that_is_replayed_as_a_message_joins_its_reply():
    roles = ("user", "thinking", "assistant", "user")
    body = {"model": "m", "messages": [{"role": role, "content": role} for role in roles]}
    turn = ChatRequest.model_validate(body).to_turn(Caller("", "m"))
    assert [(m.role, m.reasoning) for m in turn.messages] == [
        ("user", None),
        ("assistant", "thinking"),
        ("user", None),
    ]


def test_a_held_answer_has_the_speed_at_which_it_was_written():
    reply = Reply(ChatRequest(model="m"))
    time.sleep(0.02)
    last = reply.line(Finish("stop", Usage(completion_tokens=10), Report("eos", tokens_per_second=1000)))
    assert last["eval_duration"] == 10_000_000


def test_format_thinking_logprobs_and_a_begun_reply(client, script, given):
    for wanted in ("json", {"type": "object", "properties": {"a": {"type": "integer"}}}):
        script.say('{"a": 1}')
        assert client.generate("tiny", "Hi", format=wanted).response == '{"a": 1}'
        assert script.requests[-1].constraint

    script.say("Hm.\n</think>\n\nYes.")
    parts = [part.message for part in client.chat(given.thinker, HELLO, think=True, stream=True)]
    assert "".join(part.thinking or "" for part in parts).strip() == "Hm."
    assert "".join(part.content for part in parts) == "Yes."

    script.say("ab")
    scored = client.chat("tiny", HELLO, logprobs=True, top_logprobs=2).logprobs
    assert [(token.token, len(token.top_logprobs)) for token in scored] == [("a", 2), ("b", 2)]

    client.chat("tiny", [*HELLO, {"role": "assistant", "content": "Good mor"}])
    assert script.prompts[-1].endswith("Good mor")


def test_generate_goes_on_from_its_context_or_takes_a_raw_prompt(client, script):
    script.say("Süß.")
    first = client.generate("tiny", "Name a taste.", system="Be brief.")
    client.generate("tiny", "Another.", context=first.context)
    assert "Name a taste." in script.prompts[-1].partition("Süß.")[0]
    too_long = list(json.dumps([["Long ago. " * 2000, "Yes."], ["Lately.", "No."]]).encode())
    kept = json.loads(bytes(client.generate("tiny", "Now.", context=too_long).context))
    assert [asked for asked, _ in kept] == ["Lately.", "Now."]
    too_many = list(json.dumps([["", ""]] * 20_000).encode())
    assert "limits.messages" in refusal(client.generate, "tiny", "Now.", context=too_many)[1]
    assert client.generate("tiny", "Once upon", raw=True).context is None
    assert script.prompts[-1].endswith("Once upon")


@pytest.mark.parametrize(("asked", "seconds"), [("1h30m", 5400), (90, 90), ("-1m", math.inf), (-1, math.inf)])
def test_an_empty_request_loads_for_as_long_as_asked(client, asked, seconds):
    assert client.generate("tiny", keep_alive=asked).done_reason == "load"
    (running,) = client.ps().models
    left = running.expires_at - datetime.now(UTC)
    assert (
        left > timedelta(days=3650) if seconds == math.inf else seconds - 60 < left.total_seconds() <= seconds
    )
    assert client.chat("tiny", keep_alive="0s").done_reason == "unload"
    assert client.ps().models == []


def test_a_store_is_chosen_as_a_model_and_its_sources_are_appended(server, client, script, given):
    names = [model.model for model in client.list().models]
    assert {"short", "short@docs", "short@me@home"} < set(names)
    script.say(given.fact)
    answer = client.generate("tiny@docs:latest", given.question).response
    assert given.fact in script.prompts[-1]
    assert "pump.txt" in answer.removeprefix(given.fact)
    assert "no vector store 'dogs'" in refusal(client.chat, "tiny@dogs", HELLO)[1]
    assert "short@docs" not in server.http.get("/v1/rag/docs/api/tags").text


def test_show_tells_what_a_model_can_do(server, client, given):
    shown = client.show("tiny@docs")
    assert shown.capabilities == ["completion", "tools"]
    context = shown.modelinfo[f"{shown.modelinfo['general.architecture']}.context_length"]
    for body in ({"name": "tiny"}, {"model": "", "name": "tiny"}, {"model": "tiny", "name": ""}):
        assert server.http.post("/api/show", json=body).json()["parameters"] == f"num_ctx {context}"
    assert "thinking" in client.show(given.thinker).capabilities
    assert refusal(client.show, "granite-4.0-350m")[0] == refusal(client.show, "llama3")[0] == 404


def test_pull_downloads_nothing_and_says_how_to_consent(server, client):
    assert [part.status for part in client.pull("tiny", stream=True)] == ["success"]
    status, message = refusal(client.pull, "granite-4.0-350m")
    assert (status, "`rushlight pull granite-4.0-350m`" in message) == (403, True)
    assert "rushlight pull" in refusal(client.pull, "hf:some/model")[1]
    assert server.http.get("/v1/provision/jobs").json()["data"] == []
    assert "not supported" in refusal(client.create, "mine", from_="tiny")[1]


def test_embeddings_are_cut_as_ollama_cuts_them_and_say_so(server, client):
    texts = ["A cat.", "word " * 1000]
    reply = server.http.post("/api/embed", json={"model": "words", "input": texts}).json()
    assert (len(reply["embeddings"]), reply["rushlight"]["inputs_cut"]) == (2, [1])
    assert client.embeddings("words", "A cat.").embedding == reply["embeddings"][0]
    assert "too long" in refusal(client.embed, "words", texts, truncate=False)[1]
    assert "dimensions" in refusal(client.embed, "words", "A cat.", dimensions=8)[1]


def test_a_failure_ends_the_stream_with_an_error_line(client, script):
    script.say("Hel", RushlightError("engine_failed", "The worker died."))
    assert refusal(list, client.chat("tiny", HELLO, stream=True))[1] == "The worker died."


def test_a_disconnect_cancels_a_silent_stream(server, script, given):
    hold, before = Hold(), script.cancelled
    script.say("Hel", hold)
    with server.http.stream("POST", "/api/chat", json={"model": "tiny", "messages": HELLO}):
        assert hold.reached.wait(30)
    wait_until(lambda: script.cancelled == before + 1)
