"""What a person does on the web page."""

from playwright.sync_api import expect

WARRANTY = "The Aquilo pump is made in Porto. Its warranty lasts two years. Delivery takes a week."
QUESTION = "How long is the warranty of the Aquilo pump?"
PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True}


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def press(scope, name):
    """By key, since the page takes a quick click at the place of the last for half of a double click."""
    expect(button(scope, name)).to_be_enabled()
    button(scope, name).press("Enter")


def message(page):
    return page.get_by_role("textbox", name="Message", exact=True)


def send(page, text):
    """Returns the answer, which may still be coming."""
    expect(button(page, "Send")).to_be_enabled()
    answer = page.get_by_role("article").nth(page.get_by_role("article").count())
    message(page).fill(text)
    page.keyboard.press("Enter")
    return answer


def finished(answer):
    expect(answer.locator(".actions")).to_be_attached()
    return answer


def ask(page, text):
    return finished(send(page, text))


def reload_once_kept(page, server):
    """The page saves a turn just after it has shown it."""

    def is_kept():
        kept = server.http.get(f"/v1/{page.url.partition('#/')[2]}")
        return kept.is_success and kept.json()["turns"][-1]["state"] != "asked"

    while not is_kept():
        page.wait_for_timeout(20)
    page.reload()


def drop(page, files):
    """Drops `{name: text or bytes}` on the page."""
    expect(page.locator("#send")).to_be_enabled()
    transfer = page.evaluate_handle(
        """(files) => {
            const transfer = new DataTransfer();
            for (const [name, content] of Object.entries(files))
                transfer.items.add(new File([content.map ? new Uint8Array(content) : content], name));
            return transfer;
        }""",
        {name: content if isinstance(content, str) else list(content) for name, content in files.items()},
    )
    page.dispatch_event("main", "drop", {"dataTransfer": transfer})


def drop_folder(page, folder):
    expect(page.locator("#send")).to_be_enabled()
    data = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
    devtools = page.context.new_cdp_session(page)
    for kind in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": kind, "x": 600, "y": 300, "data": data})


def add(page, files, summary=None):
    drop(page, files)
    expect(page.locator("#documents-note")).to_contain_text(summary or f"{len(files)} document")
    expect(page.locator("#indexing")).to_be_hidden()


def show_documents(page):
    page.evaluate("location.hash = '#/documents'")
    expect(page.locator("#documents-view")).to_be_visible()


def document(page, name):
    return page.locator("#file-rows tr").filter(has_text=name)


def overflows(page):
    """Whether anything would have to be scrolled sideways, other than code, tables and documents."""
    boxes = page.locator("html, #scroller, #history, #files, #notices, dialog[open]")
    return boxes.evaluate_all("(boxes) => boxes.some((box) => box.scrollWidth > box.clientWidth)")
