"""Stops this process when the one that started it ends."""

import os
import signal
import threading
import time

import psutil

_POLL_SECONDS = 0.5


def stop_with_parent() -> None:
    """As SIGTERM would: a server shuts down in order, and a download is left to be resumed."""
    parent = psutil.Process(os.getppid())

    def watch() -> None:
        # POSIX gives an orphan a new parent; Windows keeps the old one's id.
        while os.getppid() == parent.pid and parent.is_running():
            time.sleep(_POLL_SECONDS)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()
