"""Opens the server's socket and runs uvicorn on it, until a signal stops it."""

import asyncio
import contextlib
import errno
import os
import signal
import socket
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path
from types import FrameType

import uvicorn
from fastapi import FastAPI

from rushlight.errors import RushlightError
from rushlight.settings import Settings

_DRAIN_SECONDS = 4
# Longer than clients and proxies keep theirs, so that we never close one just as it is used again.
_KEEP_ALIVE_SECONDS = 75


@contextlib.contextmanager
def listening_socket(settings: Settings) -> Iterator[socket.socket]:
    path = settings.unix_socket
    try:
        listener = _bind_unix(path) if path else _bind_tcp(settings.host, settings.port)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            problem = "it is in use. Stop what is using it, or choose another"
        else:
            problem = (
                f"{os.strerror(error.errno) if error.errno and error.errno > 0 else error}. Choose another"
            )
        place, flags = (
            (path, "--unix-socket") if path else (f"{settings.host}:{settings.port}", "--port or --host")
        )
        raise RushlightError(
            "invalid_request", f"Cannot listen on {place}: {problem} with {flags}."
        ) from None
    try:
        with listener:
            yield listener
    finally:
        if path:
            path.unlink(missing_ok=True)


def _bind_tcp(host: str, port: int) -> socket.socket:
    listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    # Connections inherit it, and a token is too small to wait for a packet to fill.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _bind_unix(path: Path) -> socket.socket:
    if not hasattr(socket, "AF_UNIX"):
        raise OSError("this platform has no Unix sockets")
    if path.is_socket():
        with socket.socket(socket.AF_UNIX) as probe:
            if probe.connect_ex(str(path)) == errno.ECONNREFUSED:  # left by a server that was killed
                path.unlink()
    previous_mask = os.umask(0o177)
    try:
        return socket.create_server(str(path), family=socket.AF_UNIX)
    finally:
        os.umask(previous_mask)


class Server(uvicorn.Server):
    """Runs `once_listening` beside the first requests, and `before_draining` when told to stop."""

    def __init__(
        self,
        app: FastAPI,
        once_listening: Callable[[], Awaitable[None]],
        before_draining: Callable[[], Awaitable[None]],
    ) -> None:
        super().__init__(
            uvicorn.Config(
                app,
                loop="asyncio",
                lifespan="on",
                log_config=None,
                access_log=False,
                date_header=False,
                server_header=False,
                timeout_keep_alive=_KEEP_ALIVE_SECONDS,
                timeout_graceful_shutdown=_DRAIN_SECONDS,
            )
        )
        self._once_listening = once_listening
        self._before_draining = before_draining
        self._stopping = asyncio.Event()
        self._loop: asyncio.AbstractEventLoop | None = None
        self.failure: Exception | None = None

    def stop(self) -> None:
        """Safe from a signal handler, or from another thread."""
        self.should_exit = True
        if self._loop:
            self._loop.call_soon_threadsafe(self._stopping.set)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # uvicorn would raise the signal again after a clean stop, and the exit status would not be 0.
        self.force_exit = self.should_exit and sig == signal.SIGINT
        self.stop()

    async def main_loop(self) -> None:
        # uvicorn's own loop wakes ten times a second.
        self._loop = asyncio.get_running_loop()
        start = asyncio.create_task(self._start())
        if not self.should_exit:
            await self._stopping.wait()
        start.cancel()
        await asyncio.wait([start])
        await self._before_draining()

    async def _start(self) -> None:
        try:
            await self._once_listening()
        except Exception as error:
            self.failure = error
            self.stop()
