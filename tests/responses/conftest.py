import pytest


@pytest.fixture(scope="module")
def server(serve_module):
    return serve_module(engine={"context": 2048})
