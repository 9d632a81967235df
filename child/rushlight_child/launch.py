"""The parent's end."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, Self

from rushlight_child.connection import PARENTS_SIGNALS
from rushlight_child.frames import frame, read_message

if TYPE_CHECKING:
    from asyncio.subprocess import Process

# On Windows, a group of its own is what keeps Ctrl-C from a process.
_OWN_GROUP = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
_LOW_PRIORITY = getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0)
_NICENESS = 10


class Child:
    """Runs `module`, which makes a `Parent`. What it prints is dropped, but for the `last_words`."""

    def __init__(
        self, module: str, variables: Mapping[str, str] | None = None, *, low_priority: bool = False
    ) -> None:
        with _signals_held():
            self._process = subprocess.Popen(
                _command(module),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env={**os.environ, **(variables or {})},
                creationflags=_OWN_GROUP | (_LOW_PRIORITY if low_priority else 0),
            )
        self.pid = self._process.pid
        if low_priority and sys.platform != "win32":
            with suppress(OSError):  # It has gone already.
                os.setpriority(os.PRIO_PROCESS, self.pid, os.getpriority(os.PRIO_PROCESS, 0) + _NICENESS)
        self.last_words = ""  # Final once it is closed.
        self._messages: SimpleQueue[Any] = SimpleQueue()
        self._listeners = [
            threading.Thread(target=listen, name=module, daemon=True)
            for listen in (self._collect_messages, self._collect_last_words)
        ]
        for listener in self._listeners:
            listener.start()

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def send(self, message: object) -> None:
        assert self._process.stdin
        with suppress(OSError):  # `receive` reports a process that has gone.
            self._process.stdin.write(frame(message))
            self._process.stdin.flush()

    def receive(self, timeout_seconds: float) -> Any:
        """The next message, or None if none came in time. Raises `EOFError` once the process has ended."""
        try:
            message = self._messages.get(timeout=timeout_seconds)
        except Empty:
            return None
        if message is EOFError:
            self._messages.put(message)
            raise EOFError
        return message

    def kill(self) -> None:
        """Safe from any thread."""
        self._process.kill()

    def close(self) -> None:
        assert self._process.stdin
        self.kill()
        with suppress(OSError):  # On Windows, what was killed may be a launcher. This ends its child.
            self._process.stdin.close()
        for listener in self._listeners:
            listener.join()
        self._process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _collect_messages(self) -> None:
        assert self._process.stdout
        try:
            with self._process.stdout as pipe, suppress(EOFError, OSError):
                while True:
                    self._messages.put(read_message(pipe))
        finally:
            self._messages.put(EOFError)

    def _collect_last_words(self) -> None:
        assert self._process.stderr
        with self._process.stderr as pipe:
            while line := pipe.readline(4096):
                self.last_words = line.decode(errors="replace").strip() or self.last_words


async def start_async(module: str, variables: Mapping[str, str]) -> "Process":
    """For an event loop, which must not block on a pipe. What the child prints goes to our stderr."""
    import asyncio  # Only here, since every child imports this package.

    with _signals_held():
        return await asyncio.create_subprocess_exec(
            *_command(module),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **variables},
            creationflags=_OWN_GROUP,
        )


def _command(module: str) -> list[str]:
    # Not multiprocessing, whose children import the caller's main module again. -P keeps the working
    # folder, which may hold a stranger's files, off the import path.
    return [sys.executable, "-P", "-m", module]


@contextmanager
def _signals_held() -> Iterator[None]:
    """A child inherits the mask, which covers the time that Python takes to start."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, PARENTS_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
