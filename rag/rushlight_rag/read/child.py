"""The process in which readers run: a request gets each step's number, then its result or an error."""

import faulthandler
from collections.abc import Collection
from typing import Any

from rushlight_child import Parent
from rushlight_rag.read import progress
from rushlight_rag.read.dispatch import read_document
from rushlight_rag.read.document import Document, DrawnPage, ExtractionError


def main() -> None:
    parent = Parent()
    while True:
        parent.send(_run(parent, *parent.messages.get()))


def _run(
    parent: Parent,
    job: str,
    arguments: tuple[Any, ...],
    timeout_seconds: float,
    failed_steps: Collection[int],
) -> Document | DrawnPage | ExtractionError:
    def wind_watchdog() -> None:
        # It needs no GIL, so it ends even a reader that hangs in native code with its parent gone.
        faulthandler.dump_traceback_later(timeout_seconds + 5, exit=True)

    def report(step: int) -> None:
        wind_watchdog()
        parent.send(step)

    wind_watchdog()
    try:
        with progress.watched(report, failed_steps):
            if job == "read":
                return read_document(*arguments)
            from rushlight_rag.read.drawing import draw_page

            return draw_page(*arguments)
    except ExtractionError as error:
        return error
    finally:
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    main()
