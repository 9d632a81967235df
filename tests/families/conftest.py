import pytest

from tests.support.families import BUNDLES, install_bundle
from tests.support.server import serving


@pytest.fixture(scope="session")
def bundles_home(tmp_path_factory):
    return tmp_path_factory.mktemp("bundles") / "home"


@pytest.fixture(scope="session")
def bundles(bundles_home):
    return {name: install_bundle(bundles_home, name) for name in BUNDLES}


@pytest.fixture(scope="session")
def server(bundles_home, bundles):
    with serving(bundles_home) as running:
        yield running
