"""`rushlight serve`"""

import gc
import json
import logging
import os
import secrets
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rushlight.cli.logs import configure_logging
from rushlight.cli.options import MODEL_HELP, Config, Yes
from rushlight.cli.parent import stop_with_parent
from rushlight.cli.running import address_of
from rushlight.configuration import load_settings
from rushlight.device.occupancy import Address, announce, occupied
from rushlight.engine.runtime import check_runtime
from rushlight.settings import Settings

if TYPE_CHECKING:
    from rushlight.parts import Parts

logger = logging.getLogger(__name__)

_DOCS_STORE = "docs"


def serve(
    model: Annotated[
        str | None,
        typer.Argument(metavar="MODEL", help=f"{MODEL_HELP} Left out, each request loads the one it names."),
    ] = None,
    host: Annotated[str | None, typer.Option(help="The address to listen on. Default: 127.0.0.1.")] = None,
    port: Annotated[int | None, typer.Option(help="0 picks a free one. Default: 8642.")] = None,
    unix_socket: Annotated[Path | None, typer.Option(help="Listen on a Unix socket instead.")] = None,
    context: Annotated[
        int | None,
        typer.Option(help="Context in tokens. Default: the most that fits in memory, up to 16384."),
    ] = None,
    threads: Annotated[
        int | None, typer.Option(help="Inference threads. Default: one for each physical core.")
    ] = None,
    yes: Yes = False,
    docs: Annotated[
        list[Path] | None,
        typer.Option(
            help="Answer from this folder at /v1/rag/docs, and follow its changes. May be repeated."
        ),
    ] = None,
    generate_key: Annotated[
        bool, typer.Option("--generate-key", help="Require a fresh API key, given in the ready line.")
    ] = False,
    exit_with_parent: Annotated[
        bool, typer.Option("--exit-with-parent", help="Stop when the launching process ends.")
    ] = False,
    config: Config = None,
) -> None:
    """Serve the OpenAI API, by default on http://127.0.0.1:8642/v1. Asks before any download."""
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
    if settings.exit_with_parent:
        stop_with_parent()
    if model:
        model = settings.aliases.get(model, model)
        settings = _offering(model, settings)
    with occupied(settings.home):
        _run(settings, model, docs or [], yes=yes, show_key=generate_key)


def _run(settings: Settings, model: str | None, docs: list[Path], *, yes: bool, show_key: bool) -> None:
    # pydantic would wrap a KeyboardInterrupt in an error of its own, and there is nothing to clean up yet.
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.disable()  # Start-up makes many lasting objects and little garbage.
    from rushlight.api.admin.stopping import stop_router
    from rushlight.app import build_app
    from rushlight.cli.listening import Server, listening_socket
    from rushlight.parts import Parts

    parts = Parts(settings)
    app = build_app(parts)
    gc.freeze()
    gc.enable()
    signal.signal(signal.SIGINT, on_interrupt)
    # Bound first, so that nobody waits for a download only to hear that the port is taken.
    with listening_socket(settings) as listener:
        to_load = _prepare(parts, model, docs, yes=yes)
        if docs:
            parts.library.serve_folders(_DOCS_STORE, docs)
        token = secrets.token_urlsafe(32)
        address = address_of(settings, 0 if settings.unix_socket else listener.getsockname()[1])
        address = address.model_copy(update={"pid": os.getpid(), "model": model, "stop_token": token})

        async def once_listening() -> None:
            if to_load:
                await parts.local.load(to_load)
            if docs:
                folders, url = ", ".join(map(str, docs)), f"{address.url}/v1/rag/{_DOCS_STORE}"
                logger.info("For answers from %s, use the base URL %s", folders, url)
            logger.info("Try it at %s", address.unix_socket or address.url)
            print(_ready_line(address, show_key=show_key), flush=True)

        server = Server(app, once_listening, parts.end_turns)
        app.include_router(stop_router(token, server.stop))
        announce(settings.home, address)
        server.run([listener])
    if server.failure:
        raise server.failure


def _offering(model: str, settings: Settings) -> Settings:
    """The operator has named this model, so an app may ask its user and provision it over HTTP."""
    references = (*settings.provisioning.references, model)
    provisioning = settings.provisioning.model_copy(update={"references": references})
    return settings.model_copy(update={"provisioning": provisioning})


def _prepare(parts: "Parts", model: str | None, docs: list[Path], *, yes: bool) -> str | None:
    """Provisions what there is consent for, and returns the model to load, if there is one."""
    from rushlight_rag.library import resolve_roots

    settings, provisioner = parts.settings, parts.provisioner
    local_model = None if parts.upstream else model
    wanted = [local_model] if local_model else []
    if docs:
        resolve_roots(docs)
        wanted.append(parts.library.embedder_for_folders(_DOCS_STORE))
    missing = [name for name in wanted if not provisioner.plan(name).provisioned]
    will_load = local_model and local_model not in missing
    if not will_load and not parts.upstream:  # Loading would make the same check.
        check_runtime(settings.engine.provider)
    if not missing and not docs:
        return local_model

    from rushlight.cli.consent import provision_with_consent

    extras = [settings.rag.reranker, settings.rag.extractor] if docs else []
    if provision_with_consent(missing, provisioner, parts.planner, yes=yes, out=sys.stderr, extras=extras):
        return local_model
    logger.warning(
        "Nothing was downloaded: there is no terminal to ask at. "
        "Consent on the web page or with POST /v1/provision, or start again with --yes."
    )
    return local_model if will_load else None


def _ready_line(address: Address, *, show_key: bool) -> str:
    line = {
        "event": "ready",
        "url": f"{address.url}/v1",
        "pid": address.pid,
        "unix_socket": address.unix_socket,
        "api_key": address.api_key if show_key else None,
    }
    return json.dumps({key: value for key, value in line.items() if value}, separators=(",", ":"))
