"""From an empty home to a cited answer, and each way that getting a model can go wrong."""

from functools import partial

import pytest
from playwright.sync_api import expect

from rushlight_provisioning import Provisioner
from tests.support.hub import Fault
from tests.support.library import write
from tests.support.page import PHONE, QUESTION, WARRANTY, ask, button, drop, message, press, show_documents
from tests.support.provisioning import wait_until
from tests.support.real_models import EMBEDDER, real_home
from tests.support.scripted import Script
from tests.support.server import copy_models, serving
from tests.support.tiny.encoders import write_encoder

pytestmark = pytest.mark.system

MODEL = "hf:acme/tiny"
WEIGHTS = "model.safetensors"


@pytest.fixture
def home(tmp_path):
    return tmp_path / "empty"


@pytest.fixture
def hub(hub):
    embedder = Provisioner(real_home()).get(EMBEDDER)
    hub.add_folder(embedder.facts.source.repo, embedder.folder)
    hub.repos[embedder.facts.source.repo].revision = embedder.facts.source.revision
    return hub


@pytest.fixture
def script():
    return Script()


@pytest.fixture
def server(hub, serve, script):
    provisioning = {"references": [MODEL], "disk_margin_bytes": 0}
    return serve(script, provisioning=provisioning, rag={"reranker": "none", "extractor": "none"})


def downloaded(hub):
    return [request.path for request in hub.requests if request.path.endswith((".safetensors", ".onnx"))]


def get_the_model(page):
    press(page, "Choose")
    press(page, f"Get {MODEL}")
    press(page, "Agree and download")


def job_status(server):
    return server.http.get("/v1/provision/jobs").json()["data"][-1]["status"]


def test_a_newcomer_reaches_a_cited_answer(visit, server, hub, script):
    page = visit(server, **PHONE)
    press(page, "Choose")
    expect(page.locator(".card", has_text="smollm2-135m")).to_contain_text("259 MiB download")
    expect(page.locator(".card", has_text=MODEL)).to_contain_text("Fits this machine")
    expect(page.locator(".card", has_text="qwen3-0.6b-int4")).to_contain_text("Untried")
    expect(page.locator("#plans")).not_to_contain_text(EMBEDDER)
    # As the second tap of a double tap would, wherever the dialog puts the button.
    page.evaluate(
        """() => new MutationObserver(() => document.getElementById("consent-agree").click())
            .observe(document.getElementById("consent"), { attributeFilter: ["open"] })"""
    )
    for key in ("Escape", "Enter", None):
        button(page, f"Get {MODEL}").press("Enter")
        expect(button(page, "Not now")).to_be_focused()
        if key:
            page.keyboard.press(key)
            press(page, "Choose")
    expect(page.locator("#consent-terms")).to_contain_text("apache-2.0", ignore_case=True)
    expect(page.locator("#consent-terms")).to_contain_text("This model fits this machine")
    assert downloaded(hub) == []

    hub.fail(WEIGHTS, Fault(stall_after=100_000))
    press(page, "Agree and download")
    expect(page.locator("#downloads")).to_contain_text(f"Downloading {MODEL}")
    page.reload()
    expect(page.locator("#downloads progress[value]")).to_be_visible()
    press(page, "Choose")
    expect(page.locator(".card", has_text=MODEL)).to_contain_text("Downloading")
    expect(button(page, f"Get {MODEL}")).to_have_count(0)
    page.keyboard.press("Escape")

    page.context.set_offline(True)
    hub.release.set()
    wait_until(lambda: job_status(server) == "completed")
    page.context.set_offline(False)
    expect(page.locator("#welcome")).to_contain_text("will answer")
    expect(page.locator("#downloads")).to_be_empty()

    drop(page, {"pump.txt": WARRANTY, "blank.txt": ""})
    expect(page.get_by_role("dialog", name=f"Download {EMBEDDER}")).to_contain_text("23 MiB")
    press(page, "Not now")
    expect(page.locator("#drops")).to_contain_text("2 not sent. The search model is not installed.")
    assert (len(downloaded(hub)), server.openai.files.list().data) == (1, [])
    press(page, "Try again")
    press(page, "Agree and download")
    expect(page.locator("#step-documents .hint")).to_have_text("1 document ready · 1 failed")

    script.say("😀𝒜 Sure!\n\n- The warranty lasts **two years**.\n- 😀 Fine. It comes from Porto [1]. Bye.")
    answer = ask(page, QUESTION)
    marked = ["".join(item.locator("mark").all_text_contents()) for item in answer.locator(".prose li").all()]
    assert marked == ["The warranty lasts two years.", "It comes from Porto"]
    expect(answer.locator(".prose li").last).to_have_text("😀 Fine. It comes from Porto1. Bye.")


