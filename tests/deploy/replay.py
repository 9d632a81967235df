"""Follows the Dockerfile with no Docker engine: a stage is a copy of a root folder, entered with chroot."""

import os
import shutil
from pathlib import Path

from tests.deploy.dockerfile import Stage
from tests.deploy.programs import ROOT, program, run

# How this machine reaches its package index and model hub.
_NETWORK_FILES = ("etc/resolv.conf", "etc/hosts", "etc/ssl/certs/ca-certificates.crt")
_NETWORK_VARIABLES = (
    "PIP_CERT",
    "PIP_INDEX_URL",
    "SSL_CERT_FILE",
    "HF_ENDPOINT",
    "HTTPS_PROXY",
    "https_proxy",
)
_SETTINGS_ONLY = ("CMD", "ENTRYPOINT", "ENV", "EXPOSE", "HEALTHCHECK", "USER", "VOLUME")

# The mounts are in a namespace of their own, so they end with the command.
_ENTER = """
set -e
root=$1 folder=$2 user=$3 volume=$4 volume_at=$5
shift 5
if [ "$volume" ]; then
    mount --bind -o ro "$root" "$root"
    mount --bind "$volume" "$root$volume_at"
    mount -t tmpfs tmpfs "$root/tmp"
fi
mount -t proc proc "$root/proc"
exec chroot --userspec "$user" "$root" env --ignore-environment --chdir "$folder" "$@"
"""


def build(stages, base, folder):
    """Returns the root folder of the last stage."""
    roots = {}
    for number, stage in enumerate(stages):
        root = roots[stage.name] = folder / f"stage-{number}"
        run("cp", "--archive", base, root)
        for name in _NETWORK_FILES:
            shutil.copyfile(Path("/", name), root / name)
        for done, step in enumerate(stage.steps):
            _follow(step, root, Stage(stage.name, stage.steps[:done]), roots)
    return root


def entering(root, stage, command, volume="", **variables):
    """A command line that runs `command` as process 1. With a `volume`, the root is read-only."""
    settings = {"WORKDIR": "/", "USER": "0:0", "VOLUME": ""} | dict(stage.steps)
    network = {name: os.environ[name] for name in _NETWORK_VARIABLES if name in os.environ}
    return [
        *(program("unshare"), "--mount", "--pid", "--kill-child", "sh", "-c", _ENTER, "enter"),
        *(root, settings["WORKDIR"], settings["USER"], volume, settings["VOLUME"]),
        *(f"{name}={value}" for name, value in (network | stage.environment() | variables).items()),
        *command,
    ]


def _follow(step, root, so_far, roots):
    instruction, argument = step
    if instruction == "WORKDIR":
        (root / argument.lstrip("/")).mkdir(parents=True)
    elif instruction == "RUN":
        run(*entering(root, so_far, ["sh", "-c", argument]))
    elif instruction == "COPY":
        *sources, target = argument.split()
        origin = roots[sources.pop(0).removeprefix("--from=")] if sources[0].startswith("--") else ROOT
        target = root / Path(dict(so_far.steps).get("WORKDIR", "/"), target).relative_to("/")
        for source in (origin / name.lstrip("/") for name in sources):
            run("cp", "--archive", f"{source}/." if source.is_dir() else source, target)
    else:
        assert instruction in _SETTINGS_ONLY, f"{instruction} cannot be replayed."
