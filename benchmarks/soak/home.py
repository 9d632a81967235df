"""A data folder for a run that may do anything to it: tiny random chat models, and the real embedder."""

import shutil
from pathlib import Path

from rushlight import load_settings
from rushlight_provisioning import Provisioner
from tests.support.tiny import write_checkpoint


def make_home(root: Path, embedder_home: Path | None, builds: list[str]) -> list[str]:
    """Fills `root / "home"`, and returns the names of its chat models. A build is such as `llama:int8`."""
    settings = load_settings(home=embedder_home)
    embedder = Provisioner(settings.home).get(settings.rag.embedder).folder.parent
    shutil.copytree(embedder, root / "home" / "models" / embedder.name)
    provisioner = Provisioner(root / "home")
    parts = (build.split(":") for build in builds)
    models = [f"{write_checkpoint(root / name, name)}:{precision}" for name, precision in parts]
    for model in models:
        provisioner.provision(model, provisioner.plan(model).consent_token)
    return models
