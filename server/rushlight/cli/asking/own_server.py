"""A server for the length of one command. It does not occupy the data folder, so `serve` can still start."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import SecretStr

from rushlight.app import build_app
from rushlight.cli.listening import Server, listening_socket
from rushlight.cli.running import address_of
from rushlight.device.occupancy import Address
from rushlight.errors import RushlightError
from rushlight.parts import Parts
from rushlight.settings import Settings

_LOOK_SECONDS = 0.05


@contextmanager
def own_server(settings: Settings) -> Iterator[Address]:
    key = SecretStr(secrets.token_urlsafe(32))
    settings = settings.model_copy(
        update={"host": "127.0.0.1", "port": 0, "unix_socket": None, "api_key": key}
    )
    parts, is_listening = Parts(settings), threading.Event()

    async def once_listening() -> None:
        is_listening.set()

    app = build_app(parts, lambda _: parts.running(occupies_the_folder=False))
    server = Server(app, once_listening, parts.end_turns)
    with listening_socket(settings) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            while not is_listening.wait(_LOOK_SECONDS):
                if not thread.is_alive():
                    raise RushlightError("not_ready", "The data folder could not be opened; see above.")
            yield address_of(settings, listener.getsockname()[1])
        finally:
            server.stop()
            thread.join()
