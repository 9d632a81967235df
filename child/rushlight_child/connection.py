"""The child's end."""

import os
import signal
import threading
from queue import SimpleQueue
from typing import Any

from rushlight_child.frames import frame, read_message

# A terminal or a service manager sends these to every process at once. The parent decides what they mean.
PARENTS_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Parent:
    """Make one, before the imports that do the work. This process ends when its parent does, however."""

    def __init__(self) -> None:
        for number in PARENTS_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        # The pipes leave stdin and stdout, which libraries touch. Native code prints, and on Windows
        # loading numpy waits for a pending read of stdin (numpy/numpy#24290).
        self._incoming = os.fdopen(os.dup(0), "rb")
        self._outgoing = os.fdopen(os.dup(1), "wb")
        with open(os.devnull, "rb") as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        self.messages: SimpleQueue[Any] = SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, message: object) -> None:
        try:
            self._outgoing.write(frame(message))
            self._outgoing.flush()
        except OSError:
            os._exit(0)

    def _listen(self) -> None:
        try:
            while True:
                self.messages.put(read_message(self._incoming))
        finally:
            os._exit(0)
