import gc
import os
import signal
from contextlib import ExitStack

# Before numpy loads. Idle threads spin in every process, and a conversion's last bits depend on their number.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import pytest
from hypothesis import HealthCheck, settings

from rushlight_child import Child
from rushlight_provisioning import Provisioner, preparation
from tests.support.hub import FakeHub
from tests.support.provisioning import ConvertingHere, pull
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
    gc.set_threshold(10_000)  # At the usual 700, collecting takes 7% of the time.
    preparation.Child = ConvertingHere.launch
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
def converter_child(monkeypatch):
    """Conversions run in a child, as they do outside the tests."""
    monkeypatch.setattr(preparation, "Child", Child)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A fake hub that holds `acme/tiny`, and that HF_ENDPOINT names."""
    with FakeHub() as hub:
        hub.add_folder("acme/tiny", write_checkpoint(tmp_path / "checkpoint"))
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.delenv("HF_TOKEN", raising=False)
        yield hub


@pytest.fixture(scope="module")
def module_script():
    return Script()


@pytest.fixture
def script(module_script):
    module_script.reset()
    return module_script


@pytest.fixture(scope="module")
def module_home(tiny_home, tmp_path_factory):
    home = tmp_path_factory.mktemp("module") / "home"
    copy_models(tiny_home, home)
    return home


@pytest.fixture(scope="module")
def serve_module(module_home, module_script):
    """`serve_module(**settings)` starts a server on `module_home` for all of a module's tests."""
    with ExitStack() as stack:
        yield lambda **overrides: stack.enter_context(serving(module_home, module_script, **overrides))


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
