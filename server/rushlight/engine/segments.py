"""One sequence's KV cache on our own kernels: segments that it shares with its branches until one writes."""

import mmap
import sys
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

SEGMENT_TOKENS = 256


class Segment:
    """Mapped by itself, so that the system has the memory back once no sequence holds it."""

    def __init__(self, size: int, original: "Segment | None" = None) -> None:
        memory = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
        if sys.platform == "linux" and hasattr(mmap, "MADV_HUGEPAGE"):
            with suppress(OSError):  # Some kernels are built without them.
                memory.madvise(mmap.MADV_HUGEPAGE)
        self._bytes = np.frombuffer(memory, np.uint8)
        # Attention prefetches beyond the last position, which is slow on a page that was never written.
        self._bytes[:] = original._bytes if original else 0
        self.address: int = self._bytes.ctypes.data


@dataclass
class Segments:
    segment_bytes: int
    length: int = 0  # in positions
    held: list[Segment] = field(default_factory=list)
    shared: int = 0  # This many of the first may be another sequence's too.

    def make_writable(self, count: int) -> None:
        """For `count` more positions."""
        first = self.length // SEGMENT_TOKENS
        if first < self.shared:
            self.held[first] = Segment(self.segment_bytes, self.held[first])
            self.shared = first
        while len(self.held) * SEGMENT_TOKENS < self.length + count:
            self.held.append(Segment(self.segment_bytes))

    def rewind(self, length: int) -> None:
        self.length = length
        del self.held[_holding(length) :]
        self.shared = min(self.shared, len(self.held))

    def branch(self, length: int) -> "Segments":
        count = _holding(length)
        self.shared = max(self.shared, count)
        return Segments(self.segment_bytes, length, self.held[:count], count)


def _holding(length: int) -> int:
    return -(-length // SEGMENT_TOKENS)
