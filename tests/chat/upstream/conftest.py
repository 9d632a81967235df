import pytest
import respx

from tests.chat.upstream.wire import UPSTREAM
from tests.support.server import serving


@pytest.fixture
def mock():
    with respx.mock(assert_all_called=False) as router:
        router.route(host="127.0.0.1").pass_through()
        yield router


@pytest.fixture(scope="module")
def front(tmp_path_factory):
    upstream = {"url": UPSTREAM, "api_key": "their-key"}
    with serving(
        tmp_path_factory.mktemp("front"), upstream=upstream, aliases={"gpt-4o": "theirs"}
    ) as running:
        yield running


@pytest.fixture
def mocked(front, mock):
    return front, mock.post(f"{UPSTREAM}/chat/completions")
