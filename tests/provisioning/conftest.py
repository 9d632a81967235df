"""A fake hub that holds the presets `embedder` and `tiny`, and provisioners that use it."""

import functools

import pytest

from rushlight_provisioning import Provisioner
from tests.support.hub import FakeHub, write_catalogue
from tests.support.provisioning import EMBEDDER_FILES
from tests.support.tiny import write_checkpoint


@pytest.fixture(autouse=True)
def _no_real_token(monkeypatch):
    monkeypatch.delenv("HF_TOKEN", raising=False)


@pytest.fixture
def checkpoint(tmp_path):
    return write_checkpoint(tmp_path / "my-model")


@pytest.fixture
def hub(checkpoint):
    with FakeHub() as hub:
        hub.add("acme/embedder", EMBEDDER_FILES)
        hub.add_folder("acme/tiny", checkpoint)
        yield hub


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def catalogue(hub, tmp_path):
    return write_catalogue(
        tmp_path / "catalogue.json",
        hub.preset("embedder", "acme/embedder", "embedder"),
        hub.preset("tiny", "acme/tiny", "checkpoint"),
    )


@pytest.fixture
def make_provisioner(hub, home, catalogue):
    return functools.partial(
        Provisioner, home, endpoint=hub.url, catalogue=catalogue, retry_delays=(0, 0), disk_margin_bytes=0
    )


@pytest.fixture
def provisioner(make_provisioner):
    return make_provisioner()
