"""MODEL@STORE, under /v1."""

import pytest

from tests.support.server import HELLO, error_of


def test_it_is_listed_after_the_models_and_can_be_retrieved(server):
    listed = server.http.get("/v1/models").json()["data"]
    assert "store" not in listed[0]
    stores = {model["id"]: model.get("store") for model in listed}
    assert [stores[name] for name in ("short", "short@docs", "short@me@home")] == [None, "docs", "me@home"]
    assert server.openai.models.retrieve("tiny@me@home").id == "tiny@me@home"
    assert error_of(server.http.get("/v1/models/tiny@dogs"), 404)["code"] == "not_found"


@pytest.mark.filterwarnings("ignore:deprecated")  # the SDK's completions
def test_each_api_cites_as_it_can(server, script, given):
    for _ in range(3):
        script.say(given.fact)
    chat = server.openai.chat.completions.create(
        model="tiny@docs", messages=[HELLO[0] | {"content": given.question}]
    )
    response = server.openai.responses.create(model="tiny@docs", input=given.question)
    completion = server.openai.completions.create(model="tiny@docs", prompt=given.question, max_tokens=99)
    assert chat.model == response.model == completion.model == "tiny@docs"
    assert chat.choices[0].message.content == response.output_text == given.fact
    assert chat.choices[0].message.annotations[0].url_citation.title == "pump.txt"
    assert response.output[-1].content[0].annotations
    assert "pump.txt" in completion.choices[0].text


def test_the_missing_half_is_the_one_that_is_named(server):
    assert error_of(server.chat(model="granite-4.0-350m@docs"), 428)["details"]["model"] == "granite-4.0-350m"
    assert "'dogs'" in error_of(server.chat(model="tiny@dogs"), 404)["message"]
    assert error_of(server.chat(model="nobody@nowhere"), 404)["code"] == "model_not_found"


def test_thinking_that_an_alias_lacks_is_reported_in_each_api(server):
    asked = {"model": "short", "messages": HELLO, "max_tokens": 9, "stream": False}
    thinking = {"thinking": {"type": "enabled", "budget_tokens": 1024}}
    for path, option in [("/v1/messages", thinking), ("/api/chat", {"think": True})]:
        assert server.http.post(path, json=asked | option).json()["rushlight"]["relaxed"]
        assert server.http.post(path, json=asked | option | {"model": "tiny"}).status_code == 400
