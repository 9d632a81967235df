"""Kept conversations, and copying, editing and regenerating a message."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.library import files_holding
from tests.support.page import (
    QUESTION,
    WARRANTY,
    add,
    ask,
    button,
    finished,
    press,
    reload_once_kept,
    show_documents,
)
from tests.support.provisioning import wait_until
from tests.support.scripted import Hold

pytestmark = pytest.mark.system


def choose(page, title, option):
    press(page, f"Options for {title}")
    press(page, option)


def kept_answers(page, server):
    return [turn["answer"] for turn in server.http.get(f"/v1/{page.url.partition('#/')[2]}").json()["turns"]]


def test_conversations_are_kept_searched_renamed_exported_and_deleted(visit, server, script):
    page = visit(server)
    titles = page.locator("#chats a > :first-child")
    script.say("A crème brûlée is quixotic.")
    ask(page, "Name a dessert")
    press(page, "New chat")
    add(page, {"pump.txt": WARRANTY})
    script.say("Its warranty lasts two years.")
    ask(page, QUESTION)
    reload_once_kept(page, server)
    expect(titles).to_have_text([QUESTION, "Name a dessert"])
    press(page, "Source 1: pump.txt")
    expect(page.locator("#source mark")).to_have_text("Its warranty lasts two years.")

    for option in ("Export as Markdown", "Export as JSON"):
        with page.expect_download() as download:
            choose(page, QUESTION, option)
        exported = download.value.path().read_text()
        assert "Its warranty lasts two years. [1]\n\nSources:\n\n- [1] pump.txt\n  > Its" in exported or (
            json.loads(exported)["turns"][0]["citations"][0]["title"] == "pump.txt"
        )

    page.get_by_label("Search conversations").fill("CREME dessert")
    expect(page.locator("#chats a")).to_have_text(["Name a dessert…A crème brûlée is quixotic."])
    page.locator("#chats a").press("Enter")
    expect(page.locator(".prose")).to_have_text("A crème brûlée is quixotic.")
    choose(page, "Name a dessert", "Rename")
    page.keyboard.type("Puddings\n")
    expect(page.locator("#view-title")).to_have_text("Puddings")

    page.get_by_label("Search conversations").fill("")
    choose(page, "Puddings", "Delete")
    press(page.get_by_role("dialog"), "Delete")
    expect(titles).to_have_text([QUESTION])
    expect(page.locator("#welcome")).to_be_visible()
    assert files_holding(server.parts.settings.home, "quixotic") == []

    show_documents(page)
    press(page, "Remove pump.txt")
    expect(button(page, "Undo")).to_be_visible()
    page.locator("#chats a").press("Enter")
    expect(page.locator(".prose")).to_have_text("[deleted]")
    expect(page.get_by_role("article")).to_contain_text("went when the file was removed")
    expect(ask(page, QUESTION)).to_contain_text("There are no documents to search")
    assert "two years" not in script.prompts[-1]


def test_a_message_is_copied_edited_and_regenerated(visit, server, script):
    page = visit(server, permissions=["clipboard-read", "clipboard-write"])
    raw = "**Use `**kwargs`**\n\n```py\nif a:\n    b\n```"
    script.say(raw)
    first = ask(page, "One *two*")
    for name, copied in ("Copy answer", raw), ("Copy code", "if a:\n    b"), ("Copy message", "One *two*"):
        press(page, name)
        assert page.evaluate("navigator.clipboard.readText()") == copied

    second = ask(page, "Second")
    script.say("Another")
    press(second, "Regenerate")
    expect(finished(second).locator(".prose")).to_have_text("Another")
    assert script.prompts[-1] == script.prompts[-2]

    press(page.locator(".turn").first, "Edit message")
    page.keyboard.type(" three")
    reload_once_kept(page, server)
    expect(page.get_by_label("Edited text")).to_have_value("One *two* three")
    expect(button(page, "Send")).to_be_enabled()
    page.get_by_label("Edited text").press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("loses the 1 question after it")
    press(page, "Ask again")
    expect(first.locator(".prose")).to_have_text("ok")
    wait_until(lambda: kept_answers(page, server) == ["ok"])
    page.reload()
    expect(page.locator(".question")).to_have_text(["One *two* three"])
    assert "Second" not in script.prompts[-1]


def test_an_answer_is_replaced_only_by_one_that_is_whole(visit, server, script):
    page = visit(server)
    answers, notice = page.locator(".prose"), page.get_by_role("log").get_by_role("alert")
    for text in ("One", "Two"):
        script.say(f"{text}!")
        last = ask(page, text)

    script.say("Half", RuntimeError())
    press(last, "Regenerate")
    expect(notice).to_contain_text("did not finish, so nothing was replaced")
    expect(answers).to_have_text(["One!", "Two!"])

    script.say("Cut off by a reload", Hold())
    press(last, "Try again")
    expect(answers).to_have_text(["One!", "Cut off by a reload"])
    page.reload()
    expect(answers).to_have_text(["One!", "Two!"])

    expect(button(page, "Send")).to_be_enabled()
    script.say("Stopped", Hold())
    press(page.locator(".turn").first, "Edit message")
    page.keyboard.type(" edited\n")
    press(page, "Ask again")
    expect(answers).to_have_text(["Stopped"])
    press(page, "Stop")
    expect(notice).to_contain_text("was stopped")
    expect(answers).to_have_text(["One!", "Two!"])
    expect(page.get_by_label("Edited text")).to_have_value("One edited")
    assert kept_answers(page, server) == ["One!", "Two!"]

    page.get_by_text("What it had written").press("Enter")
    press(page, "Keep this instead")
    press(page, "Keep it")
    expect(page.locator(".question")).to_have_text(["One edited"])
    wait_until(lambda: kept_answers(page, server) == ["Stopped"])
