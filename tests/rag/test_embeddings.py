"""The real embedder, alone and behind /v1/embeddings."""

import numpy as np
import pytest

from rushlight_rag import InputTooLongError
from tests.support.real_models import EMBEDDER
from tests.support.server import error_of


@pytest.fixture(scope="module")
def minilm(real_server):
    return real_server.parts.encoders.get(EMBEDDER)


def embed(server, **body):
    return server.http.post("/v1/embeddings", json={"model": EMBEDDER, "input": "text"} | body)


def test_nearness_follows_meaning(minilm):
    car, automobile, bread = map(
        minilm.embed, ["I bought a car.", "We purchased an automobile.", "Bake bread."]
    )
    assert np.linalg.norm(car) == pytest.approx(1)
    assert car @ automobile > 0.6 > 0.3 > car @ bread


def test_the_whole_window_is_read_and_nothing_past_it_is_cut(minilm):
    filler = "one " * (minilm.window - 1)
    assert minilm.count_tokens(f"{filler}cat") == minilm.window == 254
    assert not np.allclose(minilm.embed(f"{filler}cat"), minilm.embed(f"{filler}dog"))
    assert np.array_equal(minilm.embed_long(f"{filler}cat", "passage"), minilm.embed(f"{filler}cat"))
    with pytest.raises(InputTooLongError, match="255 tokens"):
        minilm.embed(f"{filler}one cat")
    assert not np.allclose(
        minilm.embed_long(f"{filler}one cat", "passage"), minilm.embed_long(f"{filler}one dog", "passage")
    )


def test_a_control_token_is_text(minilm):
    assert minilm.count_tokens("[SEP]") == minilm.count_tokens("[ sep ]") == 3


def test_the_sdk_reads_base64_and_floats_alike(real_server, minilm):
    texts = ["A red car.", "Bake bread."]
    for options in ({}, {"encoding_format": "float", "dimensions": 384}):
        reply = real_server.openai.embeddings.create(model=EMBEDDER, input=texts, **options)
        assert [item.index for item in reply.data] == [0, 1]
        assert np.array_equal([item.embedding for item in reply.data], [minilm.embed(text) for text in texts])
        assert reply.usage.prompt_tokens == sum(map(minilm.count_tokens, texts))
    assert isinstance(embed(real_server, encoding_format="base64").json()["data"][0]["embedding"], str)


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({"input": [[9906, 1917]]}, 400, "check_embedding_ctx_length=False"),
        ({"input": [9906]}, 400, "check_embedding_ctx_length=False"),
        ({"input": []}, 400, "empty"),
        ({"input": ["text", ""]}, 400, "empty"),
        ({"input": ["text", 7]}, 400, "list of texts"),
        ({"input": ["text"] * 2049}, 400, "limit of 2048"),
        ({"input": ["text", "one " * 255]}, 400, "input[1] has 255 tokens"),
        ({"input": "x" * 100_000}, 400, "100000 characters"),
        ({"dimensions": 128}, 400, "dimensions"),
        ({"model": "text-embedding-3-small"}, 404, EMBEDDER),
    ],
)
def test_refusals(real_server, body, status, cause):
    assert cause in error_of(embed(real_server, **body), status)["message"]


def test_on_request_an_input_is_cut_to_the_window_and_the_reply_says_so(real_server, minilm):
    fitting = "one " * (minilm.window - 1) + "cat"
    inputs = ["text", f"{fitting} {'dog ' * 9000}", fitting, "x" * 100_000]
    reply = embed(real_server, input=inputs, truncation="auto").json()
    assert reply["rushlight"]["inputs_cut"] == [1, 3]
    assert reply["data"][1]["embedding"] == reply["data"][2]["embedding"]
    assert reply["usage"]["prompt_tokens"] == 2 * minilm.window + 2


def test_a_setting_cuts_for_apps_that_cannot_ask(serve, minilm, monkeypatch):
    server = serve(embeddings={"truncation": "auto"})
    monkeypatch.setattr(server.parts.encoders, "get", lambda name: minilm)
    assert embed(server, input="one " * 300).json()["rushlight"]["inputs_cut"] == [0]
    assert error_of(embed(server, input="one " * 300, truncation="disabled"), 400)["param"] == "input[0]"


def test_an_embedder_that_is_not_provisioned_is_not_downloaded(server):
    assert error_of(embed(server), 428)["code"] == "model_not_provisioned"
