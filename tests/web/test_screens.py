"""Every screen, with markup in each name and text: it stays text, fits, and passes axe-core."""

from pathlib import Path

import pytest
from playwright.sync_api import Error, expect

from tests.support.needs import needs_file
from tests.support.page import QUESTION, WARRANTY, add, ask, button, overflows, press, show_documents
from tests.support.pages import lines, pdf

pytestmark = pytest.mark.system

AXE = Path(__file__).parent / "node_modules" / "axe-core" / "axe.min.js"
ONLY_SERIOUS_RULES = """axe.configure({ rules: axe._audit.rules
    .filter(({ impact }) => ["minor", "moderate"].includes(impact))
    .map(({ id }) => ({ id, enabled: false })) })"""
FAULTS = """async () => (await axe.run({ resultTypes: ["violations"] })).violations
    .map(({ id, nodes }) => `${id}: ${nodes.map((node) => node.target)}`)"""
MARKUP = "<img src=x onerror=document.title='ran'>"
WIDE, NARROW = {"width": 1366, "height": 650}, {"width": 390, "height": 780}


@pytest.mark.parametrize(("viewport", "scheme"), [(WIDE, "light"), (NARROW, "dark")], ids=["wide", "narrow"])
def test_every_screen(visit, server, script, viewport, scheme):
    needs_file(AXE)
    page, faults = visit(server, viewport=viewport, color_scheme=scheme), {}
    page.evaluate(AXE.read_text())
    page.evaluate(ONLY_SERIOUS_RULES)

    def check(name, shown):
        expect(shown).to_be_visible()
        faults[name] = page.evaluate(FAULTS) + ["overflow"] * overflows(page)
        assert page.locator("img:not([src='web/icon.svg'])").count() == 0

    check("welcome", page.locator("#welcome"))
    press(page, "Models")
    check("catalogue", button(page, "Get smollm2-135m"))
    press(page, "Get smollm2-135m")
    check("consent", page.locator("#consent"))
    press(page, "Not now")

    files = {
        f"{MARKUP}/{MARKUP}.csv": f"Pump,{MARKUP}\nAquilo warranty,{MARKUP}\nOther,Other",
        f"{'w' * 90}.txt": "",
    }
    files |= {f"{MARKUP}.pdf": bytes(pdf(lines(20, 90, WARRANTY, MARKUP))), f"~${MARKUP}": ""}
    add(page, files, "2 documents ready")
    wide = f"```\n{'w' * 120}\n```\n\n| {'w' * 120} | b |\n|---|---|\n| 1 | 2 |"
    links = f"![picture]({server.url}/picture) [link](javascript:document.title='ran')"
    script.say(
        f"Its warranty lasts two years. Its warranty costs 75 euros [1].\n\n{MARKUP} {links}\n\n{wide}"
    )
    answer = ask(page, f"{MARKUP} {QUESTION}")
    expect(answer.get_by_role("link")).to_have_text(["picture"])
    check("answer", answer.locator(".prose").get_by_text("onerror").first)
    for name, shown in ("pdf", "canvas"), ("csv", "td"):
        answer.locator(".sources button", has_text=f"{MARKUP}.{name}").press("Enter")
        check(name, page.locator(f"#source {shown}").first)
        page.keyboard.press("Escape")

    if viewport == NARROW:
        press(page, "Menu")
    page.locator("#chats button").press("Enter")
    check("menu", page.locator("#chats").get_by_text(MARKUP))
    press(page, "Delete")
    check("question", page.locator("#inquiry").get_by_text(MARKUP))
    press(page, "Cancel")
    page.locator("#open-machine").press("Enter")
    check("machine", page.get_by_text("The model itself"))
    page.keyboard.press("Escape")
    show_documents(page)
    press(page, f"Remove {MARKUP}.pdf")
    check("documents", page.locator("#toasts").get_by_text(MARKUP))

    assert {name: found for name, found in faults.items() if found} == {}
    assert page.title() == "Rushlight"
    red = page.locator("body").evaluate("(body) => +getComputedStyle(body).backgroundColor.match(/\\d+/)[0]")
    assert red > 200 if scheme == "light" else red < 60


def test_tab_reaches_every_control(visit, server, script):
    page = visit(server)
    add(page, {"a/pump.txt": WARRANTY, "b.txt": "Another."})
    script.say("Its warranty lasts two years.")
    press(ask(page, QUESTION), "Source 1: pump.txt")
    expect(page.locator("#source mark")).to_be_visible()
    controls = page.locator(":is(a[href], button, input, select, textarea):visible")

    for view in ("chat", "documents"):
        if view == "documents":
            show_documents(page)
            expect(button(page, "Remove b.txt")).to_be_visible()
        page.evaluate("window.reached = new Set(); addEventListener('focusin', (e) => reached.add(e.target))")
        for _ in range(controls.count() + 8):
            page.keyboard.press("Tab")
        missed = "(all) => all.filter((each) => !reached.has(each)).map((each) => each.outerHTML)"
        assert controls.evaluate_all(missed) == []


def test_no_string_can_become_markup_and_an_uploaded_page_never_runs(visit, server):
    content = '<svg xmlns="http://www.w3.org/2000/svg"><script>localStorage.ran = 1</script></svg>'
    page = visit(server)
    tab = page.context.new_page()
    with pytest.raises(Error, match="TrustedHTML"):
        tab.goto(server.url).frame.evaluate("document.body.innerHTML = 'text'")

    def open_uploaded(name):
        file = server.openai.files.create(file=(name, content.encode(), "text/html"), purpose="assistants")
        tab.goto(f"{server.url}/v1/files/{file.id}/content")

    for name in ("page.html", "picture.svg"):
        with tab.expect_download(), pytest.raises(Error, match="Download is starting"):
            open_uploaded(name)
    open_uploaded("page.txt")
    expect(tab.locator("body")).to_have_text(content)
    assert page.evaluate("localStorage.ran") is None
