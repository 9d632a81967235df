"""One conversation: sending, stopping, failing, and what becomes of the words that were typed."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.support.page import ask, button, finished, message, press, send
from tests.support.provisioning import wait_until
from tests.support.scripted import Hold, Script
from tests.support.server import serving

pytestmark = pytest.mark.system


def test_an_answer_streams_stops_and_is_remembered(visit, server, script):
    page = visit(server)
    script.say("Once **upon** a time", Hold(), " never seen")
    expect(button(page, "Send")).to_be_enabled()
    message(page).fill("A story")
    button(page, "Send").dblclick(delay=30)
    answer = page.get_by_role("article")
    expect(answer.locator("strong")).to_have_text("upon")
    expect(answer).to_contain_text("a time")
    assert not script.cancelled

    press(page, "Stop")
    expect(answer).to_contain_text("Stopped")
    expect(message(page)).to_be_focused()
    wait_until(lambda: script.cancelled)
    ask(page, "Go on")
    assert "A story<|im_end|>\n<|im_start|>assistant\nOnce **upon** a time<|im_end|>" in script.prompts[-1]

    script.say("Left behind", Hold())
    expect(send(page, "More")).to_contain_text("Left behind")
    press(page, "New chat")
    ask(page, "Afresh")
    assert script.prompts[-1] == "<|im_start|>user\nAfresh<|im_end|>\n<|im_start|>assistant\n"


def test_a_chat_goes_on_past_the_context_and_nothing_typed_is_lost(visit, server, script):
    page = visit(server)
    script.say("story " * 5000)
    expect(ask(page, "A short story")).to_contain_text("began to repeat itself")
    press(page, "New chat")
    script.say(" ".join(map(str, range(2000))))
    expect(ask(page, "A long story")).to_contain_text("stops there")
    answer = ask(page, "Hi")
    expect(answer.locator(".prose")).to_have_text("ok")
    expect(answer.locator(".caveat")).not_to_have_count(0)

    send(page, "word " * 5000)
    expect(page.locator("#composer-problem")).to_contain_text("too long")
    expect(message(page)).to_have_value(("word " * 5000).strip())
    expect(page.get_by_role("article")).to_have_count(2)

    message(page).fill("A draft")
    page.reload()
    expect(page.get_by_role("article")).to_have_count(2)
    press(page, "New chat")
    expect(page.get_by_role("article")).to_have_count(0)
    expect(message(page)).to_have_value("A draft")


def test_a_refusal_or_failure_is_explained_and_can_be_retried(visit, server, script):
    page = visit(server)
    server.http.post("/v1/device", json={"thermal": "critical"})
    refusal = server.chat().json()["error"]["message"]
    expect(ask(page, "Hello").get_by_role("alert")).to_have_text(refusal)
    expect(page.locator("#open-machine")).to_contain_text("Too hot to answer")

    server.http.post("/v1/device", json={"thermal": "nominal"})
    script.say("Half an ans", RuntimeError())
    press(page, "Try again")
    expect(page.get_by_role("article")).to_contain_text("Half an ans")
    expect(page.get_by_role("article").get_by_role("alert")).to_contain_text("fault")

    script.say("Whole")
    press(page, "Try again")
    expect(page.locator(".prose")).to_have_text(["Whole"])
    assert script.prompts[-1] == script.prompts[-2]

    page.route("**/chat/completions", lambda route: route.fulfill(status=502, body="<h1>Bad</h1>"), times=1)
    expect(ask(page, "Hello").get_by_role("alert")).to_contain_text("HTTP 502")
    frame = 'data: {"choices":[{"delta":{"reasoning_content":"Hmm","content":"Half"}}]}\n\n'
    page.route("**/chat/completions", lambda route: route.fulfill(body=frame), times=1)
    answer = ask(page, "Hello")
    expect(answer.get_by_role("alert")).to_have_text("The connection ended before the reply did.")
    expect(answer.locator(".prose")).to_have_text("Half")
    expect(answer.locator("details p")).to_have_text("Hmm")


def test_a_message_that_the_model_never_saw_is_marked_and_can_be_sent_again(visit, server, script):
    page = visit(server)
    script.say(hold := Hold())
    stopped = send(page, "Stopped early")
    expect(stopped).to_contain_text("Reading…")
    page.keyboard.press("Escape")
    expect(stopped).to_contain_text("Not sent")
    assert hold.reached.is_set()

    page.context.set_offline(True)
    offline = ask(page, "Still there?")
    expect(offline).to_contain_text("cannot be reached")
    expect(offline).to_contain_text("Not sent")
    expect(page.locator("#unreachable")).to_be_visible()

    page.context.set_offline(False)
    expect(page.locator("#unreachable")).to_be_hidden()
    press(offline, "Try again")
    expect(offline.locator(".prose")).to_have_text("ok")
    assert "Stopped early" not in script.prompts[-1]
    press(stopped, "Discard")
    expect(page.locator(".question")).to_have_text(["Still there?"])
    expect(page.locator("#view-title")).to_have_text("Still there?")


def test_a_queued_turn_says_that_it_waits(visit, server, script):
    page = visit(server)
    script.say(hold := Hold())
    with ThreadPoolExecutor() as pool:
        pool.submit(server.chat)
        try:
            assert hold.reached.wait(60)
            answer = send(page, "Hello")
            expect(answer).to_contain_text("Waiting for another answer")
        finally:
            hold.released.set()
    expect(answer.locator(".prose")).to_have_text("ok")


def test_a_frozen_server_is_noticed(visit, server):
    page = visit(server)
    expect(button(page, "Send")).to_be_enabled()
    page.evaluate("void (AbortSignal.timeout = AbortSignal.timeout.bind(AbortSignal, 300))")
    held = []
    page.route("**/v1/**", lambda route: held.append(route))

    answer = ask(page, "Hello")

    expect(answer.get_by_role("alert")).to_contain_text("not responding")
    expect(page.locator("#unreachable")).to_contain_text("not responding")
    expect(button(answer, "Try again")).to_be_visible()
    page.unroute_all(behavior="ignoreErrors")


def test_a_key_is_asked_for_once_and_a_server_that_stops_says_so(visit, home):
    with serving(home, script := Script(), api_key="right key") as server:
        page = visit(server)
        for key, problem in (("wrong ☃", ""), ("right key", "That is not this server's key.")):
            expect(page.locator("#key-problem")).to_have_text(problem)
            expect(page.get_by_label("API key", exact=True)).to_be_focused()
            page.keyboard.insert_text(key)
            page.keyboard.press("Enter")
        expect(page.locator("#welcome")).to_contain_text("tiny will answer")
        page.reload()
        expect(button(page, "Send")).to_be_enabled()

        script.say("Thinking", Hold())
        page.keyboard.type("one")
        page.keyboard.press("Shift+Enter")
        page.keyboard.type("two\n")
        answer = page.get_by_role("article")
        expect(answer).to_contain_text("Thinking")
        assert "one\ntwo" in script.prompts[-1]
    expect(finished(answer)).to_contain_text("The server was stopped")
    expect(button(answer, "Try again")).to_be_visible()


def test_an_upstream_model_answers_at_once(visit, server, script, tmp_path):
    with serving(tmp_path / "front", upstream={"url": f"{server.url}/v1"}) as front:
        page = visit(front)
        expect(page.locator("#welcome")).to_contain_text("go to the model at 127.0.0.1")
        expect(page.locator("#model-note")).to_have_text("Answered by the upstream server")
        script.say("From afar")
        expect(ask(page, "Hello").locator(".prose")).to_have_text("From afar")
