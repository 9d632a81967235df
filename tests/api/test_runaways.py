"""What a client sees of a reply that would never end."""

import json

import pytest
from pydantic import BaseModel

from tests.support.server import frames

SONG = "Here it is. " + "It goes on and on, my friends. " * 60


@pytest.fixture(scope="module")
def server(serve_module):
    return serve_module()


def ending(reply):
    return reply["choices"][0]["finish_reason"], reply["rushlight"]["stop_reason"]


def test_a_cycle_ends_an_uncapped_reply_alike_whole_and_streamed(server, script):
    for _ in range(2):
        script.say(SONG)
    whole, chunks = server.chat().json(), frames(server.chat(stream=True))[:-1]
    text = whole["choices"][0]["message"]["content"]
    assert ending(whole) == ending(chunks[-1]) == ("length", "repetition")
    assert text == "".join(chunk["choices"][0]["delta"].get("content") or "" for chunk in chunks)
    assert SONG.startswith(text)
    assert len(text) < 600
    assert script.cancelled == 2


@pytest.mark.parametrize(
    "options",
    [
        {"max_tokens": 3000},
        {"ignore_eos": True},
        {"messages": [{"role": "system", "content": SONG}, {"role": "user", "content": "Copy it."}]},
        {"prediction": {"type": "content", "content": SONG}},
    ],
    ids=["capped", "ignore_eos", "copied", "predicted"],
)
def test_a_reply_that_is_capped_or_copied_may_repeat(server, script, options):
    script.say(SONG)
    assert server.chat(**options).json()["choices"][0]["message"]["content"] == SONG


def test_an_earlier_runaway_is_no_licence_for_the_next(server, script):
    script.say(SONG)
    history = [("user", "Sing."), ("assistant", SONG), ("user", "Go on.")]
    reply = server.chat(messages=[{"role": role, "content": text} for role, text in history]).json()
    assert ending(reply) == ("length", "repetition")


def test_a_typed_reply_parses_though_the_model_would_never_stop(serve):
    class City(BaseModel):
        name: str
        population: int

    reply = serve().openai.responses.parse(
        model="tiny",
        input="Describe Paris.",
        text_format=City,
        extra_body={"logit_bias": {str(ord("1")): 100}},
    )
    assert (reply.status, reply.rushlight["stop_reason"]) == ("completed", "repetition_closed")
    assert reply.output_parsed.population == int("1" * 19)  # One more digit would not fit an int64.
    assert len(json.loads(reply.output_text)["name"]) < 500
