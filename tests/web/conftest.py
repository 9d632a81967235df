import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.real_models import real_home
from tests.support.server import copy_models

PATIENCE_MILLISECONDS = 60_000


# Not for the session: Playwright keeps an event loop running in this thread, which other tests would meet.
@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium-headless-shell") or shutil.which("chromium")  # The first is quicker.
    assert chromium, "These tests need Chromium on the PATH: apt-get install chromium-headless-shell"
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """`visit(server, **options)` opens the page. A script error, a breach of the page's policy or a request
    to another origin fails the test."""
    faults = []

    def note_request(request, server):
        if not request.url.removeprefix("blob:").startswith(f"{server.url}/"):
            faults.append(request.url)

    def note_message(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    def visit(server, **options):
        context = stack.enter_context(browser.new_context(reduced_motion="reduce", **options))
        context.set_default_timeout(PATIENCE_MILLISECONDS)
        context.on("request", lambda request: note_request(request, server))
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", note_message)
        page.goto(server.url)
        return page

    with ExitStack() as stack:
        yield visit
    assert faults == []


@pytest.fixture
def searchable_home(home):
    """Adds the real embedder to `home`, whose only chat model is still `tiny`."""
    copy_models(real_home(), home)
    for folder in (home / "models").glob("smollm2*"):
        shutil.rmtree(folder)
    return home
