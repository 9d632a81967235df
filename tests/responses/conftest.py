import pytest

from tests.support.scripted import Script
from tests.support.server import copy_models, serving


@pytest.fixture(scope="module")
def script():
    return Script()


@pytest.fixture(scope="module")
def server(tiny_home, tmp_path_factory, script):
    home = tmp_path_factory.mktemp("responses")
    copy_models(tiny_home, home)
    with serving(home, script, engine={"context": 2048}) as running:
        yield running
