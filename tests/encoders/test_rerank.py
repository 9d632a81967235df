"""POST /v1/rerank"""

import math

import pytest

from tests.support.server import error_of, serving

TEXTS = ["a b c", "the red pump", "z " * 300, ""]


def test_documents_come_back_best_first_in_the_shared_shape(install, encoders, tmp_path):
    model = install("xlm-roberta-cross", "fp32")
    expected = [1 / (1 + math.exp(-encoders.reranker(model).score("why", text))) for text in TEXTS]
    order = sorted(range(len(TEXTS)), key=lambda at: -expected[at])

    with serving(tmp_path / "home", rag={"reranker": model}, limits={"embedding_inputs": 4}) as server:

        def rerank(path="/v1/rerank", **body):
            return server.http.post(path, json={"query": "why", "documents": TEXTS} | body)

        reply = rerank().json()
        assert reply["results"] == [
            {"index": at, "relevance_score": pytest.approx(expected[at])} for at in order
        ]
        assert (reply["model"], reply["usage"]["total_tokens"] > 300) == (model, True)

        objects = [{"text": text} for text in TEXTS]
        best = rerank("/v2/rerank", model=model, documents=objects, top_n=2, return_documents=True).json()
        assert [result["document"] for result in best["results"]] == [objects[at] for at in order[:2]]
        assert rerank(documents=[]).json()["results"] == []

        for param, body in [
            ("documents", {"documents": TEXTS * 2}),
            ("documents[0]", {"documents": ["a" * 100_001]}),
            ("documents[0].image", {"documents": [{"image": "cat.png"}]}),
            ("query", {"query": "why " * 300}),
            ("rank_fields", {"rank_fields": ["title"]}),
            ("top_n", {"top_n": 0}),
        ]:
            assert error_of(rerank(**body), 400)["param"] == param
        assert "rushlight pull" in error_of(rerank(model="ms-marco-minilm-l6-v2"), 428)["message"]
