"""From an empty home to a cited answer, and each way that getting a model can go wrong."""

import pytest
from playwright.sync_api import expect

from rushlight_provisioning import Provisioner
from tests.support.hub import FakeHub, Fault
from tests.support.page import QUESTION, WARRANTY, ask, button, document, drop, overflows
from tests.support.real_models import EMBEDDER, real_home
from tests.support.tiny import write_checkpoint

pytestmark = pytest.mark.system

MODEL = "hf:acme/tiny"
WEIGHTS = "model.safetensors"


@pytest.fixture
def home(tmp_path):
    return tmp_path / "empty"


@pytest.fixture
def hub(tmp_path, monkeypatch):
    embedder = Provisioner(real_home()).get(EMBEDDER)
    with FakeHub() as hub:
        hub.add_folder("acme/tiny", write_checkpoint(tmp_path / "checkpoint"))
        hub.add_folder(embedder.facts.source.repo, embedder.folder)
        hub.repos[embedder.facts.source.repo].revision = embedder.facts.source.revision
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.delenv("HF_TOKEN", raising=False)
        yield hub


@pytest.fixture
def server(hub, serve, script):
    return serve(script, provisioning={"references": [MODEL], "disk_margin_bytes": 0})


def downloaded(hub):
    return [request.path for request in hub.requests if request.path.endswith((".safetensors", ".onnx"))]


def get_the_model(page):
    button(page, "Choose").click()
    button(page, f"Get {MODEL}").click()
    button(page, "Agree and download").click()


def test_a_newcomer_reaches_a_cited_answer(visit, server, hub, script):
    page = visit(server)
    button(page, "Choose").click()
    expect(page.locator(".card", has_text="smollm2-135m")).to_contain_text("259 MiB download")
    expect(page.locator(".card", has_text=MODEL)).to_contain_text("Fits this machine")
    expect(page.locator(".card", has_text="granite-4.0-350m")).to_contain_text("tool calls")
    expect(page.locator(".card", has_text="qwen3-0.6b-int4")).to_contain_text("Untried")
    expect(page.locator("#plans")).not_to_contain_text(EMBEDDER)
    button(page, f"Get {MODEL}").click()
    expect(page.get_by_role("dialog", name=f"Download {MODEL}")).to_contain_text(
        "apache-2.0", ignore_case=True
    )
    expect(page.locator("#consent-terms")).to_contain_text("This model fits this machine")
    assert downloaded(hub) == []

    hub.fail(WEIGHTS, Fault(stall_after=100_000))
    button(page, "Agree and download").click()
    expect(page.locator(".download")).to_contain_text(f"Downloading {MODEL}")
    page.reload()
    expect(page.locator(".download progress[value]")).to_be_visible()
    hub.release.set()
    expect(page.locator("#welcome")).to_contain_text("will answer")

    drop(page, {"pump.txt": WARRANTY, "blank.txt": ""})
    expect(page.get_by_role("dialog", name=f"Download {EMBEDDER}")).to_contain_text("23 MiB")
    assert len(downloaded(hub)) == 1
    button(page, "Agree and download").click()
    expect(document(page, "pump.txt")).to_contain_text("Ready")
    expect(document(page, "blank.txt")).to_contain_text("empty")

    script.say("😀𝒜 Sure!\n\n- The warranty lasts **two years**.\n- 😀 Fine. It comes from Porto [1]. Bye.")
    answer = ask(page, QUESTION)
    marked = ["".join(item.locator("mark").all_text_contents()) for item in answer.locator(".prose li").all()]
    assert marked == ["The warranty lasts two years.", "It comes from Porto"]
    expect(answer.locator(".prose li").last).to_have_text("😀 Fine. It comes from Porto1. Bye.")
    expect(page.locator("#readings")).to_contain_text("tokens/s")
    expect(page.get_by_role("progressbar", name="Memory budget")).to_be_visible()

    answer.locator("mark").first.click()
    source = page.get_by_role("dialog", name="pump.txt")
    expect(source.locator("mark")).to_have_text("Its warranty lasts two years.")
    with page.expect_download() as download:
        button(source, "Download the file").click()
    assert (download.value.suggested_filename, download.value.path().read_text()) == ("pump.txt", WARRANTY)

    page.keyboard.press("Escape")
    button(page, "Remove pump.txt").click()
    expect(document(page, "pump.txt")).to_have_count(0)
    assert "pump.txt" not in [file.filename for file in server.openai.files.list()]


def test_nothing_but_agreeing_starts_a_download(visit, server, hub):
    page = visit(server, viewport={"width": 320, "height": 640})
    for decline in (lambda: page.keyboard.press("Escape"), lambda: page.keyboard.press("Enter")):
        button(page, "Choose").click()
        expect(button(page, f"Get {MODEL}")).to_be_visible()
        assert not overflows(page)
        button(page, f"Get {MODEL}").click()
        expect(button(page, "Not now")).to_be_focused()
        assert not overflows(page)
        decline()

    drop(page, {"pump.txt": WARRANTY})
    button(page, "Not now").click()
    expect(document(page, "pump.txt")).to_contain_text("search model is not installed")
    assert downloaded(hub) == server.openai.files.list().data == []


def test_a_download_can_fail_be_cancelled_and_resume(visit, server, hub):
    hub.fail(WEIGHTS, Fault(status=404), Fault(stall_after=100_000))
    page = visit(server)
    get_the_model(page)
    expect(page.get_by_role("alert").filter(has_text="is not installed")).to_contain_text("404")

    button(page, "Try again").click()
    button(page, "Agree and download").click()
    assert hub.stalled.wait(60)
    button(page, "Cancel").click()
    expect(page.locator("#downloads")).to_be_empty()
    hub.release.set()
    expect(page.locator("#model-note")).to_have_text("No model yet.")

    get_the_model(page)
    expect(page.locator("#model-note")).to_contain_text("Loaded")


def test_files_wait_for_the_embedder_and_are_quoted_with_no_chat_model(visit, server, hub):
    hub.fail("tokenizer.json", Fault(status=404))
    page = visit(server)
    page.locator("#file-input").set_input_files(
        {"name": "pump.txt", "mimeType": "text/plain", "buffer": WARRANTY.encode()}
    )
    button(page, "Agree and download").click()
    button(page, "Try again").click()
    expect(document(page, "pump.txt")).to_contain_text("Waiting")
    button(page, "Agree and download").click()
    expect(document(page, "pump.txt")).to_contain_text("Ready")

    answer = ask(page, QUESTION)
    expect(answer).to_contain_text("Its warranty lasts two years.")
    expect(answer).to_contain_text("with no model")

    page.get_by_label("Answer from my documents").uncheck()
    page.get_by_label("Message").fill("Tell me a joke")
    button(page, "Send").click()
    expect(page.get_by_role("dialog", name="Choose a model")).to_be_visible()
    expect(page.get_by_label("Message")).to_have_value("Tell me a joke")
