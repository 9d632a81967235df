"""Runs the programs that these checks need. A missing one fails the check, rather than skipping it."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# A busy test machine's own stalls must not refuse turns.
UNDISTURBED = {"RUSHLIGHT_DEVICE__READ_PLATFORM": "false"}


def program(name):
    path = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    return path or pytest.fail(f"{name} is not installed. docs/operations.md lists what these checks need.")


def attempt(*command, **options):
    return subprocess.run(
        list(map(os.fspath, command)), stdin=subprocess.DEVNULL, capture_output=True, text=True, **options
    )


def run(*command, **options):
    done = attempt(*command, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout


@contextmanager
def started(*command, **options):
    with subprocess.Popen(
        list(map(os.fspath, command)), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, **options
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def ready_port(server):
    line = server.stdout.readline()
    assert line, "The server ended before it was ready."
    return int(json.loads(line)["url"].removesuffix("/v1").rpartition(":")[2])
