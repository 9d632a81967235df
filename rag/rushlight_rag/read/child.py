"""The process in which readers run: a request gets each step's number, then a document or an error."""

import faulthandler
from collections.abc import Collection
from pathlib import Path

from rushlight_child import Parent
from rushlight_rag.read import progress
from rushlight_rag.read.dispatch import read_document
from rushlight_rag.read.document import Document, ExtractionError


def main() -> None:
    parent = Parent()
    while True:
        parent.send(_read(parent, *parent.messages.get()))


def _read(
    parent: Parent,
    path: Path,
    name: str,
    max_unpacked_bytes: int,
    ocr: bool,
    timeout_seconds: float,
    failed_steps: Collection[int],
) -> Document | ExtractionError:
    def wind_watchdog() -> None:
        # It needs no GIL, so it ends even a reader that hangs in native code with its parent gone.
        faulthandler.dump_traceback_later(timeout_seconds + 5, exit=True)

    def report(step: int) -> None:
        wind_watchdog()
        parent.send(step)

    wind_watchdog()
    try:
        with progress.watched(report, failed_steps):
            return read_document(path, name, max_unpacked_bytes, ocr)
    except ExtractionError as error:
        return error
    finally:
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    main()
