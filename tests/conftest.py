import os
import signal
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from rushlight_provisioning import Provisioner
from tests.support.provisioning import pull
from tests.support.real_models import real_home
from tests.support.scripted import Script
from tests.support.server import copy_models, serving
from tests.support.tiny import write_checkpoint

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and the commands under test would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ["HF_HUB_DISABLE_IMPLICIT_TOKEN"] = "1"  # The developer's own login stays out of the tests.
    for name in [name for name in os.environ if name.startswith("RUSHLIGHT_")]:
        del os.environ[name]


@pytest.fixture(scope="session")
def tiny_home(tmp_path_factory):
    """A home to copy from, with one random model whose tokens are bytes. It answers to `tiny`."""
    root = tmp_path_factory.mktemp("tiny")
    pull(Provisioner(root / "home"), str(write_checkpoint(root / "tiny")))
    return root / "home"


@pytest.fixture
def home(tiny_home, tmp_path):
    copy_models(tiny_home, tmp_path / "home")
    return tmp_path / "home"


@pytest.fixture
def script():
    return Script()


@pytest.fixture
def serve(home):
    """`serve(script, **settings)` starts a server on `home`; with no script it runs the real worker."""
    with ExitStack() as stack:
        yield lambda script=None, **overrides: stack.enter_context(serving(home, script, **overrides))


@pytest.fixture
def server(serve, script):
    return serve(script)


@pytest.fixture(scope="session")
def real_server(tmp_path_factory):
    """One server with smollm2-135m and the embedder, for the whole run."""
    home = tmp_path_factory.mktemp("real")
    copy_models(real_home(), home)
    with serving(home, engine={"threads": None}) as running:
        yield running
