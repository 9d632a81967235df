"""`rushlight status`, `ps` and `stop`: the server on this data folder."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rushlight.cli.options import AsJson, Config
from rushlight.cli.running import checked, connect, find_listening
from rushlight.cli.terminal import show, show_json, show_table
from rushlight.configuration import load_settings
from rushlight.device.occupancy import Address, occupant
from rushlight.errors import RushlightError
from rushlight.settings import Settings

if TYPE_CHECKING:
    import httpx

_ANSWER_SECONDS = 10
_STOP_SECONDS = 30
_POLL_SECONDS = 0.1


def status(as_json: AsJson = False, config: Config = None) -> None:
    """Tell whether a server is running, and what it is doing. It exits with 1 if none is."""
    settings = load_settings(config)
    if (address := find_listening(settings)) is None:
        if as_json:
            show_json({"running": False, "home": str(settings.home)})
        raise _none_running(settings)
    with _asking(address) as client:
        runtime = checked(client.get("/v1/diagnostics")).json()["runtime"]
        model = next((each["id"] for each in _loaded(client)), None)
    report = {"running": True, "home": str(settings.home), "url": address.unix_socket or address.url}
    report |= {"pid": address.pid, "model": model} | {
        key: runtime[key] for key in ("busy", "queue_depth", "turns")
    }
    if as_json:
        show_json(report)
        return
    doing = f"answering, with {report['queue_depth']} waiting" if report["busy"] else "idle"
    show_table(
        [
            ("Server", f"running at {report['url']}" + (f" (pid {address.pid})" if address.pid else "")),
            ("Data", str(settings.home)),
            ("Model", model or "none is loaded"),
            ("Turns", f"{doing}; {report['turns']} so far"),
        ]
    )


def ps(as_json: AsJson = False, config: Config = None) -> None:
    """List the model that is loaded, if there is one."""
    settings, loaded = load_settings(config), []
    if address := find_listening(settings):
        with _asking(address) as client:
            loaded = _loaded(client)
    else:
        show(_none_running(settings).message, err=True)
    if as_json:
        show_json(loaded)
    else:
        show_table([("NAME", "CONTEXT"), *((each["id"], str(each["context_tokens"])) for each in loaded)])


def stop(
    model: Annotated[str | None, typer.Argument(metavar="MODEL", help="Only unload this model.")] = None,
    config: Config = None,
) -> None:
    """Stop the server on this data folder, and wait until it has. It exits with 1 if none is running."""
    settings = load_settings(config)
    if (note := occupant(settings.home)) is None or note.address is None or not note.address.stop_token:
        raise _none_running(settings)
    with _asking(note.address) as client:
        if model:
            reply = checked(client.post("/v1/models/unload", json={"model": model}, timeout=None)).json()
            show(f"Unloaded {reply['id']}." if reply["unloaded"] else f"{reply['id']} was not loaded.")
            return
        checked(client.post("/v1/stop", json={"token": note.address.stop_token}))
    deadline = time.monotonic() + _STOP_SECONDS
    while occupant(settings.home) == note:
        if time.monotonic() > deadline:
            raise RushlightError(
                "not_ready", f"The server with pid {note.pid} was told to stop, but still runs."
            )
        time.sleep(_POLL_SECONDS)
    show(f"Stopped the server at {note.address.unix_socket or note.address.url}.")


@contextmanager
def _asking(address: Address) -> Iterator["httpx.Client"]:
    import httpx

    try:
        with connect(address) as client:
            client.timeout = httpx.Timeout(_ANSWER_SECONDS)
            yield client
    except httpx.TransportError:
        server = f"with pid {address.pid}" if address.pid else f"at {address.unix_socket or address.url}"
        raise RushlightError("not_ready", f"The server {server} does not answer.") from None


def _loaded(client: "httpx.Client") -> list[dict[str, Any]]:
    listed = checked(client.get("/v1/models")).json()["data"]
    return [each for each in listed if each.get("loaded") and each["id"] == each["root"]]


def _none_running(settings: Settings) -> RushlightError:
    if note := occupant(settings.home):
        state = "is starting, or is part of another program. To stop it, end that process"
        return RushlightError("not_ready", f"The server with pid {note.pid} {state}.")
    return RushlightError("not_ready", f"No server is running on the data folder {settings.home}.")
