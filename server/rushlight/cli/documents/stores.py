"""`rushlight stores`"""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rushlight.cli.asking.client import store_route
from rushlight.cli.options import AsJson, Config
from rushlight.cli.running import checked, connect, find_announced
from rushlight.cli.terminal import one_line, show, show_json, show_table
from rushlight.configuration import load_settings
from rushlight.errors import RushlightError

if TYPE_CHECKING:
    from rushlight_rag.library import Entry, Library, StoreSummary

Name = Annotated[str, typer.Argument(metavar="NAME", help="A store's name or id.")]

stores = typer.Typer(rich_markup_mode=None)

_PAGE = 100
_GAPS_SHOWN = 3


@stores.callback(invoke_without_command=True)
def list_by_default(context: typer.Context, as_json: AsJson = False, config: Config = None) -> None:
    """List, show, remove and reindex the stores of documents. It needs no server."""
    if context.invoked_subcommand is None:
        list_stores(as_json, config)
    elif as_json or config:
        raise typer.BadParameter(f"Put the options after `{context.invoked_subcommand}`.")


@stores.command("list")
def list_stores(as_json: AsJson = False, config: Config = None) -> None:
    """List the stores, with their counts of files."""
    from rushlight.api.openai.stores.objects import store_object
    from rushlight.cli.wording import size

    with _library(config) as library:
        summaries = list(_summaries(library))
    if as_json:
        show_json(list(map(store_object, summaries)))
        return
    rows: list[tuple[str, ...]] = [("NAME", "FILES", "FAILED", "INDEXING", "SIZE", "EMBEDDER", "ID")]
    for each in summaries:
        counts = [str(each.counts[status]) for status in ("completed", "failed", "in_progress")]
        rows.append(
            (each.record.name or "-", *counts, size(each.usage_bytes), each.record.embedder, each.record.id)
        )
    show_table(rows)


@stores.command("show")
def show_store(name: Name, as_json: AsJson = False, config: Config = None) -> None:
    """Show a store's folders and files, and why any was not read whole."""
    from rushlight.api.openai.stores.objects import store_object

    with _library(config) as library:
        store = library.store(name)
        summary, folders = store.summary(), sorted(store.roots())
        names = {file.id: file.name for file in library.shelf([store.id]).files()}
        files = sorted(
            (names[each.file_id], each.file_id, _state(each), _problem(each))
            for each in store.all_files()
            if each.file_id in names
        )
    if as_json:
        listed = [dict(zip(("path", "id", "state", "problem"), file, strict=True)) for file in files]
        show_json(store_object(summary) | {"folders": folders, "files": listed})
        return
    record = summary.record
    facts = [
        ("Store", f"{record.name} ({record.id})"),
        ("Index", f"{record.index_kind}, with {record.embedder}"),
    ]
    facts += [("From", folder) for folder in folders]
    if summary.files_hidden:
        facts.append(("Hidden", f"{summary.files_hidden} files, whose folder is empty or away"))
    if summary.language_notice:
        facts.append(("Note", summary.language_notice.message(name)))
    show_table(facts)
    show("")
    show_table([("STATE", "FILE", "PROBLEM"), *((state, path, problem) for path, _, state, problem in files)])


@stores.command("rm", hidden=True)
@stores.command("remove")
def remove_store(
    name: Name,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    config: Config = None,
) -> None:
    """Delete a store, with its notes and what the page uploaded to it. Files in your own folders stay."""
    with _library(config) as library:
        store = library.store(name)
        count = sum(store.summary().counts.values())
        if not yes and not sys.stdin.isatty():
            raise RushlightError(
                "consent_required", "Nothing was removed: there is no terminal to ask at. Add --yes."
            )
        if not yes:
            typer.confirm(
                f"Delete the store {one_line(name)} and its {count} files for good?", abort=True, err=True
            )
        if address := find_announced(load_settings(config)):  # It may hold the index open.
            with connect(address) as server:
                checked(server.delete(store_route(store.id)))
        else:
            library.delete_store(store.id)
    show(f"Removed {one_line(name)}.")


@stores.command("reindex")
def reindex_store(name: Name, config: Config = None) -> None:
    """Look at a store's folders anew, and read every file again. It stays searchable."""
    from rushlight.cli.documents.progress import follow, report

    with _library(config) as library:
        store = library.store(name)
        queued = store.reindex()
        library.start_indexing()
        follow(store, queued)
        if (queued.paths or queued.skipped or queued.hidden or queued.removed) and not report(
            store, queued, named=()
        ):
            raise typer.Exit(1)


@contextmanager
def _library(config: Path | None) -> Iterator["Library"]:
    from rushlight.cli.documents.library import own_encoders, own_library

    settings = load_settings(config)
    with closing(own_encoders(settings)) as encoders, own_library(settings, encoders) as library:
        yield library


def _summaries(library: "Library") -> Iterator["StoreSummary"]:
    from rushlight_rag.library import PageRequest

    after = None
    while (page := library.stores(PageRequest(_PAGE, "asc", after))).items:
        yield from (store.summary() for store in page.items)
        after = page.items[-1].id


def _state(entry: "Entry") -> str:
    if entry.status == "completed":
        return "partial" if entry.gaps else "ready"
    return "indexing" if entry.status == "in_progress" else entry.status


def _problem(entry: "Entry") -> str:
    gaps = [gap.notice for gap in entry.gaps]
    if left_out := len(gaps[_GAPS_SHOWN:]):
        gaps[_GAPS_SHOWN:] = [f"And {left_out} more."]
    return entry.error_message or " ".join(gaps)
