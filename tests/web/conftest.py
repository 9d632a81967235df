import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.library import HoldingEmbedder, serving_words
from tests.support.real_models import EMBEDDER, real_home
from tests.support.scripted import Script
from tests.support.server import copy_models

PATIENCE_MILLISECONDS = 60_000


# Not for the session: Playwright keeps an event loop running in this thread, which other tests would meet.
@pytest.fixture(scope="package")
def browser():
    chromium = shutil.which("chromium-headless-shell") or shutil.which("chromium")  # The first is quicker.
    assert chromium, "These tests need Chromium on the PATH: apt-get install chromium-headless-shell"
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        yield browser


@pytest.fixture(autouse=True)
def _conversions_take_their_time(converter_child):
    """So that the page has each stage to show."""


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


@pytest.fixture(scope="package")
def shared(tiny_home, tmp_path_factory):
    """The embedder's files are there, for the page to find installed, but one with no model stands in."""
    home, script, embedder = tmp_path_factory.mktemp("page"), Script(), HoldingEmbedder(EMBEDDER)
    copy_models(real_home(), home)
    for folder in (home / "models").iterdir():
        if not folder.name.startswith(EMBEDDER):
            shutil.rmtree(folder)
    copy_models(tiny_home, home)
    with serving_words(home, embedder, script, rag={"reranker": "none", "extractor": "none"}) as server:
        yield server, script, embedder


@pytest.fixture
def script(shared):
    shared[1].reset()
    return shared[1]


@pytest.fixture
def embedder(shared):
    return shared[2]


@pytest.fixture
def server(shared, script):
    """One for all these tests, and emptied after each."""
    server = shared[0]
    yield server
    server.http.post("/v1/device", json={"thermal": "nominal"})
    for kind in ("vector_stores", "files", "chats"):
        for each in server.http.get(f"/v1/{kind}").json()["data"]:
            server.http.delete(f"/v1/{kind}/{each['id']}").raise_for_status()
