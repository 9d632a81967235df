"""Asks PDFium one thing about many characters or objects.

The bindings' typed pointers cost several times what a call does, and a page takes over ten thousand calls.
Here every handle is an integer, and answers land in an array.
"""

import ctypes
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import repeat
from typing import Any

import numpy as np
import pypdfium2.raw as pdfium
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

_BATCH = 1024
_SLOT_BYTES = 24
"""A matrix, which is the largest answer."""


def address(handle: Any) -> int:
    return ctypes.cast(handle, ctypes.c_void_p).value or 0


@cache
def bare(name: str) -> Any:
    typed = getattr(pdfium, name)
    result, *arguments = (
        ctypes.c_size_t if kind is not None and issubclass(kind, ctypes._Pointer) else kind
        for kind in (typed.restype, *typed.argtypes)
    )
    return ctypes.PYFUNCTYPE(result, *arguments)(address(typed))


def each(name: str, *arguments: Iterable[int]) -> Ints:
    return np.fromiter(map(bare(name), *arguments), np.int64)


def filled(name: str, handles: Sequence[int], dtype: type, width: int, as_struct: bool = False) -> Floats:
    """A row for each handle, from a function that answers through `width` pointers, or one to a struct."""
    answers: NDArray[Any] = np.zeros((len(handles), width), dtype)
    start, size = answers.ctypes.data, answers.itemsize
    columns = range(1 if as_struct else width)
    each(name, handles, *(range(start + n * size, start + answers.nbytes, width * size) for n in columns))
    return answers.astype(np.float64)


class Characters:
    """Asks about a text page's characters. Undeclared arguments are faster still."""

    def __init__(self, layer: Any) -> None:
        self._layer = ctypes.byref(ctypes.c_char.from_address(address(layer.raw)))

    def each(self, name: str, indexes: Iterable[int], *pointers: Iterable[Any]) -> Ints:
        return np.fromiter(map(_undeclared(name), repeat(self._layer), indexes, *pointers), np.int64)

    def filled(self, name: str, indexes: Sequence[int], dtype: type, width: int, pointers: int = 1) -> Floats:
        """The function answers through a pointer to a struct, or through two to doubles."""
        buffer, columns = _scratch()
        batches = [np.zeros((0, width))]
        for start in range(0, len(indexes), _BATCH):
            count = len(self.each(name, indexes[start : start + _BATCH], *columns[:pointers]))
            batches.append(
                np.frombuffer(buffer, dtype).reshape(_BATCH, -1)[:count, :width].astype(np.float64)
            )
        return np.vstack(batches)


@cache
def _undeclared(name: str) -> Any:
    function: Any = ctypes.PYFUNCTYPE(bare(name).restype)(address(getattr(pdfium, name)))
    function.argtypes = None
    return function


@cache
def _scratch() -> tuple[Any, list[list[Any]]]:
    """Readers run one at a time, as PDFium requires, so one buffer serves."""
    buffer = ctypes.create_string_buffer(_BATCH * _SLOT_BYTES)
    return buffer, [
        [ctypes.byref(buffer, n * _SLOT_BYTES + offset) for n in range(_BATCH)] for offset in (0, 8)
    ]


def wide_text(function: Callable[..., int], *arguments: Any) -> str:
    """From a function that writes UTF-16, and returns the bytes that it needs."""
    size = function(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2 + 1))()
    function(*arguments, buffer, size)
    return bytes(buffer).decode("utf-16-le", "replace").rstrip("\0")
