"""Makes the standard streams carry any text."""

import io
import os
import sys


def accept_any_text() -> None:
    """Windows gives a pipe the local code page, which lacks most characters, so there it gets UTF-8.

    A stream whose encoding was chosen keeps it, and shows what that lacks as an escape.
    """
    may_choose = sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = "utf-8" if may_choose and not stream.isatty() else None
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
