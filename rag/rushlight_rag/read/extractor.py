"""Reads files in a child process, so that a reader that hangs, swells or crashes fails one file alone."""

import sys
import threading
import time
from pathlib import Path
from typing import Any, Self

import psutil

from rushlight_child import Child
from rushlight_rag.read.document import Document, DrawnPage, ExtractionError, in_words

_WATCH_SECONDS = 0.2
_MOST_FAILED_PAGES = 3
"""Each costs another reading of the file."""


class Extractor:
    """Starts its process on demand, reuses it, and ends it when idle. Concurrent calls take turns."""

    def __init__(
        self,
        *,
        timeout_seconds: float = 120,
        max_unpacked_bytes: int = 512 * 2**20,
        max_memory_bytes: int = 2 * 2**30,
        idle_seconds: float = 5,
    ) -> None:
        self._timeout_seconds = timeout_seconds
        self._max_unpacked_bytes = max_unpacked_bytes
        self._max_memory_bytes = max_memory_bytes
        self._idle_seconds = idle_seconds
        self._turn = threading.Lock()
        self._child: Child | None = None
        self._idle_timer: threading.Timer | None = None
        self._step: int | None = None
        self._closing = False

    def extract(self, path: Path | str, name: str | None = None, ocr: bool = False) -> Document:
        """Raises `ExtractionError`. `name` gives the format of a text file whose path does not.

        Without `ocr`, each scanned page is a `Gap` that `awaits_ocr`, and there may be no blocks. In a file
        of pages, the time limit is for each page, and a page that breaks a limit is a gap.
        """
        path = Path(path).absolute()
        document: Document = self._run("read", path, name or path.name, self._max_unpacked_bytes, ocr)
        return document

    def draw(self, path: Path | str, page: int) -> DrawnPage:
        """One page of a PDF or a scan, counted from 1. Raises `ExtractionError`."""
        drawn: DrawnPage = self._run("draw", Path(path).absolute(), page)
        return drawn

    def close(self) -> None:
        """Ends the process now. A file that is being read fails as `crashed`."""
        self._closing = True
        if child := self._child:
            child.kill()
        self._stop_between_files()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, job: str, *arguments: object) -> Any:
        with self._turn:
            if self._idle_timer:
                self._idle_timer.cancel()
            self._closing = False
            reply = self._read((job, arguments, self._timeout_seconds))
            self._idle_timer = threading.Timer(self._idle_seconds, self._stop_between_files)
            self._idle_timer.daemon = True
            self._idle_timer.start()
        if isinstance(reply, ExtractionError):
            raise reply
        return reply

    def _read(self, request: tuple[object, ...]) -> object:
        failed_steps: list[int] = []
        while True:
            if self._child is None or not self._child.running:
                self._stop()
                self._child = Child("rushlight_rag.read.child", low_priority=True)
            self._step = None
            try:
                self._child.send((*request, failed_steps))
                return self._await_reply(self._child)
            except ExtractionError:
                self._stop()
                if (
                    self._closing
                    or self._step in (None, *failed_steps)
                    or len(failed_steps) == _MOST_FAILED_PAGES
                ):
                    raise
                assert self._step is not None
                failed_steps.append(self._step)
            except BaseException:
                self._stop()
                raise

    def _await_reply(self, child: Child) -> object:
        deadline, weighed = time.monotonic() + self._timeout_seconds, time.monotonic()
        while time.monotonic() < deadline:
            try:
                reply: object = child.receive(_WATCH_SECONDS)
            except EOFError:  # Its last words are not passed on: readers' warnings quote the file.
                raise ExtractionError("crashed", "The reader crashed on this file. Save it anew.") from None
            if isinstance(reply, int):
                self._step, deadline = reply, time.monotonic() + self._timeout_seconds
            elif reply is not None:
                return reply
            if reply is None or time.monotonic() > weighed + _WATCH_SECONDS:
                weighed = time.monotonic()
                if _resident_bytes(child.pid) > self._max_memory_bytes:
                    limit = in_words(self._max_memory_bytes)
                    raise ExtractionError(
                        "too_large", f"Reading the file takes over {limit} of memory. Split it."
                    )
        raise ExtractionError(
            "timeout", f"Reading the file took over {self._timeout_seconds:g} seconds. Split it."
        )

    def _stop_between_files(self) -> None:
        with self._turn:
            self._stop()

    def _stop(self) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()
        if self._child:
            self._child.close()
        self._child = None


def _resident_bytes(pid: int) -> int:
    try:
        process = psutil.Process(pid)
        # On Windows, a virtual environment's Python is a launcher, and its child is the reader.
        launched = process.children() if sys.platform == "win32" else []
        return sum(each.memory_info().rss for each in (process, *launched))
    except psutil.Error:
        return 0
