"""How commands find the server that is running on their data folder, whatever its port or key."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

import psutil
from pydantic import BaseModel

from rushlight.settings import Settings

if TYPE_CHECKING:
    import httpx

_FILE_NAME = "server.json"


class Address(BaseModel):
    url: str  # without `/v1`
    unix_socket: str | None
    api_key: str | None
    pid: int | None = None
    model: str | None = None  # the one that `serve` was given


def address_of(settings: Settings, port: int) -> Address:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    return Address(
        url="http://localhost" if settings.unix_socket else url,
        unix_socket=str(settings.unix_socket) if settings.unix_socket else None,
        api_key=settings.api_key.get_secret_value() if settings.api_key else None,
    )


@contextmanager
def announced(settings: Settings, address: Address) -> Iterator[None]:
    path = settings.home / _FILE_NAME
    path.touch(mode=0o600)
    path.write_text(address.model_dump_json(), "utf-8")
    try:
        yield
    finally:
        if (current := find_announced(settings)) and current.pid == os.getpid():
            path.unlink()


def find_announced(settings: Settings) -> Address | None:
    """The server on this data folder, if its process still exists."""
    with suppress(OSError, ValueError):
        address = Address.model_validate_json((settings.home / _FILE_NAME).read_bytes())
        if address.pid and psutil.pid_exists(address.pid):
            return address
    return None


def find_server(settings: Settings) -> Address:
    """The announced server, or else where the settings say that one would listen."""
    return find_announced(settings) or address_of(settings, settings.port)


def connect(address: Address) -> "httpx.Client":
    import httpx

    return httpx.Client(
        base_url=address.url,
        headers={"Authorization": f"Bearer {address.api_key}"} if address.api_key else {},
        transport=httpx.HTTPTransport(uds=address.unix_socket),
        timeout=httpx.Timeout(5, read=None),
        trust_env=False,  # A proxy has no business with this machine's own server.
    )
