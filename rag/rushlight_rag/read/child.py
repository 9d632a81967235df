"""The process in which readers run: each request gets a document or an error."""

import faulthandler

from rushlight_child import Parent
from rushlight_rag.read.dispatch import read_document
from rushlight_rag.read.document import Document, ExtractionError


def main() -> None:
    parent = Parent()
    while True:
        path, name, max_unpacked_bytes, ocr, timeout_seconds = parent.messages.get()
        # This watchdog needs no GIL, so it ends even a reader that hangs in native code with its parent gone.
        faulthandler.dump_traceback_later(timeout_seconds + 5, exit=True)
        reply: Document | ExtractionError
        try:
            reply = read_document(path, name, max_unpacked_bytes, ocr)
        except ExtractionError as error:
            reply = error
        faulthandler.cancel_dump_traceback_later()
        parent.send(reply)


if __name__ == "__main__":
    main()
