"""`rushlight serve`"""

import json
import logging
import os
import secrets
from pathlib import Path
from typing import Annotated

import psutil
import typer

from rushlight.cli.logs import configure_logging
from rushlight.cli.options import Config, Yes
from rushlight.cli.running import Address, address_of, announced
from rushlight.configuration import load_settings

logger = logging.getLogger(__name__)


def serve(
    model: Annotated[
        str | None,
        typer.Argument(help="A preset from `rushlight models`, a folder, or hf:ORG/REPO.", metavar="[MODEL]"),
    ] = None,
    host: Annotated[str | None, typer.Option(help="The address to listen on. Default: 127.0.0.1.")] = None,
    port: Annotated[int | None, typer.Option(help="0 picks a free one. Default: 8642.")] = None,
    unix_socket: Annotated[Path | None, typer.Option(help="Listen on a Unix socket instead.")] = None,
    context: Annotated[int | None, typer.Option(help="Context in tokens. Default: what fits.")] = None,
    threads: Annotated[int | None, typer.Option(help="Inference threads. Default: every core.")] = None,
    yes: Yes = False,
    generate_key: Annotated[
        bool, typer.Option("--generate-key", help="Require a fresh API key, given in the ready line.")
    ] = False,
    exit_with_parent: Annotated[
        bool, typer.Option("--exit-with-parent", help="Stop when the launching process ends.")
    ] = False,
    config: Config = None,
) -> None:
    """Serve the OpenAI API, by default on http://127.0.0.1:8642/v1. Asks before any download."""
    parent = psutil.Process(os.getppid())
    settings = load_settings(
        config,
        host=host,
        port=port,
        unix_socket=unix_socket,
        api_key=secrets.token_urlsafe(32) if generate_key else None,
        exit_with_parent=exit_with_parent or None,
        engine={"context": context, "threads": threads},
    )
    configure_logging(settings)

    from rushlight.app import Parts, build_app
    from rushlight.cli.listening import Server, listening_socket

    parts = Parts(settings)
    settings.home.mkdir(parents=True, exist_ok=True)
    with listening_socket(settings) as listener:
        address = address_of(settings, 0 if settings.unix_socket else listener.getsockname()[1])
        address = address.model_copy(update={"pid": os.getpid(), "model": model})

        async def once_listening() -> None:
            if model:
                await parts.local.load(model)
            print(_ready_line(address, show_key=generate_key), flush=True)

        server = Server(
            build_app(parts), once_listening, parts.end_turns, parent if settings.exit_with_parent else None
        )
        with announced(settings, address):
            server.run([listener])
    if server.failure:
        raise server.failure


def _ready_line(address: Address, *, show_key: bool) -> str:
    line = {
        "event": "ready",
        "url": f"{address.url}/v1",
        "pid": address.pid,
        "unix_socket": address.unix_socket,
        "api_key": address.api_key if show_key else None,
    }
    return json.dumps({key: value for key, value in line.items() if value}, separators=(",", ":"))
