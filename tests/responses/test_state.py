"""Stored responses over HTTP: chains, references, restarts, expiry, and what is left on disk."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from rushlight.errors import RushlightError
from tests.responses.wire import WEATHER, calls_for, create, events, input_items, post, valid
from tests.support.scripted import Hold, Script
from tests.support.server import error_of, serving

SECRET = "xylophone-quagga"


def on_disk(home):
    return any(SECRET.encode() in path.read_bytes() for path in home.rglob("*") if path.is_file())


def texts(items):
    return [item["content"][0]["text"] for item in items]


def assert_gone(server, response):
    path = f"/v1/responses/{response['id']}"
    reference = [{"type": "item_reference", "id": response["output"][0]["id"]}]
    for reply, param in [
        (server.http.get(path), "response_id"),
        (server.http.get(f"{path}/input_items"), "response_id"),
        (server.http.delete(path), "response_id"),
        (post(server, previous_response_id=response["id"], stream=True), "previous_response_id"),
        (post(server, input=reference), "input[0].id"),
    ]:
        error = error_of(reply, 404)
        assert (error["code"], error["param"]) == ("not_found", param)


def test_a_chain_references_and_a_replay_make_one_prompt(server, script):
    script.say("Looking.", calls_for("Oslo"))
    first = create(server, tools=[WEATHER], instructions="Only for the first turn.", stream=True)
    result = {"type": "function_call_output", "call_id": first["output"][1]["call_id"], "output": "Snow"}
    hello = {"role": "user", "content": "Hello"}
    references = [
        {"type": "item_reference", "id": first["output"][0]["id"]},
        {"id": first["output"][1]["id"]},
    ]

    chained = create(server, tools=[WEATHER], previous_response_id=first["id"], input=[result])
    create(server, tools=[WEATHER], input=[hello, *references, result])
    create(server, tools=[WEATHER], input=[hello, *first["output"], result], store=False)

    assert script.prompts[-3] == script.prompts[-2] == script.prompts[-1]
    assert f"Looking.{calls_for('Oslo')}" in script.prompts[-1]
    assert input_items(server, chained["id"])[1:3] == first["output"]


def test_branches_do_not_see_each_other(server, script):
    root = create(server, input="root")
    create(server, input="left", previous_response_id=root["id"])
    right = create(server, input="right", previous_response_id=root["id"])

    assert texts(input_items(server, right["id"])) == ["root", "ok", "right"]


def test_the_sdk_pages_through_items_whose_ids_repeat(server):
    items = [{"id": "same", "role": "user", "content": str(number)} for number in range(7)]
    response_id = create(server, input=items)["id"]

    listed = server.openai.responses.input_items.list(response_id, limit=3)

    assert [item.content[0].text for item in listed] == list("6543210")
    reply = server.http.get(f"/v1/responses/{response_id}/input_items?after=other")
    assert error_of(reply, 400)["param"] == "after"


def test_a_deleted_response_is_erased_once_nothing_continues_it(server):
    home = server.parts.settings.home
    first = create(server, input=SECRET)
    second = create(server, input="More", previous_response_id=first["id"])

    server.openai.responses.delete(first["id"])
    assert_gone(server, first)
    assert texts(input_items(server, second["id"])) == [SECRET, "ok", "More"]
    assert on_disk(home)

    server.openai.responses.delete(second["id"])
    assert not on_disk(home)


def test_deleting_the_previous_response_during_a_turn_loses_nothing(server, script):
    first, hold = create(server, input="One"), Hold()
    script.say(hold, "Done")

    with ThreadPoolExecutor() as pool:
        second = pool.submit(create, server, input="Two", previous_response_id=first["id"])
        assert hold.reached.wait(30)
        server.openai.responses.delete(first["id"])
        hold.released.set()

    assert texts(input_items(server, second.result()["id"])) == ["One", "ok", "Two"]


@pytest.mark.parametrize("stream", [False, True])
def test_store_false_leaves_nothing_on_disk(server, script, stream):
    script.say(SECRET)
    response = create(server, input=SECRET, instructions=SECRET, store=False, stream=stream)

    assert response["store"] is False
    assert_gone(server, response)
    assert not on_disk(server.parts.settings.home)


def test_a_response_that_cannot_be_stored_is_not_called_complete(server, monkeypatch):
    def full(*_):
        raise RushlightError("insufficient_disk", "The disk is full.")

    monkeypatch.setattr(server.parts.responses, "save", full)

    assert error_of(post(server), 507)["code"] == "insufficient_disk"
    assert [event["type"] for event in events(server)[-2:]] == ["response.failed", "error"]


def test_references_cannot_multiply_past_the_body_limit(serve):
    server = serve(Script(), limits={"json_bytes": 2000})
    (item,) = input_items(server, create(server, input="x" * 1000)["id"])

    assert error_of(post(server, input=[{"id": item["id"]}] * 3), 413)["param"] == "input"


def test_it_survives_a_restart_can_be_switched_off_and_expires(home):
    script = Script()
    with serving(home, script) as server:
        first = create(server, input=SECRET)
    with serving(home, script) as server:
        assert valid(server.http.get(f"/v1/responses/{first['id']}")) == first
        create(server, previous_response_id=first["id"])
        assert SECRET in script.prompts[-1]

    with serving(home, script, responses={"store": False, "ttl_seconds": 0.001}) as server:
        assert_gone(server, first)
        unstored = create(server, input=SECRET, store=True)
        assert (unstored["store"], unstored["rushlight"]["ignored"]) == (False, ["store"])
        assert "responses.store" in error_of(post(server, previous_response_id="x"), 404)["message"]
    assert not on_disk(home)


def test_a_running_server_erases_what_expires(serve, home):
    server = serve(Script(), responses={"ttl_seconds": 0.05})
    response = create(server, input=SECRET)

    while on_disk(home):
        time.sleep(0.05)
    assert_gone(server, response)
