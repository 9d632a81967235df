import pytest

from rushlight.engine.decode import Decoder
from rushlight.engine.genai import GenaiForward
from rushlight.engine.messages import Load
from rushlight_provisioning import Provisioner
from tests.support.provisioning import pull
from tests.support.tiny import write_checkpoint


@pytest.fixture(scope="session")
def exact_model(tmp_path_factory):
    """An fp32 model: stock operators on quantised weights round differently for passes of different sizes."""
    root = tmp_path_factory.mktemp("exact")
    return pull(Provisioner(root / "home"), f"{write_checkpoint(root / 'exact')}:fp32")


@pytest.fixture
def decoder(exact_model):
    """`decoder(**load)` is the worker's decode loop on the real runtime, in this process."""

    def make(**options):
        load = Load(exact_model.folder, exact_model.graph, context_tokens=1024, threads=1, **options)
        return Decoder(GenaiForward(load), load)

    return make
