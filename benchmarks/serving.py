"""Starts `rushlight serve` for a benchmark, on a free loopback port."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass(frozen=True)
class Server:
    url: str  # ends in /v1
    pid: int

    def processes(self) -> list[psutil.Process]:
        parent = psutil.Process(self.pid)
        return [parent, *parent.children(recursive=True)]


@contextmanager
def rushlight_server(*arguments: str, home: Path | None = None, **variables: str) -> Iterator[Server]:
    """`arguments` go to `rushlight serve`. With no `home`, it uses the usual data folder."""
    environment = os.environ | {"RUSHLIGHT_LOG_LEVEL": "warning"} | variables
    if home:
        environment["RUSHLIGHT_HOME"] = str(home)
    command = [sys.executable, "-m", "rushlight", "serve", "--port", "0", "--exit-with-parent", *arguments]
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, env=environment
    ) as process:
        try:
            line = process.stdout.readline()
            if not line:
                sys.exit("The server did not start; its reason is above.")
            yield Server(json.loads(line)["url"], process.pid)
        finally:
            process.terminate()
