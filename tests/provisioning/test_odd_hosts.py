"""Answers that no well-behaved hub gives, mocked with respx."""

import itertools
import threading

import httpx
import pytest
import respx

from tests.support.provisioning import EMBEDDER_FILES, WEIGHTS, contents, pull, refusal

DATA = EMBEDDER_FILES[WEIGHTS]


@pytest.fixture
def router():
    with respx.mock(assert_all_called=False) as router:
        router.get(path__regex="/config.json$").respond(content=EMBEDDER_FILES["config.json"])
        yield router


@pytest.fixture
def weights(router):
    return router.get(path__regex=f"/{WEIGHTS}$")


class RecordedWaits(threading.Event):
    def __init__(self):
        super().__init__()
        self.seconds = []

    def wait(self, timeout=None):
        self.seconds.append(timeout)


def test_retries_back_off_and_honour_retry_after(make_provisioner, weights):
    weights.side_effect = [
        httpx.ConnectError("refused"),
        httpx.ReadTimeout(""),
        httpx.Response(429, headers={"Retry-After": "30"}),
        httpx.Response(503, headers={"Retry-After": "86400"}),
        httpx.Response(200, content=DATA),
    ]
    waits = RecordedWaits()
    model = pull(make_provisioner(retry_delays=(1, 2, 4, 8)), "embedder", cancel=waits)
    assert contents(model.folder) == EMBEDDER_FILES
    assert waits.seconds == [1, 2, 30, 60]


@pytest.mark.parametrize(
    ("status", "words"), [(401, "HF_TOKEN"), (403, "HF_TOKEN"), (404, "404"), (416, "416")]
)
def test_a_refusal_is_not_retried(provisioner, weights, status, words):
    weights.respond(status)
    assert words in refusal("download_failed", pull, provisioner, "embedder").message
    assert weights.call_count == 1


def test_an_endless_body_is_cut_off(provisioner, weights):
    weights.mock(side_effect=lambda _: httpx.Response(200, content=itertools.repeat(DATA)))
    refusal("checksum_mismatch", pull, provisioner, "embedder")
    assert provisioner.installed() == []


def test_a_sign_in_page_is_never_installed(provisioner, weights):
    weights.respond(html="<h1>Sign in to this network</h1>")
    assert "ended after" in refusal("download_failed", pull, provisioner, "embedder").message
    weights.respond(content=DATA)
    assert contents(pull(provisioner, "embedder").folder) == EMBEDDER_FILES


def test_a_range_that_starts_early_is_trimmed_and_one_that_starts_late_refused(provisioner, weights):
    def part(start):
        return httpx.Response(
            206, content=DATA[start:], headers={"Content-Range": f"bytes {start}-299999/300000"}
        )

    weights.side_effect = [httpx.Response(200, content=DATA[:1000]), part(2000), part(512)]
    assert "from byte 2000" in refusal("download_failed", pull, provisioner, "embedder").message
    assert contents(pull(provisioner, "embedder").folder) == EMBEDDER_FILES


@pytest.mark.parametrize(
    "answer",
    [
        httpx.ConnectError("no route"),
        httpx.Response(500),
        httpx.Response(200, html="<html>"),
        httpx.Response(200, json={"sha": "../../elsewhere"}),
        httpx.Response(200, content=itertools.repeat(bytes(2**20))),
    ],
)
def test_a_plan_says_why_the_hub_could_not_be_read(provisioner, router, answer):
    router.get(path__regex="/revision/main$").side_effect = [answer] * 3
    assert "HF_ENDPOINT" in refusal("download_failed", provisioner.plan, "hf:acme/tiny").message


def test_an_endless_listing_ends_and_never_leaves_the_endpoint(provisioner, router, hub):
    router.get(path__regex="/revision/main$").respond(json={"sha": "a" * 40})
    pages = router.get(path__regex="/tree/")
    pages.respond(json=[], headers={"Link": '<http://other.invalid/tree/?cursor=1>; rel="next"'})
    assert "pages" in refusal("download_failed", provisioner.plan, "hf:acme/tiny").message
    assert all(str(call.request.url).startswith(hub.url) for call in pages.calls)
