"""`rushlight doctor`"""

import json
import sys
from typing import Any

from rushlight.cli.options import Config
from rushlight.cli.running import connect, find_server
from rushlight.configuration import load_settings
from rushlight.device.occupancy import Address
from rushlight.engine.runtime import check_runtime
from rushlight.settings import Settings

_REPORT_SECONDS = 10


def doctor(config: Config = None) -> None:
    """Print the diagnostics report as JSON: the running server's, or else this installation's."""
    settings = load_settings(config)
    address = find_server(settings)
    place = f"at {address.unix_socket or address.url}" if address else f"on {settings.home}"
    try:
        report = _ask_server(address)
    except LookupError as problem:
        print(
            f"No report from a server {place}: {problem}. This one is of the installation.",
            file=sys.stderr,
        )
        report = _report_without_server(settings)
    else:
        print(f"The report of the server {place}.", file=sys.stderr)
    print(json.dumps(report, indent=2))
    check_runtime(settings.engine.provider)


def _ask_server(address: Address | None) -> Any:
    import httpx

    if address is None:
        raise LookupError("none is running")
    try:
        with connect(address) as client:
            response = client.get("/v1/diagnostics", timeout=_REPORT_SECONDS)
        if response.status_code == httpx.codes.UNAUTHORIZED:
            raise LookupError("it wants an API key, which goes in RUSHLIGHT_API_KEY")
        if response.status_code == httpx.codes.FORBIDDEN:
            raise LookupError("it refused this user or host name")
        return response.raise_for_status().json()
    except httpx.ConnectError:
        raise LookupError("none is running") from None
    except (httpx.HTTPError, ValueError) as error:
        raise LookupError(f"what listens there did not give one ({type(error).__name__})") from None


def _report_without_server(settings: Settings) -> dict[str, Any]:
    from rushlight.parts import Parts

    return Parts(settings).diagnostics.report()
