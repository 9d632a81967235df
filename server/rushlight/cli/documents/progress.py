"""What `rushlight ingest` shows while it waits, and when it is done."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Collection

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from rushlight.errors import RushlightError
from rushlight_rag.library import Entry, Store, SyncReport

_POLL_SECONDS = 0.1
_PLAIN_LINE_SECONDS = 5
_ERASURE_SECONDS = 10
_MOST_GAPS_SHOWN = 10


def follow(store: Store, synced: SyncReport) -> None:
    """Returns when the files are done, whichever process indexes them."""
    _count_down("Indexing", lambda: len(store.queued_file_ids() & synced.paths.keys()))
    await_erasure(store)


def follow_move(store: Store) -> None:
    def files_left() -> int:
        summary = store.summary()
        return max(summary.files_to_move, 1) if summary.record.next_embedder else 0

    if target := store.summary().record.next_embedder:
        _count_down("Moving", files_left)
        if store.summary().record.embedder != target:
            raise RushlightError(
                "retrieval_failed", f"The store was not moved to {target}. The log says why."
            )
        await_erasure(store)
        print(f"The store now uses {target}.")


def await_erasure(store: Store) -> None:
    deadline = time.monotonic() + _ERASURE_SECONDS
    while store.awaits_erasure():
        if time.monotonic() > deadline:
            print("Removed text is hidden, and will be erased when the store allows.", file=sys.stderr)
            break
        time.sleep(_POLL_SECONDS)


def report(store: Store, synced: SyncReport, named: Collection[str]) -> bool:
    """Whether the run succeeded. A damaged file among a folder's documents does not fail it."""
    counts: Counter[str] = Counter()
    succeeded = synced.skipped.keys().isdisjoint(named)
    for entry in store.all_files():
        if (path := synced.paths.get(entry.file_id)) is None:
            continue
        if entry.status == "completed":
            counts["indexed" if entry.file_id in synced.queued else "unchanged"] += 1
            counts["in part"] += bool(entry.gaps)
            _tell_gaps(path, entry)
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
    if counts["in part"]:
        print(f"{counts['in part']} read only in part.")
    if synced.hidden:
        print(
            f"{synced.hidden} hidden, since their folder is empty or its drive is away. --forget erases them."
        )
    unusable = counts["failed"] + len(synced.skipped)
    return succeeded and (counts["indexed"] + counts["unchanged"] > 0 or not unusable)


def _count_down(doing: str, files_left: Callable[[], int]) -> None:
    console, total = Console(stderr=True), files_left()
    columns = TextColumn(doing), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_interactive) as bar:
        task, line_due = bar.add_task("", total=total), 0.0
        while left := files_left():
            done = max(total - left, 0)
            bar.update(task, completed=done)
            if bar.disable and time.monotonic() >= line_due:
                print(f"{doing} {done}/{total}", file=sys.stderr, flush=True)
                line_due = time.monotonic() + _PLAIN_LINE_SECONDS
            time.sleep(_POLL_SECONDS)


def _tell_gaps(path: str, entry: Entry) -> None:
    parts_by_reason: dict[str, list[str]] = {}
    for gap in entry.gaps:
        parts_by_reason.setdefault(gap.reason, []).append(gap.part)
    for reason, parts in parts_by_reason.items():
        more = f" and {len(parts) - _MOST_GAPS_SHOWN} more" if len(parts) > _MOST_GAPS_SHOWN else ""
        _complain("Read in part", path, f"Not read: {', '.join(parts[:_MOST_GAPS_SHOWN])}{more}. {reason}")


def _complain(verdict: str, path: str, reason: str) -> None:
    """The name of a file or of its part may hold escape sequences, which a terminal would obey."""
    path, reason = (text if text.isprintable() else repr(text) for text in (path, reason))
    print(f"{verdict} {path}: {reason}", file=sys.stderr)
