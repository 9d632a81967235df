import functools

import pytest

from rushlight.state.encoders import Encoders
from rushlight_provisioning import Provisioner
from tests.support.provisioning import pull
from tests.support.tiny.encoders import write_encoder


@pytest.fixture
def provisioner(tmp_path):
    return Provisioner(tmp_path / "home", disk_margin_bytes=0)


@pytest.fixture
def encoders(provisioner):
    encoders = Encoders(provisioner)
    yield encoders
    encoders.close()


@pytest.fixture
def install(provisioner, tmp_path):
    """Provisions a tiny encoder, and gives its id."""
    return functools.partial(_install, provisioner, tmp_path)


def _install(provisioner, root, variant="bert", precision="int8", name=None, **options):
    folder = write_encoder(root / (name or variant), variant, **options)
    return pull(provisioner, f"{folder}:{precision}").facts.id
