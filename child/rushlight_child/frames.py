"""A message on a pipe: its length, then its pickle. Reading raises `EOFError` once the writer has gone."""

import pickle
import struct
from typing import IO, TYPE_CHECKING, Any

if TYPE_CHECKING:
    from asyncio import StreamReader

_HEADER = struct.Struct("<Q")


def frame(message: object) -> bytes:
    body = pickle.dumps(message)
    return _HEADER.pack(len(body)) + body


def read_message(pipe: IO[bytes]) -> Any:
    (size,) = _HEADER.unpack(_read_exactly(pipe, _HEADER.size))
    return pickle.loads(_read_exactly(pipe, size))


async def read_message_async(pipe: "StreamReader") -> Any:
    (size,) = _HEADER.unpack(await pipe.readexactly(_HEADER.size))
    return pickle.loads(await pipe.readexactly(size))


def _read_exactly(pipe: IO[bytes], size: int) -> bytes:
    if len(data := pipe.read(size)) < size:
        raise EOFError
    return data
