"""A citation opens its document at the place, and an unsupported sentence says why it has none."""

import pytest
from playwright.sync_api import expect

from tests.support.page import QUESTION, WARRANTY, add, ask, button, press
from tests.support.pages import lines, pdf
from tests.support.tables import workbook

pytestmark = pytest.mark.system

INK_UNDER_THE_MARKS = """(canvas) => {
    const sheet = canvas.getBoundingClientRect(), scale = canvas.width / sheet.width;
    const ink = (...box) => canvas.getContext("2d").getImageData(...box).data.filter((v) => v < 100).length;
    const marks = [...canvas.parentNode.querySelectorAll("mark")].map((mark) => mark.getBoundingClientRect());
    const boxes = marks.map(({ x, y, width, height }) => [x - sheet.x, y - sheet.y, width, height]);
    const all = ink(0, 0, canvas.width, canvas.height);
    return boxes.map((box) => ink(...box.map((side) => side * scale)) / all);
}"""
STRAY_WIDTHS = """(prose) => Array.from({ length: 200 }, (_, more) => 100 + more).filter((width) => {
    prose.style.width = `${width}px`;
    const lastLine = [...prose.querySelector("mark").getClientRects()].at(-1);
    return prose.querySelector(".cite").getBoundingClientRect().top >= lastLine.bottom;
})"""


def test_a_pdf_shows_its_page_with_the_quote_marked(visit, server, script):
    quote = "The warranty of the Aquilo pump lasts two years."
    page = visit(server)
    add(page, {"pump.pdf": bytes(pdf(lines(50, 90, "A cover."), lines(200, 700, quote)))})
    script.say(quote)
    press(ask(page, QUESTION), "Source 1: pump.pdf")

    panel = page.get_by_role("dialog", name="pump.pdf")
    canvas = panel.get_by_role("img", name="Page 2, with the quote marked")
    assert canvas.evaluate(INK_UNDER_THE_MARKS) == [pytest.approx(1, abs=0.02)]
    expect(panel.locator("mark")).to_be_in_viewport()
    press(panel, "Previous page")
    expect(panel.get_by_role("img", name="Page 1", exact=True)).to_be_visible()
    press(panel, "Text")
    expect(panel.locator("mark")).to_have_text(quote)
    page.keyboard.press("Escape")
    expect(button(page, "Source 1: pump.pdf")).to_be_focused()


def test_a_sheet_is_named_and_shows_its_row_under_the_header(visit, server, script):
    others = [[f"Team{number}", "Nowhere", number] for number in range(30)]
    header = ["Team", "Home", "Cups"]
    sheets = {
        "East": [header, *others, ["Penguins", "Pittsburgh", 5]],
        "West": [header, *others, ["Penguins", "Juneau", 0]],
    }
    page = visit(server)
    add(page, {"cups.xlsx": workbook(sheets)})
    script.say("The Penguins of Pittsburgh have 5 cups.")
    answer = ask(page, "Is the home of the Penguins Pittsburgh, Juneau or Nowhere?")
    names = answer.locator(".sources bdi").all_text_contents()
    assert len(set(names)) == len(names)
    assert "cups.xlsx, sheet West" in names

    expect(answer.locator(".doubts")).to_have_count(0)
    answer.locator("button.cite").first.press("Enter")
    panel = page.get_by_role("dialog", name="cups.xlsx")
    expect(panel.locator("tr.marked td")).to_have_text(["Penguins", "Pittsburgh", "5"])
    expect(panel.locator("#source-place")).to_have_text("sheet East")
    expect(panel.locator("tr.marked")).to_be_in_viewport()
    expect(panel.get_by_role("columnheader", name="Home").first).to_be_in_viewport()


def test_text_shows_its_surroundings_and_an_unsupported_sentence_says_why(visit, server, script):
    filler = [f"Paragraph {number} says nothing of note. " * 12 for number in range(12)]
    text = "\n\n".join([*filler, WARRANTY, "The end is near."])
    page = visit(server)
    add(page, {"pump.txt": text})
    script.say("😀 Its warranty lasts two years. Its warranty costs 75 euros [1].")
    answer = ask(page, QUESTION)

    expect(answer.locator(".unsupported").first).to_have_text("Its warranty costs 75 euros")
    expect(answer.locator(".prose button.cite")).to_have_count(1)
    expect(answer.locator(".doubts li")).to_contain_text("75")
    expect(answer.locator(".prose")).not_to_contain_text("[?]")
    assert answer.locator(".prose").evaluate(STRAY_WIDTHS) == []

    answer.locator("mark").first.click()
    panel = page.get_by_role("dialog", name="pump.txt")
    expect(panel.locator("mark")).to_have_text("Its warranty lasts two years.")
    expect(panel).to_contain_text("Paragraph 11")
    expect(panel).not_to_contain_text("Paragraph 0")
    press(panel, "Show earlier")
    expect(panel).to_contain_text("Paragraph 0")
    with page.expect_download() as download:
        press(panel, "Download the file")
    assert (download.value.suggested_filename, download.value.path().read_text()) == ("pump.txt", text)

    press(page, "New chat")
    script.say("Canberra")
    press(ask(page, "Which city is the capital of Australia?"), "Ask without my documents")
    expect(page.locator(".prose")).to_have_text(["Canberra"])
