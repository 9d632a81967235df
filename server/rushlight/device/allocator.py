"""Hands freed memory back to the system."""

import ctypes
import sys


def return_freed_memory() -> None:
    """glibc keeps what is freed, even a whole KV cache, in its heap, where no other program can use it."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
