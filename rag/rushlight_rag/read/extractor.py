"""Reads files in a child process, so that a reader that hangs, swells or crashes fails one file alone."""

import pickle
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Self

import psutil

from rushlight_rag.read.document import Document, ExtractionError

_WATCH_SECONDS = 0.2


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
        self._child: _Child | None = None
        self._idle_timer: threading.Timer | None = None

    def extract(self, path: Path | str, name: str | None = None, ocr: bool = False) -> Document:
        """Raises `ExtractionError`. `name` gives the format of a text file whose path does not.

        Without `ocr`, each scanned page is a `Gap` that `awaits_ocr`, and there may be no blocks.
        """
        path = Path(path).absolute()
        with self._turn:
            if self._child is None or self._child.process.poll() is not None:
                self._stop()
                self._child = _Child()
            if self._idle_timer:
                self._idle_timer.cancel()
            try:
                self._child.send(
                    (path, name or path.name, self._max_unpacked_bytes, ocr, self._timeout_seconds)
                )
                reply = self._await_reply(self._child)
            except BaseException:
                self._stop()
                raise
            self._idle_timer = threading.Timer(self._idle_seconds, self._stop_between_files)
            self._idle_timer.daemon = True
            self._idle_timer.start()
        if isinstance(reply, ExtractionError):
            raise reply
        return reply

    def close(self) -> None:
        """Ends the process now. A file that is being read fails as `crashed`."""
        if child := self._child:
            child.process.kill()
        self._stop_between_files()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _await_reply(self, child: "_Child") -> Document | ExtractionError:
        deadline = time.monotonic() + self._timeout_seconds
        while time.monotonic() < deadline:
            with suppress(Empty):
                if (reply := child.replies.get(timeout=_WATCH_SECONDS)) is None:
                    raise ExtractionError("crashed", "The reader crashed on this file. Save it anew.")
                return reply
            if child.resident_bytes() > self._max_memory_bytes:
                raise ExtractionError(
                    "too_large",
                    f"Reading the file takes more than {self._max_memory_bytes:,} bytes of memory. "
                    "Split it, or raise the limit.",
                )
        raise ExtractionError(
            "timeout",
            f"Reading the file took over {self._timeout_seconds:g} seconds. Split it, or raise the limit.",
        )

    def _stop_between_files(self) -> None:
        with self._turn:
            self._stop()

    def _stop(self) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()
        if self._child:
            self._child.end()
        self._child = None


class _Child:
    def __init__(self) -> None:
        # Not multiprocessing, whose children import the caller's main module again. -P keeps the working
        # folder, which may be the documents' own, off the import path. Readers' warnings quote the file.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "rushlight_rag.read.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0),
        )
        self.replies: SimpleQueue[Document | ExtractionError | None] = SimpleQueue()
        self._listener = threading.Thread(target=self._listen, name="extractor", daemon=True)
        self._listener.start()

    def send(self, request: object) -> None:
        assert self.process.stdin
        with suppress(OSError):  # The listener reports a process that has gone.
            pickle.dump(request, self.process.stdin)
            self.process.stdin.flush()

    def resident_bytes(self) -> int:
        try:
            process = psutil.Process(self.process.pid)
            # On Windows, a virtual environment's Python is a launcher, and its child is the reader.
            launched = process.children() if sys.platform == "win32" else []
            return sum(each.memory_info().rss for each in (process, *launched))
        except psutil.Error:
            return 0

    def end(self) -> None:
        with suppress(OSError), self.process:
            self.process.kill()
            self._listener.join()
        self.process.wait()

    def _listen(self) -> None:
        assert self.process.stdout
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                self.replies.put(pickle.load(self.process.stdout))
        self.replies.put(None)
