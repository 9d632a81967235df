import pytest

from tests.support.families import FAMILIES
from tests.support.markup import Bench


@pytest.fixture(scope="session")
def benches(tmp_path_factory):
    return {name: Bench(family, tmp_path_factory.mktemp("family")) for name, family in FAMILIES.items()}


@pytest.fixture(scope="session", params=FAMILIES)
def bench(request, benches):
    return benches[request.param]


@pytest.fixture(scope="session", params=[name for name in FAMILIES if name != "llama3"])
def tagged(request, benches):
    """A family whose calls are in tags, so that there can be several, and text before them."""
    return benches[request.param]


@pytest.fixture(scope="session", params=["qwen3", "qwen3.5"])
def thinker(request, benches):
    return benches[request.param]
