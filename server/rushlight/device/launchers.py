"""On Windows, a virtual environment's programs are stubs that run the real interpreter as their child."""

import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

import psutil


def is_launcher(process: psutil.Process) -> bool:
    if sys.platform == "win32":
        with suppress(psutil.Error):
            return Path(process.exe()).parent == Path(sysconfig.get_path("scripts"))
    return False
