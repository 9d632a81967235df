"""What a person does on the web page."""

from playwright.sync_api import expect

WARRANTY = "The Aquilo pump is made in Porto. Its warranty lasts two years. Delivery takes a week."
QUESTION = "How long is the warranty of the Aquilo pump?"


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def send(page, text):
    """Returns the answer, which may still be coming."""
    expect(button(page, "Send")).to_be_enabled()
    answer = page.get_by_role("article").nth(page.get_by_role("article").count())
    page.get_by_label("Message").fill(text)
    page.keyboard.press("Enter")
    return answer


def ask(page, text):
    answer = send(page, text)
    expect(answer).not_to_have_attribute("aria-busy", "true")
    return answer


def drop(page, files):
    """Drops `{name: text}` on the page."""
    transfer = page.evaluate_handle(
        """(files) => {
            const transfer = new DataTransfer();
            for (const [name, text] of Object.entries(files)) transfer.items.add(new File([text], name));
            return transfer;
        }""",
        files,
    )
    page.dispatch_event("main", "drop", {"dataTransfer": transfer})


def document(page, name):
    return page.locator("#documents li").filter(has_text=name)


def overflows(page):
    """Whether anything would have to be scrolled sideways, other than code and tables."""
    boxes = page.locator("html, #scroller, #setup, dialog[open]")
    return boxes.evaluate_all("(boxes) => boxes.some((box) => box.scrollWidth > box.clientWidth)")
