"""A score means the same whatever the query, the size of the store and the embedder."""

import random

import numpy as np
import pytest

from rushlight_rag.encode.card import Cosines
from rushlight_rag.index.fusion import search
from tests.support.embedder import WordEmbedder
from tests.support.stores import put_texts

NOTES = [
    "The warranty of the pump lasts two years from purchase, labour included.",
    "A red car.",
    "Order gasket XJ900 from the depot in Porto.",
]


class NarrowEmbedder(WordEmbedder):
    """Like many real models, it gives even unrelated texts a cosine of 0.7."""

    def __init__(self, **options):
        super().__init__(cosines=Cosines(0.7, 0.88, 0.805), **options)

    def embed_long(self, text, role):
        vector = super().embed_long(text, role) * 0.3**0.5
        vector[0] = 0.7**0.5
        return vector / np.linalg.norm(vector)


@pytest.fixture(params=[WordEmbedder, NarrowEmbedder])
def embedder(request):
    return request.param(synonyms={"automobile": "car", "crimson": "red"})


@pytest.fixture(params=[0, 300])
def store(request, sqlite, embedder):
    draw = random.Random(3)
    words = ["years", *(f"word{i}" for i in range(60))]
    store = sqlite.open(embedder.spec)
    put_texts(store, embedder, "notes", *NOTES)
    put_texts(store, embedder, "rest", *(" ".join(draw.sample(words, 16)) for _ in range(request.param)))
    return store


def test_matches_score_high_and_the_rest_low_in_order(store, embedder):
    for query, note in [("crimson automobile", 1), ("XJ900", 2), ("How long is the pump's warranty?", 0)]:
        best, *others = search([store], embedder, query)
        assert (best.text, best.score > 0.75) == (NOTES[note], True)
        scores = [passage.score for passage in others]
        assert scores == sorted(scores, reverse=True)
        assert 0 <= scores[-1] <= scores[0] < 0.2
    for query in "zebra years", "zebra", "Who painted the ceiling over four years?", "":
        assert search([store], embedder, query)[0].score < 0.4


def test_the_limit_does_not_change_a_score(store, embedder):
    assert search([store], embedder, "pump years", limit=2) == search([store], embedder, "pump years")[:2]
