"""The real SmolLM2-135M and embedder, provisioned once and kept between test runs."""

import os
from pathlib import Path
from unittest.mock import patch

from rushlight_child import Child
from rushlight_provisioning import Provisioner, preparation

CHAT_MODEL = "smollm2-135m"
EMBEDDER = "all-minilm-l6-v2"


def real_home():
    """A home that holds both models: `.cache/home` in the repository, or the folder in TEST_MODEL_HOME."""
    home = Path(os.environ.get("TEST_MODEL_HOME") or Path(__file__).parents[2] / ".cache" / "home")
    provisioner = Provisioner(home)
    with patch.object(preparation, "Child", Child):  # Only tiny models convert in the tests' own process.
        for model in (CHAT_MODEL, EMBEDDER):
            provisioner.provision(model, provisioner.plan(model).consent_token)
    return home
