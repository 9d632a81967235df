"""`rushlight doctor`"""

import json
import subprocess
import sys
from typing import Any

from rushlight.cli.options import Config
from rushlight.cli.running import Address, connect, find_server
from rushlight.configuration import load_settings
from rushlight.errors import RushlightError
from rushlight.settings import Settings

_REPORT_SECONDS = 10


def doctor(config: Config = None) -> None:
    """Print the diagnostics report as JSON: the running server's, or else this installation's."""
    settings = load_settings(config)
    address = find_server(settings)
    place = address.unix_socket or address.url
    try:
        report = _ask_server(address)
    except LookupError as problem:
        print(
            f"No report from a server at {place}: {problem}. This one is of the installation.",
            file=sys.stderr,
        )
        report = _report_without_server(settings)
    else:
        print(f"The report of the server at {place}.", file=sys.stderr)
    print(json.dumps(report, indent=2))
    _check_runtime()


def _ask_server(address: Address) -> Any:
    import httpx

    try:
        with connect(address) as client:
            response = client.get("/v1/diagnostics", timeout=_REPORT_SECONDS)
        if response.status_code == httpx.codes.UNAUTHORIZED:
            raise LookupError("it wants an API key, which goes in RUSHLIGHT_API_KEY")
        return response.raise_for_status().json()
    except httpx.ConnectError:
        raise LookupError("none is running") from None
    except (httpx.HTTPError, ValueError) as error:
        raise LookupError(f"what listens there did not give one ({type(error).__name__})") from None


def _report_without_server(settings: Settings) -> dict[str, Any]:
    from rushlight.app import Parts

    return Parts(settings).diagnostics.report()


def _check_runtime() -> None:
    """In a child, as the worker would import it: a wheel for another processor may crash, not raise."""
    command = [sys.executable, "-P", "-c", "import rushlight.engine.genai"]
    child = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if child.returncode:
        cause = child.stderr.strip().rpartition("\n")[2] or f"exit status {child.returncode}"
        raise RushlightError(
            "unsupported_runtime",
            f"onnxruntime-genai does not load here ({cause}). Reinstall it, on a platform that it supports.",
        )
