"""The documents panel, and markup in a file's name, its text or an answer."""

import pytest
from playwright.sync_api import Error, expect

from rushlight_rag.library import StoreDraft
from tests.support.page import QUESTION, WARRANTY, ask, button, document, drop

pytestmark = [pytest.mark.system, pytest.mark.usefixtures("searchable_home")]

MARKUP = "<img src=x onerror=document.title='ran'>"
STRAY_WIDTHS = """(prose) => Array.from({ length: 200 }, (_, more) => 100 + more).filter((width) => {
    prose.style.width = `${width}px`;
    const lastLine = [...prose.querySelector("mark").getClientRects()].at(-1);
    return prose.querySelector(".cite").getBoundingClientRect().top >= lastLine.bottom;
})"""


def test_the_docs_store_is_ready_to_ask_and_others_can_be_chosen(visit, server, script, tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder" / "pump.txt").write_text(WARRANTY)
    server.parts.library.store_named(StoreDraft("docs")).ingest([tmp_path / "folder"])
    server.openai.vector_stores.create(name="newer")
    page = visit(server)
    expect(document(page, "pump.txt")).to_contain_text("Ready")

    script.say("Its warranty lasts two years.")
    cite = button(ask(page, QUESTION), "Source 1: pump.txt")
    cite.press("Enter")
    expect(page.get_by_role("dialog").locator("mark")).to_have_text("Its warranty lasts two years.")
    page.keyboard.press("Escape")
    expect(cite).to_be_focused()

    button(page, "New chat").click()
    script.say("Canberra")
    button(ask(page, "Which city is the capital of Australia?"), "Ask without my documents").click()
    expect(page.locator(".prose")).to_have_text(["Canberra"])

    button(page, "Remove pump.txt").click()
    expect(document(page, "pump.txt")).to_have_count(0)
    assert (tmp_path / "folder" / "pump.txt").read_text() == WARRANTY
    page.get_by_label("Document store").select_option(label="newer")
    drop(page, {"note.txt": "A note."})
    expect(document(page, "note.txt")).to_contain_text("Ready")
    assert server.openai.vector_stores.retrieve("newer").file_counts.total == 1


def test_a_citations_number_wraps_with_its_sentence(visit, server, script):
    page = visit(server, viewport={"width": 700, "height": 640})
    drop(page, {"pump.txt": WARRANTY})
    expect(document(page, "pump.txt")).to_contain_text("Ready")
    button(page, "Back to chat").click()
    script.say("Its warranty lasts two years.")

    strays = ask(page, QUESTION).locator(".prose").evaluate(STRAY_WIDTHS)

    assert strays == []


def test_a_dropped_folder_is_read_to_its_depths_and_listed_by_pages(visit, server, tmp_path):
    (tmp_path / "folder" / "inner").mkdir(parents=True)
    (tmp_path / "folder" / ".hidden").write_text("Not for the index.")
    for number in range(52):
        (tmp_path / "folder" / ("inner" * (number % 2)) / f"{number}.txt").write_text(f"Note {number}.")
    page = visit(server)
    expect(page.locator("#welcome")).to_be_visible()
    data = {"items": [], "files": [str(tmp_path / "folder")], "dragOperationsMask": 1}
    devtools = page.context.new_cdp_session(page)
    for kind in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": kind, "x": 600, "y": 300, "data": data})

    expect(page.locator("#documents-note")).to_have_text("52 documents ready")
    expect(page.locator("#documents li")).to_have_count(50)
    button(page, "Show more").click()
    expect(page.locator("#documents li")).to_have_count(52)
    expect(button(page, "Show more")).to_be_hidden()


def test_a_refused_file_does_not_hold_up_the_rest(visit, serve, script):
    page = visit(serve(script, limits={"upload_bytes": 1000}))
    drop(page, {"large.txt": "word " * 1_000_000, "small.txt": "A note."})
    expect(document(page, "small.txt")).to_contain_text("Ready")
    expect(document(page, "large.txt")).to_contain_text("limits.upload_bytes")


def test_markup_stays_text_wherever_it_comes_from(visit, server, script):
    page = visit(server)
    drop(page, {f"{MARKUP}.txt": f"{WARRANTY} The Aquilo pump warranty says {MARKUP}"})
    expect(document(page, MARKUP)).to_contain_text("Ready")
    script.say(f"{MARKUP} [1]\n\n![picture]({server.url}/picture) [link](javascript:document.title='ran')")
    answer = ask(page, f"{QUESTION} {MARKUP}")
    expect(answer.locator(".prose")).to_contain_text(MARKUP)
    expect(answer.get_by_role("link")).to_have_text(["picture"])
    button(answer, f"Source 1: {MARKUP}.txt").click()
    expect(page.get_by_role("dialog", name=MARKUP).locator("blockquote")).to_contain_text(MARKUP)

    expect(page.locator("img:not([src='web/icon.svg'])")).to_have_count(0)
    assert page.title() == "Rushlight"
    with pytest.raises(Error, match="TrustedHTML"):
        page.context.new_page().goto(server.url).frame.evaluate("document.body.innerHTML = 'text'")


def test_an_uploaded_page_never_runs(visit, server):
    content = '<svg xmlns="http://www.w3.org/2000/svg"><script>localStorage.ran = 1</script></svg>'
    page = visit(server)
    tab = page.context.new_page()

    def open_uploaded(name):
        file = server.openai.files.create(file=(name, content.encode(), "text/html"), purpose="assistants")
        tab.goto(f"{server.url}/v1/files/{file.id}/content")

    for name in ("page.html", "picture.svg"):
        with tab.expect_download(), pytest.raises(Error, match="Download is starting"):
            open_uploaded(name)
    open_uploaded("page.txt")
    expect(tab.locator("body")).to_have_text(content)
    assert page.evaluate("localStorage.ran") is None
