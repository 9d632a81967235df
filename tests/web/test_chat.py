"""Chatting on a server that has a model already."""

import pytest
from playwright.sync_api import expect

from tests.support.page import ask, button, overflows, send
from tests.support.provisioning import wait_until
from tests.support.scripted import Hold
from tests.support.server import serving

pytestmark = pytest.mark.system


def test_an_answer_streams_stops_and_is_remembered(visit, server, script):
    page = visit(server)
    script.say("Once **upon** a time", Hold(), " never seen")
    answer = send(page, "A story")
    expect(answer.locator("strong")).to_have_text("upon")
    expect(answer).to_contain_text("a time")

    button(page, "Stop").click()
    expect(answer).to_contain_text("Stopped")
    expect(page.get_by_label("Message")).to_be_focused()
    wait_until(lambda: script.cancelled)
    ask(page, "Go on")
    assert "A story<|im_end|>\n<|im_start|>assistant\nOnce **upon** a time<|im_end|>" in script.prompts[-1]

    script.say("Cleared away", Hold())
    expect(send(page, "More")).to_contain_text("Cleared away")
    button(page, "New chat").click()
    expect(button(page, "Send")).to_be_visible()
    ask(page, "Afresh")
    assert script.prompts[-1] == "<|im_start|>user\nAfresh<|im_end|>\n<|im_start|>assistant\n"


def test_a_refusal_or_failure_is_explained_and_can_be_retried(visit, server, script):
    page = visit(server)
    server.http.post("/v1/device", json={"thermal": "critical"})
    refusal = server.chat().json()["error"]["message"]
    expect(ask(page, "Hello").get_by_role("alert")).to_have_text(refusal)
    expect(page.locator("#readings")).to_contain_text("Too hot to answer")

    server.http.post("/v1/device", json={"thermal": "nominal"})
    script.say("Half an ans", RuntimeError())
    button(page, "Try again").click()
    expect(page.get_by_role("article")).to_contain_text("Half an ans")
    expect(page.get_by_role("article").get_by_role("alert")).to_contain_text("fault")

    script.say("Whole")
    button(page, "Try again").click()
    expect(page.locator(".prose")).to_have_text(["Whole"])
    assert script.prompts[-1] == script.prompts[-2]
    expect(page.locator("#readings")).to_contain_text("Normal")


def test_a_proxy_that_fails_or_cuts_a_stream_is_not_taken_for_an_answer(visit, server):
    page = visit(server)
    page.route("**/chat/completions", lambda route: route.fulfill(status=502, body="<h1>Bad</h1>"), times=1)
    expect(ask(page, "Hello").get_by_role("alert")).to_contain_text("HTTP 502")

    frame = 'data: {"choices":[{"delta":{"reasoning_content":"Hmm","content":"Half"}}]}\n\n'
    page.route("**/chat/completions", lambda route: route.fulfill(body=frame), times=1)
    answer = ask(page, "Hello")
    expect(answer.get_by_role("alert")).to_have_text("The connection ended before the reply did.")
    expect(answer.locator(".prose")).to_have_text("Half")
    expect(answer.locator("details p")).to_have_text("Hmm")


def test_the_page_outlasts_a_lost_connection(visit, server):
    page = visit(server)
    ask(page, "Hello")
    page.context.set_offline(True)
    expect(ask(page, "Still there?")).to_contain_text("cannot be reached")
    expect(page.locator("#unreachable")).to_be_visible()

    page.context.set_offline(False)
    expect(page.locator("#unreachable")).to_be_hidden()
    button(page, "Try again").click()
    expect(page.locator(".prose")).to_have_text(["ok", "ok"])


def test_the_key_is_asked_for_once_and_all_works_by_keyboard(visit, serve, script):
    page = visit(serve(script, api_key="right key"))
    for key, problem in (("wrong ☃", ""), ("right key", "That is not this server's key.")):
        expect(page.locator("#key-problem")).to_have_text(problem)
        expect(page.get_by_label("API key", exact=True)).to_be_focused()
        page.keyboard.insert_text(key)
        page.keyboard.press("Enter")
    expect(page.locator("#welcome")).to_contain_text("tiny")
    page.reload()
    expect(page.locator("#welcome")).to_contain_text("tiny")

    script.say("Thinking", Hold())
    page.keyboard.type("one")
    page.keyboard.press("Shift+Enter")
    page.keyboard.type("two\n")
    expect(page.get_by_role("article")).to_contain_text("Thinking")
    page.keyboard.press("Escape")
    expect(page.get_by_role("article")).to_contain_text("Stopped")
    assert "one\ntwo" in script.prompts[-1]

    expect(page.get_by_text("How the budget adds up")).to_be_visible()
    page.keyboard.press("Shift+Tab")
    expect(page.get_by_text("How the budget adds up")).to_be_focused()


def test_an_upstream_model_answers_at_once(visit, server, script, tmp_path):
    with serving(tmp_path / "front", upstream={"url": f"{server.url}/v1"}) as front:
        page = visit(front)
        expect(page.locator("#welcome")).to_contain_text("go to the model at 127.0.0.1")
        expect(page.locator("#model-note")).to_have_text("Answered by the upstream server.")
        script.say("From afar")
        expect(ask(page, "Hello").locator(".prose")).to_have_text("From afar")


def test_a_phone_needs_no_sideways_scrolling_in_light_or_dark(visit, server, script):
    page = visit(server, viewport={"width": 320, "height": 640}, color_scheme="light")
    wide = "w" * 120
    script.say(f"{wide}\n\n```\n{wide}\n```\n\n| {wide} | b |\n|---|---|\n| 1 | 2 |")
    ask(page, wide)
    assert not overflows(page)
    expect(button(page, "Send")).to_be_in_viewport()

    button(page, "Setup").click()
    expect(page.get_by_role("combobox", name="Model")).to_be_visible()
    assert not overflows(page)
    button(page, "Back to chat").click()
    expect(page.get_by_role("article")).to_be_visible()

    red = "(body) => Number(getComputedStyle(body).backgroundColor.match(/\\d+/)[0])"
    light = page.locator("body").evaluate(red)
    page.emulate_media(color_scheme="dark")
    assert page.locator("body").evaluate(red) < 60 < 200 < light