def test_a_download_can_fail_unseen_be_cancelled_and_resume(visit, server, hub):
    hub.fail(WEIGHTS, Fault(status=404), Fault(stall_after=100_000))
    token = server.http.post("/v1/provision/plan", json={"model": MODEL}).json()["consent_token"]
    assert server.http.post("/v1/provision", json={"model": MODEL, "consent_token": token}).is_error
    page = visit(server)
    expect(page.get_by_role("alert").filter(has_text="is not installed")).to_contain_text("404")

    press(page, "Try again")
    press(page, "Agree and download")
    press(page.locator("#downloads"), "Cancel")
    expect(page.locator("#downloads")).to_be_empty()
    hub.release.set()
    expect(page.locator("#model-note")).to_have_text("No model yet")

    get_the_model(page)
    expect(page.locator("#model-note")).to_contain_text("Loaded")


def test_served_files_wait_for_the_embedder_and_are_quoted_with_no_chat_model(visit, server, hub, tmp_path):
    server.parts.library.serve_folders("docs", [write(tmp_path / "folder", pump=WARRANTY)])
    wait_until(lambda: server.openai.vector_stores.retrieve("docs").file_counts.total)
    page = visit(server)
    press(page.get_by_role("dialog", name=f"Download {EMBEDDER}"), "Not now")
    expect(page.locator("#documents-note")).to_have_text("0 documents ready · 1 waiting")
    expect(page.locator("#indexing")).to_be_hidden()
    press(page, "Get it")
    press(page, "Agree and download")
    expect(page.locator("#documents-note")).to_have_text("1 document ready")

    answer = ask(page, QUESTION)
    expect(answer).to_contain_text("Its warranty lasts two years.")
    expect(answer).to_contain_text("with no model")

    page.get_by_label("Answer from my documents").uncheck()
    message(page).fill("Tell me a joke")
    press(page, "Send")
    expect(page.get_by_role("dialog", name="Choose a model")).to_be_visible()
    expect(page.locator("#message")).to_have_value("Tell me a joke")


def test_the_extra_models_come_with_the_embedder_or_by_themselves(visit, serve, hub, tmp_path):
    encoders = {
        "embedder": "hf:acme/bert",
        "reranker": "hf:acme/bert-cross",
        "extractor": "hf:acme/bert-answers",
    }
    for variant in ("bert", "bert-cross", "bert-answers"):
        hub.add_folder(f"acme/{variant}", write_encoder(tmp_path / variant, variant))
    server = serve(
        rag=encoders,
        provisioning={"references": [*encoders.values()], "disk_margin_bytes": 0},
    )
    page = visit(server)
    drop(page, {"pump.txt": WARRANTY})
    expect(page.locator("#consent-terms")).to_contain_text("hf:acme/bert-cross, which picks better passages")
    expect(page.locator("#consent-terms")).to_contain_text("hf:acme/bert-answers, which checks answers")
    assert downloaded(hub) == []

    press(page, "Agree and download")
    expect(page.locator("#documents-note")).to_have_text("1 document ready")
    installed = partial(server.http.get, "/v1/models")
    wait_until(lambda: {*encoders.values()} <= {model["id"] for model in installed().json()["data"]})
    rerank = partial(server.http.post, "/v1/rerank", json={"query": "a", "documents": ["b"]})
    assert rerank().is_success

    server.http.delete("/v1/models/hf:acme/bert-cross").raise_for_status()
    page.reload()
    expect(button(page, "Send")).to_be_enabled()
    press(page, "Models")
    press(page, "Get hf:acme/bert-cross")
    press(page.get_by_role("dialog", name="Download hf:acme/bert-cross"), "Not now")
    show_documents(page)
    press(page, "Get that model")
    expect(page.locator("#consent-terms")).to_contain_text("Licence")
    assert (len(downloaded(hub)), rerank().is_success) == (3, False)
    press(page, "Agree and download")
    wait_until(lambda: rerank().is_success)
    expect(page.locator("#no-reranker")).to_be_hidden()

    server.http.delete("/v1/models/hf:acme/bert-answers").raise_for_status()
    page.reload()
    show_documents(page)
    press(page, "Get the checking model")
    expect(page.get_by_role("dialog", name="Download hf:acme/bert-answers")).to_contain_text("checks")


def test_what_cannot_be_downloaded_or_does_not_fit_says_so_first(visit, tiny_home, home):
    copy_models(tiny_home, home)
    with serving(
        home, Script(), provisioning={"downloads": False}, memory={"reserve_bytes": 2**50}
    ) as server:
        page = visit(server)
        expect(page.locator("#step-model")).to_contain_text("does not fit in memory")
        expect(page.locator("#model-problem")).to_contain_text("can be spared")
        press(page, "Choose")
        expect(page.locator("#plans .caveat")).to_contain_text("downloads are switched off")
        expect(button(page, "Get smollm2-135m")).to_have_count(0)
        page.keyboard.press("Escape")
        drop(page, {"pump.txt": WARRANTY})
        expect(page.locator("#consent-refusal")).to_contain_text("downloads are switched off")
        expect(button(page, "Agree and download")).to_have_count(0)
