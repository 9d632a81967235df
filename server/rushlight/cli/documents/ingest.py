"""`rushlight ingest`"""

import shlex
import sys
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rushlight.cli.asking.client import store_route
from rushlight.cli.options import Config, Yes, usable_store
from rushlight.cli.running import connect, find_announced
from rushlight.configuration import load_settings
from rushlight.errors import RushlightError
from rushlight.settings import Settings

if TYPE_CHECKING:
    from rushlight.state.encoders import Encoders
    from rushlight_rag.library import Library, Store


def ingest(
    store: Annotated[
        str,
        typer.Option(
            metavar="NAME", callback=usable_store, help="The store's name or id. A new name makes one."
        ),
    ],
    paths: Annotated[list[Path] | None, typer.Argument(metavar="PATH...", help="Files and folders.")] = None,
    watch: Annotated[
        bool | None,
        typer.Option(help="From now on, a server on this data folder follows these paths; or no longer."),
    ] = None,
    forget: Annotated[
        bool, typer.Option("--forget", help="Erase what the store has from these paths. The files stay.")
    ] = False,
    embedder: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="Make the store with this embedder, or move it to that."),
    ] = None,
    yes: Yes = False,
    config: Config = None,
) -> None:
    """Index files and folders where they lie. A second run does only what changed."""
    from rushlight.cli.documents.library import own_encoders, own_library
    from rushlight_rag.library import resolve_roots

    settings, paths = load_settings(config), paths or []
    if store in settings.rag.attach:
        raise RushlightError("invalid_request", f"The store {store!r} is attached read-only. Name another.")
    if not paths and (forget or watch is not None or not embedder):
        raise RushlightError("invalid_request", "Give the PATH of a file or a folder.")
    if forget and (watch is not None or embedder):
        raise RushlightError("invalid_request", "--forget goes with neither --watch nor --embedder.")
    if not forget:
        resolve_roots(paths)
    # Opened before any download, so that nobody waits only to hear that the data folder is unusable.
    with closing(own_encoders(settings)) as encoders, own_library(settings, encoders) as library:
        try:
            if forget:
                _forget(library, library.store(store), paths)
                return
            # With no path, a misspelt name must not make an empty store.
            present = library.find_store(store) if paths else library.store(store)
            kept = [present.record.embedder] if present and present.record.dimensions and paths else []
            chosen = embedder or (present.record.embedder if present else settings.rag.embedder)
            _provision([chosen, *kept] if embedder else [chosen], encoders, settings, yes=yes)
            # A relative path would mean another folder to the server.
            target = present or _create(store, encoders.canonical(chosen), library, settings)
            if embedder:
                target.move_to(embedder)
            succeeded = _index(library, target, paths, settings, watch=watch)
            if notice := target.summary().language_notice:
                print(notice.message(store), file=sys.stderr)
            if not succeeded:
                raise typer.Exit(1)
        except KeyboardInterrupt:
            print("Stopped. A server on this data folder, or the same command, goes on.", file=sys.stderr)
            raise
    print(f"Ask with: rushlight chat --store {shlex.quote(store)}")


def _provision(embedders: list[str], encoders: "Encoders", settings: Settings, *, yes: bool) -> None:
    from rushlight.cli.consent import provision_with_consent

    provisioner, planner = encoders.provisioner, encoders.planner
    assert planner
    if others := [name for name in embedders if provisioner.plan(name).facts.kind != "embedder"]:
        raise RushlightError("invalid_request", f"{others[0]} is no embedder. See `rushlight models`.")
    extras = [settings.rag.reranker, settings.rag.extractor]
    if not provision_with_consent(embedders, provisioner, planner, yes=yes, out=sys.stdout, extras=extras):
        raise RushlightError(
            "consent_required",
            "Nothing was downloaded or indexed: there is no terminal to ask at. Add --yes to consent.",
        )


def _create(name: str, embedder: str, library: "Library", settings: Settings) -> "Store":
    """A running server's settings decide a new store's kind of index, and this shell may not share them."""
    import httpx

    from rushlight_rag.library import StoreDraft

    if address := find_announced(settings):
        with connect(address) as server, suppress(httpx.TransportError):
            server.put(store_route(name), json={"rushlight": {"embedder": embedder}}, timeout=30)
    return library.store_named(StoreDraft(name, embedder=embedder))


def _index(
    library: "Library", store: "Store", paths: list[Path], settings: Settings, *, watch: bool | None
) -> bool:
    from rushlight.cli.documents.progress import follow, follow_move, report

    synced = store.ingest(paths, watch=watch)
    is_served = find_announced(settings) is not None
    if not library.start_indexing() and synced.queued:
        who = "the running server" if is_served else "the process that is indexing"
        print(f"Handed {len(synced.queued)} files to {who}.", file=sys.stderr, flush=True)
    follow(store, synced)
    follow_move(store)
    succeeded = not paths or report(store, synced, named={str(path.expanduser().resolve()) for path in paths})
    if watch:
        print("The running server follows it." if is_served else "`rushlight serve` will follow it.")
    return succeeded


def _forget(library: "Library", store: "Store", paths: list[Path]) -> None:
    from rushlight.cli.documents.progress import await_erasure

    removed = store.forget(paths)
    library.start_indexing()
    await_erasure(store)
    print(f"{removed} removed.")
