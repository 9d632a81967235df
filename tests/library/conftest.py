import pytest

from tests.support.library import HoldingEmbedder, backend_settings, open_library, serving_words


@pytest.fixture(scope="module")
def embedder():
    return HoldingEmbedder()


@pytest.fixture(scope="module", params=["sqlite", "qdrant"])
def shared_server(request, tmp_path_factory, embedder):
    home = tmp_path_factory.mktemp(request.param)
    with serving_words(home, embedder, rag=backend_settings(request.param, home)) as running:
        yield running


@pytest.fixture
def store(shared_server):
    return shared_server.openai.vector_stores.create().id


@pytest.fixture
def library(home, embedder):
    with open_library(home, embedder) as opened:
        yield opened
