"""Reads the fields of little-endian records."""

import struct
from typing import Any


class Cursor:
    def __init__(self, data: bytes, position: int = 0) -> None:
        self.data = data
        self.position = position

    def unpack(self, layout: str) -> tuple[Any, ...]:
        values = struct.unpack_from(f"<{layout}", self.data, self.position)
        self.position += struct.calcsize(f"<{layout}")
        return values

    def number(self, layout: str) -> int:
        return int(self.unpack(layout)[0])

    def take(self, count: int) -> bytes:
        self.position += count
        return self.data[self.position - count : self.position]

    def utf16(self, count_layout: str) -> str:
        """A string that follows its length."""
        return self.take(2 * self.number(count_layout)).decode("utf-16-le", "replace")


def unsigned(data: bytes, position: int = 0, size: int = 2) -> int:
    return int.from_bytes(data[position : position + size], "little")
