"""Hands freed memory back to the system."""

import ctypes
import sys


def return_freed_memory() -> None:
    """glibc keeps a freed KV cache in its heap, where it is of no use to another program."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
