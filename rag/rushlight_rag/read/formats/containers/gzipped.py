"""Reads a gzipped file as the file that it holds."""

import re
from gzip import GzipFile

from rushlight_rag.read.source import Part, Source

_CHUNK_BYTES = 2**20


def read_gzip(source: Source) -> list[Part]:
    with GzipFile(fileobj=source.stream, mode="rb") as packed:
        while chunk := packed.read(_CHUNK_BYTES):  # Measured first, so that a bomb takes no memory.
            source.spend(len(chunk))
        packed.seek(0)
        content = packed.read()
    return source.unwrapped(content, re.sub(r"\.gz(?:ip)?$", "", source.name, flags=re.IGNORECASE))
