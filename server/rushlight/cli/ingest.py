"""`rushlight ingest`"""

import shlex
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rushlight.cli.options import Config, Yes
from rushlight.cli.running import connect, find_announced
from rushlight.configuration import load_settings
from rushlight.errors import RushlightError
from rushlight.settings import Settings

if TYPE_CHECKING:
    from rushlight.state.library import Library


def ingest(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files and folders.")],
    store: Annotated[str, typer.Option(metavar="NAME", help="The store's name or id. A new name makes one.")],
    yes: Yes = False,
    config: Config = None,
) -> None:
    """Index files and folders where they lie. A second run does only what changed."""
    from rushlight.cli.ingest_progress import follow, report
    from rushlight.state.stores import MOST_NAME_CHARACTERS

    settings = load_settings(config)
    if not store.strip(". ") or "/" in store or not store.isprintable() or len(store) > MOST_NAME_CHARACTERS:
        raise RushlightError(
            "invalid_request",
            f"--store goes into a URL. Give a name of up to {MOST_NAME_CHARACTERS} printable characters, "
            "with no slash, and not only dots.",
        )
    if store in settings.rag.attach:
        raise RushlightError("invalid_request", f"The store {store!r} is attached read-only. Name another.")
    with _open_library(settings, paths, yes=yes) as library:
        _let_the_server_create(store, library, settings)
        try:
            synced = library.sync(paths, store)
            if not library.start_indexing() and synced.queued:
                who = "the running server" if find_announced(settings) else "the process that is indexing"
                print(f"Handed {len(synced.queued)} files to {who}.", file=sys.stderr, flush=True)
            follow(library, synced)
        except KeyboardInterrupt:
            print("Stopped. A server on this data folder, or the same command, goes on.", file=sys.stderr)
            raise
        if not report(library, synced, named={path.expanduser().resolve() for path in paths}):
            raise typer.Exit(1)
    print(f"Ask with: rushlight chat --store {shlex.quote(store)}")


@contextmanager
def _open_library(settings: Settings, paths: list[Path], *, yes: bool) -> Iterator["Library"]:
    from rushlight.cli.consent import provision_with_consent
    from rushlight.device.device import Device
    from rushlight.device.downloads import build_provisioner
    from rushlight.device.planner import MemoryPlanner
    from rushlight.state.library import Library, provisioned_embedder
    from rushlight.state.walk import resolve_roots

    resolve_roots(paths)
    device = Device(settings.device)
    provisioner = build_provisioner(settings, device)
    planner, embedder = MemoryPlanner(settings, device), settings.rag.embedder
    # Opened first, so that nobody waits for a download only to hear that the data folder is unusable.
    with closing(Library(settings, provisioned_embedder(provisioner, embedder))) as library:
        if not provision_with_consent([embedder], provisioner, planner, yes=yes, out=sys.stdout):
            raise RushlightError(
                "consent_required",
                "Nothing was downloaded or indexed: there is no terminal to ask at. Add --yes to consent.",
            )
        yield library


def _let_the_server_create(store: str, library: "Library", settings: Settings) -> None:
    """A running server's settings decide a new store's backend, and this shell may not share them."""
    import httpx

    if (address := find_announced(settings)) and not library.stores.exists(store):
        with connect(address) as server, suppress(httpx.TransportError):
            server.post("/v1/vector_stores", json={"name": store}, timeout=30)
