"""What `rushlight ingest` shows while it waits, and when it is done."""

import sys
import time
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from rushlight.state.folders import SyncReport
from rushlight.state.library import Library

_POLL_SECONDS = 0.1
_PLAIN_LINE_SECONDS = 5
_ERASURE_SECONDS = 10


def follow(library: Library, synced: SyncReport) -> None:
    """Returns when the files are done, whichever process indexes them."""
    console, total = Console(stderr=True), len(synced.queued)
    columns = TextColumn("Indexing"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_interactive) as bar:
        task, line_due = bar.add_task("", total=total), 0.0
        while pending := library.entries.count_pending_found(synced.store_id):
            done = max(total - pending, 0)
            bar.update(task, completed=done)
            if bar.disable and time.monotonic() >= line_due:
                print(f"Indexing {done}/{total}", file=sys.stderr, flush=True)
                line_due = time.monotonic() + _PLAIN_LINE_SECONDS
            time.sleep(_POLL_SECONDS)
    deadline = time.monotonic() + _ERASURE_SECONDS
    while library.entries.awaits_erasure(synced.store_id):
        if time.monotonic() > deadline:
            print("Removed text is hidden, and will be erased when the store allows.", file=sys.stderr)
            break
        time.sleep(_POLL_SECONDS)


def report(library: Library, synced: SyncReport, named: Collection[Path]) -> bool:
    """Whether the run succeeded. A picture or a damaged file among a folder's documents does not fail it."""
    counts: Counter[str] = Counter()
    succeeded = True
    for entry in library.entries.of_store(synced.store_id):
        if (path := synced.paths.get(entry.file_id)) is None:
            continue
        if entry.status == "completed":
            counts["indexed" if entry.file_id in synced.queued else "unchanged"] += 1
            continue
        counts["failed"] += 1
        succeeded &= entry.error_code != "server_error" and path not in named
        _complain("Failed", path, entry.error_message or "It was changed or cancelled meanwhile.")
    for path, reason in synced.skipped.items():
        _complain("Skipped", path, reason)
    print(
        f"{counts['indexed']} indexed, {counts['unchanged']} unchanged, "
        f"{synced.removed} removed, {counts['failed']} failed."
    )
    unusable = counts["failed"] + len(synced.skipped)
    return succeeded and (counts["indexed"] + counts["unchanged"] > 0 or not unusable)


def _complain(verdict: str, path: Path, reason: str) -> None:
    """A file's name may hold escape sequences, which a terminal would obey."""
    shown = str(path) if str(path).isprintable() else repr(str(path))
    print(f"{verdict} {shown}: {reason}", file=sys.stderr)
