"""Which names the server answers to, and which web pages may call it. Pure."""

import ipaddress
import re

from starlette.datastructures import Headers

from rushlight.errors import RushlightError
from rushlight.settings import Settings

_ANY = "*"
_ANDROID_EMULATOR = "10.0.2.2"
_AUTHORITY = re.compile(r"(?P<name>[a-z0-9._-]+|\[[0-9a-f:.]+\])(:[0-9]{1,5})?")
_ORIGIN = re.compile(rf"[a-z][a-z0-9+.-]*://{_AUTHORITY.pattern}|null|file://")
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


class Sites:
    def __init__(self, settings: Settings) -> None:
        """Raises for settings that would leave the server open, or that no request could match."""
        self._listens_widely = not (settings.unix_socket or _is_loopback(settings.host))
        if self._listens_widely and not (settings.api_key or settings.allow_no_key):
            raise RushlightError(
                "invalid_request",
                f"Listening on {settings.host} lets other machines in, so it needs an API key. "
                "Set RUSHLIGHT_API_KEY or pass --generate-key; or set allow_no_key to go without.",
                param="host",
            )
        hosts = [_bracketed(host.lower()) for host in settings.allowed_hosts]
        origins = [_canonical_origin(origin) for origin in settings.allowed_origins]
        _require_form("allowed_hosts", hosts, _AUTHORITY, "notes.example")
        _require_form("allowed_origins", origins, _ORIGIN, "https://notes.example")
        self._hosts = {"localhost", "127.0.0.1", "[::1]", _ANDROID_EMULATOR, *hosts}
        self._hosts.add(_bracketed(settings.host.lower()))
        self._origins = set(origins)
        if url := settings.public_url:
            self._hosts.add(str(url.host))
            self._origins.add(_canonical_origin(f"{url.scheme}://{url.host}:{url.port}"))

    def refusal(self, headers: Headers) -> RushlightError | None:
        host = ",".join(headers.getlist("host")).lower()  # A repeated header then matches nothing.
        if not self._admits_host(host):
            return RushlightError(
                "forbidden_host",
                f"This server does not answer to the Host {host[:256]!r}. "
                "Call it as localhost, or add that name to allowed_hosts.",
            )
        origin = _canonical_origin(",".join(headers.getlist("origin")))
        if "origin" in headers and not self._admits_origin(origin, host):
            return RushlightError(
                "forbidden_origin",
                f"A page from {origin[:256]!r} may not call this server. Add that origin to allowed_origins.",
            )
        return None

    def _admits_host(self, host: str) -> bool:
        if not (authority := _AUTHORITY.fullmatch(host)):
            return False
        if self._hosts & {_ANY, host, authority["name"]}:
            return True
        # DNS rebinding needs a name. Which address others know us by cannot be told behind NAT.
        return self._listens_widely and _address(authority["name"]) is not None

    def _admits_origin(self, origin: str, host: str) -> bool:
        # Either scheme is our own, since a proxy in front may be the one that speaks TLS.
        own = (_canonical_origin(f"{scheme}://{host}") for scheme in _DEFAULT_PORTS)
        return origin in own or bool(self._origins & {_ANY, origin})


def _require_form(setting: str, entries: list[str], form: re.Pattern[str], example: str) -> None:
    for entry in entries:
        if entry != _ANY and not form.fullmatch(entry):
            raise RushlightError(
                "invalid_request",
                f"{setting}: {entry!r} can match no request. Write each in full, in the form {example}.",
                param=setting,
            )


def _canonical_origin(origin: str) -> str:
    """As a browser writes it."""
    scheme, separator, rest = origin.lower().partition("://")
    return scheme + separator + rest.removesuffix("/").removesuffix(_DEFAULT_PORTS.get(scheme, ""))


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return None


def _bracketed(host: str) -> str:
    address = _address(host)
    return f"[{address}]" if address and address.version == 6 else host


def _is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"
