"""Stops this process when the one that started it ends."""

import os
import signal
import sys
import threading
import time

import psutil

from rushlight.device.launchers import is_launcher

_POLL_SECONDS = 0.5


def stop_with_parent() -> None:
    """As SIGTERM would: a server shuts down in order, and a download is left to be resumed."""
    parent_pid = os.getppid()
    app = psutil.Process(parent_pid)
    while is_launcher(app) and (above := app.parent()):
        app = above

    def watch() -> None:
        # POSIX gives an orphan a new parent; Windows keeps the old one's id.
        while os.getppid() == parent_pid and app.is_running():
            time.sleep(_POLL_SECONDS)
        if sys.platform == "win32":
            signal.raise_signal(signal.SIGTERM)  # There os.kill ends a process at once, past its handlers.
        else:
            os.kill(os.getpid(), signal.SIGTERM)  # Raised in this thread, it would not wake the main one.

    threading.Thread(target=watch, daemon=True).start()
