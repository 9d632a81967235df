"""The process in which readers run: pickled requests on stdin, pickled documents or errors on stdout."""

import faulthandler
import os
import pickle
import signal
import sys
import threading
from pathlib import Path
from queue import SimpleQueue

from rushlight_rag.read.dispatch import read_document
from rushlight_rag.read.document import Document, ExtractionError

_Request = tuple[Path, str, int, bool, float]


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    if sys.platform != "win32":
        os.nice(10)
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # A reader that prints must not corrupt a reply.
    requests: SimpleQueue[_Request] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    while True:
        path, name, max_unpacked_bytes, ocr, timeout_seconds = requests.get()
        # This watchdog needs no GIL, so it ends even a reader that hangs in native code with its parent gone.
        faulthandler.dump_traceback_later(timeout_seconds + 5, exit=True)
        reply: Document | ExtractionError
        try:
            reply = read_document(path, name, max_unpacked_bytes, ocr)
        except ExtractionError as error:
            reply = error
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(reply, replies)
        replies.flush()


def _listen(requests: SimpleQueue[_Request]) -> None:
    """The pipe closes when the parent ends, however it ends."""
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
