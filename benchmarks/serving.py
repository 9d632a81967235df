"""Starts `rushlight serve` for a benchmark, on a free loopback port."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from rushlight import load_settings
from rushlight.device.occupancy import occupant


@dataclass(frozen=True)
class Server:
    url: str  # ends in /v1
    pid: int

    def processes(self) -> list[psutil.Process]:
        parent = psutil.Process(self.pid)
        return [parent, *parent.children(recursive=True)]


@contextmanager
def rushlight_server(
    *arguments: str, home: Path | None = None, python: str = sys.executable, **variables: str
) -> Iterator[Server]:
    """`arguments` go to `rushlight serve`. With no `home`, it uses the usual data folder."""
    environment = os.environ | {"RUSHLIGHT_LOG_LEVEL": "warning"} | variables
    command = [python, "-m", "rushlight", "serve", "--port", "0", "--exit-with-parent", *arguments]
    with (
        _free(load_settings(home=home).home) as folder,
        subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            env=environment | {"RUSHLIGHT_HOME": str(folder)},
        ) as process,
    ):
        try:
            line = process.stdout.readline()
            if not line:
                sys.exit("The server did not start; its reason is above.")
            yield Server(json.loads(line)["url"], process.pid)
        finally:
            process.terminate()


@contextmanager
def _free(home: Path) -> Iterator[Path]:
    """A data folder takes one server, so a second gets an empty one that borrows its models."""
    if occupant(home) is None:
        yield home
        return
    with tempfile.TemporaryDirectory() as folder:
        for name in ("models", "config.toml"):
            if (home / name).exists():
                (Path(folder) / name).symlink_to((home / name).resolve())
        yield Path(folder)
