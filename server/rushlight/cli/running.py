"""How commands find the server that is running on their data folder, whatever its port or key."""

import json
from typing import TYPE_CHECKING

from rushlight.device.occupancy import Address, is_a_copy, occupant
from rushlight.errors import RushlightError
from rushlight.settings import Settings

if TYPE_CHECKING:
    import httpx

_NAMING_A_SERVER = {"host", "port", "unix_socket", "api_key"}
_PROBE_SECONDS = 5


def address_of(settings: Settings, port: int) -> Address:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    return Address(
        url="http://localhost" if settings.unix_socket else url,
        unix_socket=str(settings.unix_socket) if settings.unix_socket else None,
        api_key=settings.api_key.get_secret_value() if settings.api_key else None,
    )


def find_announced(settings: Settings) -> Address | None:
    """The server on this data folder. A command that changes data may use no other."""
    note = occupant(settings.home)
    return note.address if note else None


def find_server(settings: Settings) -> Address | None:
    """The server on this data folder, or else one that the settings point at, as in a container."""
    if note := occupant(settings.home):
        return note.address or address_of(settings, settings.port)
    # A copy has the original's config.toml, which points at the original's server.
    if settings.model_fields_set & _NAMING_A_SERVER and not is_a_copy(settings.home):
        return address_of(settings, settings.port)
    return None


def find_listening(settings: Settings) -> Address | None:
    """As `find_server`, but a port that config.toml names may have nothing on it."""
    address = find_server(settings)
    if address is None or address.pid:
        return address
    import httpx

    try:
        with connect(address) as client:
            client.get("/health", timeout=_PROBE_SECONDS)
    except httpx.TransportError:
        return None
    return address


def checked(response: "httpx.Response") -> "httpx.Response":
    if response.is_success:
        return response
    try:
        error = json.loads(response.read())["error"]
        raise RushlightError(error["code"], error["message"])
    except (ValueError, LookupError, TypeError):
        message = f"What answers at {response.url} is not Rushlight. Set RUSHLIGHT_PORT to its port."
        raise RushlightError("not_ready", message) from None


def connect(address: Address) -> "httpx.Client":
    import httpx

    return httpx.Client(
        base_url=address.url,
        headers={"Authorization": f"Bearer {address.api_key}"} if address.api_key else {},
        transport=httpx.HTTPTransport(uds=address.unix_socket),
        timeout=httpx.Timeout(5, read=None),
        trust_env=False,  # A proxy has no business with this machine's own server.
    )
