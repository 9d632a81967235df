import copy

import pytest
from openai.types import Completion

from rushlight.errors import RushlightError
from rushlight_provisioning import Provisioner
from tests.support.provisioning import pull
from tests.support.scripted import Hold
from tests.support.server import error_of, frames
from tests.support.tiny import write_checkpoint


@pytest.fixture(scope="module")
def server(serve_module):
    return serve_module(engine={"context": 256}, limits={"prompts": 3})


def post(server, **body):
    return server.http.post("/v1/completions", json={"model": "tiny", "prompt": "Once"} | body)


def valid(body):
    """The SDK's type lacks two nulls of the protocol: an open choice's reason, a first token's score."""
    checked = copy.deepcopy(body)
    for choice in checked["choices"]:
        choice["finish_reason"] = choice["finish_reason"] or "stop"
        if (logprobs := choice["logprobs"]) and logprobs["token_logprobs"][:1] == [None]:
            del logprobs["token_logprobs"][0], logprobs["top_logprobs"][0]
    Completion.model_validate(checked, strict=True)
    return body


def complete(server, **body):
    reply = post(server, **body)
    assert reply.status_code == 200, reply.text
    return valid(reply.json())


@pytest.mark.filterwarnings("ignore:deprecated")  # The SDK marks this whole route so.
def test_a_prompt_goes_to_the_model_with_no_template(server, script):
    script.say(" upon a time. The end")

    completion = server.openai.completions.create(model="tiny", prompt="Once", stop=".", best_of=1, suffix="")

    assert script.prompts[-1] == "Once"
    assert (completion.choices[0].text, completion.choices[0].finish_reason) == (" upon a time", "stop")
    assert completion.rushlight["ignored"] == []


def test_a_list_gives_n_choices_a_prompt_and_streams_the_same(server, script):
    body = {"prompt": ["a", "bc"], "n": 2, "echo": True, "max_tokens": 3}
    for text in ["1", "é", "345678", ""] * 2:
        script.say(text)

    whole = complete(server, **body)
    *chunks, usage, done = frames(post(server, stream=True, stream_options={"include_usage": True}, **body))

    expected = [(0, "a1", "stop"), (1, "aé", "stop"), (2, "bc345", "length"), (3, "bc", "stop")]
    assert [(c["index"], c["text"], c["finish_reason"]) for c in whole["choices"]] == expected
    pieces = [valid(chunk)["choices"][0] for chunk in chunks]
    for index, text, reason in expected:
        own = [piece for piece in pieces if piece["index"] == index]
        assert "".join(piece["text"] for piece in own) == text
        assert [piece["finish_reason"] for piece in own] == [None] * (len(own) - 1) + [reason]
    assert (whole["usage"]["prompt_tokens"], whole["usage"]["completion_tokens"]) == (3, 6)
    assert (valid(usage)["usage"], done) == (whole["usage"], "[DONE]")


@pytest.mark.parametrize(("prompt", "tokens"), [([5, 6], [(5, 6)]), ([[5], [6, 7]], [(5,), (6, 7)])])
def test_token_ids_are_prompts_too(server, script, prompt, tokens):
    assert len(complete(server, prompt=prompt)["choices"]) == len(tokens)
    assert [request.prompt for request in script.requests[-len(tokens) :]] == tokens


def test_logprobs_point_into_the_prompt_and_the_text(server, script):
    script.say("aébc")

    logprobs = complete(server, logprobs=2, stop="bx")["choices"][0]["logprobs"]

    assert logprobs["tokens"] == ["a", "bytes:\\xc3", "bytes:\\xa9", "b", "c"]
    assert logprobs["text_offset"] == [4, 5, 5, 6, 7]
    assert [len(top) for top in logprobs["top_logprobs"]] == [2] * 5


def test_echo_scores_a_prompt_as_generation_scored_it(serve, home, tmp_path):
    # On int8, a prefill and single steps round differently.
    reference = f"{write_checkpoint(tmp_path / 'exact')}:fp32"
    model = pull(Provisioner(home), reference).facts.id
    server = serve()
    tokens = server.http.post("/v1/tokenize", json={"model": model, "prompt": "xyz"}).json()["tokens"]
    letters = {str(token): 100 for token in tokens}
    options = {"model": model, "logprobs": 1}
    written = complete(server, max_tokens=4, temperature=0, logit_bias=letters, **options)["choices"][0]

    scored = complete(server, prompt="Once" + written["text"], max_tokens=0, echo=True, **options)

    logprobs = scored["choices"][0]["logprobs"]
    assert (logprobs["tokens"], logprobs["text_offset"]) == (list("Once" + written["text"]), list(range(8)))
    assert logprobs["token_logprobs"][0] is logprobs["top_logprobs"][0] is None
    assert logprobs["token_logprobs"][4:] == pytest.approx(written["logprobs"]["token_logprobs"], abs=1e-3)
    assert scored["usage"]["completion_tokens"] == 0


@pytest.mark.parametrize(
    ("body", "param", "code"),
    [
        ({"suffix": "end"}, "suffix", "unsupported_option"),
        ({"best_of": 2}, "best_of", "unsupported_option"),
        ({"response_format": {"type": "json_object"}}, "response_format", "unsupported_option"),
        ({"prompt": None}, "prompt", "invalid_request"),
        ({"prompt": []}, "prompt", "invalid_request"),
        ({"prompt": ["a", ""]}, "prompt[1]", "invalid_request"),
        ({"prompt": ["a", 1]}, "prompt[1]", "invalid_request"),
        ({"prompt": [10**9]}, "prompt", "invalid_request"),
        ({"prompt": list("abcd")}, "prompt", "invalid_request"),
        ({"prompt": "x" * 300}, "prompt", "context_length_exceeded"),
        ({"n": 9}, "n", "invalid_request"),
        ({"logprobs": True}, "logprobs", "invalid_request"),
    ],
)
def test_refusals_come_before_the_stream(server, body, param, code):
    error = error_of(post(server, stream=True, **body), 400)
    assert (error["code"], error["param"]) == (code, param)


def test_a_later_failure_is_a_status_or_an_error_frame(server, script):
    too_long = ["a", "x" * 300]
    assert error_of(post(server, prompt=too_long), 400)["code"] == "context_length_exceeded"
    assert (
        frames(post(server, prompt=too_long, stream=True))[-1]["error"]["code"] == "context_length_exceeded"
    )
    script.say("a", RushlightError("engine_failed", "The worker died."))
    assert frames(post(server, stream=True))[-1]["error"]["code"] == "engine_failed"


@pytest.mark.parametrize("stream", [False, True])
def test_a_disconnect_cancels_the_rest_of_the_list(server, script, stream):
    hold = Hold()
    script.say("a", hold)

    with server.send_raw("/v1/completions", {"model": "tiny", "prompt": ["one", "two"], "stream": stream}):
        assert hold.reached.wait(30)
    complete(server, prompt="next")

    assert script.prompts[-2:] == ["one", "next"]
