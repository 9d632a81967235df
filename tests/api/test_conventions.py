"""What apps that were written for other local servers send, and what they cannot ask for."""

import pytest

from rushlight.chat.vocabulary import Vocabulary
from tests.support.real_models import CHAT_MODEL
from tests.support.server import HELLO, error_of
from tests.support.tools import function

BEGUN = {"role": "assistant", "content": "The days are Monday, Tuesday, Wednes"}


@pytest.fixture(scope="module")
def server(serve_module):
    return serve_module(engine={"context": 512}, chat={"truncation": "auto"}, limits={"messages": 50})


def test_a_real_model_goes_on_from_the_middle_of_a_word(real_server):
    messages = [{"role": "user", "content": "List the days of the week."}, BEGUN]
    options = {"max_tokens": 2, "temperature": 0, "continue_final_message": True}
    reply = real_server.chat(model=CHAT_MODEL, messages=messages, **options).json()
    assert reply["choices"][0]["message"]["content"].startswith("day")


@pytest.mark.parametrize(
    "body",
    [
        {"messages": [*HELLO, BEGUN], "continue_final_message": True, "add_generation_prompt": False},
        {"messages": [*HELLO, BEGUN | {"prefix": True}]},
    ],
)
def test_only_the_new_words_come_back(server, script, body):
    script.say("day")
    reply = server.chat(**body).json()
    assert (reply["choices"][0]["message"]["content"], reply["rushlight"]["ignored"]) == ("day", [])
    assert script.prompts[-1].endswith(f"assistant\n{BEGUN['content']}")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"messages": HELLO}, "the assistant's"),
        ({"response_format": {"type": "json_object"}}, "response_format"),
        ({"tools": [function("f")], "tool_choice": "required"}, "tool_choice"),
    ],
)
def test_what_cannot_be_continued_is_refused_by_name(server, body, cause):
    error = error_of(server.chat(**{"messages": [*HELLO, BEGUN], "continue_final_message": True} | body), 400)
    assert (error["param"], cause in error["message"]) == ("continue_final_message", True)


@pytest.mark.parametrize(
    ("route", "body", "cap"),
    [
        ("chat/completions", {"messages": HELLO}, "max_tokens"),
        ("chat/completions", {"messages": HELLO}, "max_completion_tokens"),
        ("completions", {"prompt": "Hello"}, "max_tokens"),
        ("responses", {"input": "Hello"}, "max_output_tokens"),
    ],
)
def test_a_cap_of_minus_one_is_no_cap(server, script, route, body, cap):
    def post(value):
        return server.http.post(f"/v1/{route}", json={"model": "tiny", cap: value, **body})

    assert post(-1).is_success
    assert script.requests[-1].max_tokens == 512 - len(script.requests[-1].prompt)
    assert error_of(post(-2), 400)["param"] == cap


def test_a_chat_goes_on_after_an_answer_that_filled_the_context(server, script):
    script.say("la " * 500)
    answer = server.chat().json()["choices"][0]
    assert answer["finish_reason"] == "length"
    messages = [*HELLO, answer["message"], {"role": "user", "content": "Hi"}]

    report = server.chat(messages=messages).json()["rushlight"]
    assert (report["messages_dropped"], report["characters_cut"] > 0) == (1, True)
    assert "[...]" in script.prompts[-1]
    response = server.http.post("/v1/responses", json={"model": "tiny", "input": messages}).json()
    assert (response["truncation"], response["rushlight"]["characters_cut"]) == (
        "auto",
        report["characters_cut"],
    )
    assert (
        error_of(server.chat(messages=messages, truncation="disabled"), 400)["code"]
        == "context_length_exceeded"
    )


@pytest.mark.parametrize(
    ("route", "key", "limit"),
    [("chat/completions", "messages", 50), ("chat/completions", "tools", 128), ("responses", "input", 50)],
)
def test_lists_are_counted_before_their_items_are_read(server, route, key, limit):
    error = error_of(server.http.post(f"/v1/{route}", json={"model": "tiny", key: [None] * 200}), 400)
    assert (error["param"], error["details"]) == (key, {"limit": limit, "given": 200})


@pytest.mark.parametrize("truncation", ["auto", "disabled"])
def test_only_the_start_of_an_enormous_question_is_tokenised(server, monkeypatch, truncation):
    lengths, encode = [], Vocabulary.encode
    monkeypatch.setattr(
        Vocabulary,
        "encode",
        lambda self, text, **options: lengths.append(len(text)) or encode(self, text, **options),
    )
    refusal = server.chat(messages=[{"role": "user", "content": "word " * 400_000}], truncation=truncation)
    assert error_of(refusal, 400)["code"] == "context_length_exceeded"
    assert max(lengths) <= 2**16
