"""Small steps that the provisioning tests share."""

import random
import time
from contextlib import nullcontext

import pytest

from rushlight_provisioning import ProvisioningError
from rushlight_provisioning.preparation.child import answer

WEIGHTS = "onnx/model.onnx"
# An embedder installs as downloaded, so tests of the transfer need no conversion.
EMBEDDER_FILES = {"config.json": b"{}", WEIGHTS: random.Random(0).randbytes(300_000)}


class ConvertingHere:
    """Stands in for the converter's child, whose imports take far longer than a tiny model does."""

    def __init__(self):
        self._messages = []

    @classmethod
    def launch(cls, module, variables):
        return nullcontext(cls())

    def send(self, request):
        answer(request, self._messages.append)

    def receive(self, timeout_seconds):
        return self._messages.pop(0)


def pull(provisioner, model, **options):
    return provisioner.provision(model, provisioner.plan(model).consent_token, **options)


def refusal(code, action, *arguments, **options):
    with pytest.raises(ProvisioningError) as caught:
        action(*arguments, **options)
    assert caught.value.code == code, caught.value.message
    return caught.value


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "The condition never held."
        time.sleep(0.01)
    return result
