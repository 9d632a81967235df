from contextlib import closing

import pytest

from tests.support.embedder import WordEmbedder
from tests.support.stores import EdgeBackend, QdrantBackend, SqliteBackend


@pytest.fixture
def embedder():
    return WordEmbedder(synonyms={"automobile": "car"})


@pytest.fixture
def sqlite(tmp_path):
    with closing(SqliteBackend(tmp_path / "sqlite")) as backend:
        yield backend


@pytest.fixture
def qdrant(tmp_path):
    with closing(QdrantBackend(tmp_path / "qdrant")) as backend:
        yield backend


@pytest.fixture
def edge(tmp_path):
    with closing(EdgeBackend(tmp_path / "edge")) as backend:
        yield backend


@pytest.fixture(params=["sqlite", "qdrant", "edge"])
def backend(request):
    return request.getfixturevalue(request.param)
