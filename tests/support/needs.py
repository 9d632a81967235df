"""What a test needs of the machine. Its lack skips the test, but under CI it fails, since CI provides it."""

import os
import shutil
from pathlib import Path

import pytest

from rushlight.device.kernels import installed_kernels


def needs_program(name):
    return shutil.which(name) or _lacking(f"{name} is not installed.")


def needs_file(path):
    if not Path(path).exists():
        _lacking(f"{path} is not installed.")


def needs_root():
    if os.geteuid() != 0:
        _lacking("Acting as another user needs root.")


def needs_kernels():
    if reason := installed_kernels().why_stock:
        _lacking(f"Rushlight's own kernels cannot run: {reason}.")


def _lacking(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
