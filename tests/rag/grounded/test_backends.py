"""Grounded turns when the model or the store is elsewhere: an upstream server, Qdrant, or nowhere."""

import json
import socket

import httpx
import pytest
import respx

from rushlight.state.encoders import Encoders
from tests.rag.asking import QUESTION, ask, content, index
from tests.support.embedder import WordEmbedder
from tests.support.real_models import EMBEDDER
from tests.support.server import error_of, frames, serving

FILES = {"pump.txt": ("The Aquilo pump is made in Porto. Its warranty lasts two years.", {})}
UPSTREAM = "http://upstream.test/v1"


@pytest.fixture(autouse=True)
def no_embedding_model(monkeypatch):
    monkeypatch.setattr(Encoders, "get", lambda self, name: WordEmbedder(EMBEDDER))


@pytest.fixture
def unanswered_url():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{bound.getsockname()[1]}"


def quotes(message):
    return [each["url_citation"]["quote"] for each in message["annotations"]]


def test_an_upstream_gets_the_sources_and_its_answer_is_cited(serve):
    server = serve(upstream={"url": UPSTREAM})
    index(server, "docs", FILES)
    pieces = [({"content": "Two years ["}, None), ({"content": "1]."}, None), ({}, "stop")]
    chunks = [{"choices": [{"index": 0, "delta": delta, "finish_reason": end}]} for delta, end in pieces]

    with respx.mock() as mock:
        mock.route(host="127.0.0.1").pass_through()
        route = mock.post(f"{UPSTREAM}/chat/completions")
        route.return_value = httpx.Response(200, text="".join(f"data: {json.dumps(c)}\n\n" for c in chunks))
        *_, final, _ = frames(ask(server, model="theirs", stream=True, rag={"top_k": 2}))
        assert "could not find" in content(ask(server, "Who composed sonatas?", model="theirs"))
        (call,) = route.calls
        route.side_effect = httpx.ConnectError("refused")
        assert error_of(ask(server, stream=True), 502)["code"] == "upstream_failed"

    assert quotes(final["choices"][0]["delta"]) == ["Its warranty lasts two years."]
    sent = json.loads(call.request.content)
    assert "rag" not in sent
    (message,) = sent["messages"]
    assert "Its warranty lasts two years." in message["content"]
    assert QUESTION in message["content"]


def test_in_front_of_a_second_rushlight(serve, script, tmp_path):
    behind = serve(script)
    script.say("It lasts two years.")
    with serving(tmp_path / "front", upstream={"url": f"{behind.url}/v1"}) as front:
        index(front, "docs", FILES)
        reply = ask(front).json()

    assert quotes(reply["choices"][0]["message"]) == ["Its warranty lasts two years."]
    assert "Its warranty lasts two years." in script.prompts[-1]


def test_sources_shrink_for_an_upstream_that_refuses_with_its_figures(serve, script, tmp_path):
    behind = serve(script, engine={"context": 1024})
    sentences = " ".join(f"The Aquilo pump passed trial number {number}." for number in range(24))
    with serving(tmp_path / "front", upstream={"url": f"{behind.url}/v1"}) as front:
        index(front, "docs", {"trials.txt": (sentences, {})})
        reply = ask(front, "Summarise the trials of the Aquilo pump")

    assert reply.json().get("rushlight", reply.text)["sources"][0]["text"].endswith("…")


def test_a_replica_answers_from_the_collection_that_another_server_wrote(serve, script, tmp_path):
    qdrant = {"qdrant_path": tmp_path / "qdrant"}
    with serving(tmp_path / "writer", rag=qdrant) as writer:
        collection = index(writer, "docs", FILES)
    replica = serve(script, rag=qdrant | {"attach": {"docs": {"collection": collection}}})
    script.say("It lasts two years.")

    reply = ask(replica).json()

    assert quotes(reply["choices"][0]["message"]) == ["Its warranty lasts two years."]
    assert reply["rushlight"]["sources"][0]["title"] == "pump.txt"


def test_a_store_that_is_down_is_refused_unless_it_is_to_be_marked(home, script, unanswered_url):
    down = {"qdrant_url": unanswered_url, "attach": {"docs": {"collection": "docs"}}}
    with serving(home, script, rag=down | {"on_failure": "ungrounded"}) as server:
        script.say("From memory.")
        response = ask(server)
        report = response.json()["rushlight"]
        assert (content(response), report["grounded"]) == ("From memory.", False)
        assert "Qdrant" in report["retrieval_error"]
        assert error_of(ask(server, rag={"mode": "extractive"}), 502)["code"] == "retrieval_failed"
    with serving(home, script, rag=down) as server:
        assert error_of(ask(server, stream=True), 502)["code"] == "retrieval_failed"
