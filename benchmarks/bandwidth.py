"""How fast this machine reads memory, which bounds how fast anything decodes. Needs `cc`."""

import ctypes
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

_BYTES_A_THREAD = 200_000_000  # Beyond any cache.
_REPEATS = 7


class Bandwidth:
    def __init__(self, threads: int) -> None:
        with tempfile.TemporaryDirectory() as folder:
            source, library = Path(__file__).with_suffix(".c"), f"{folder}/bandwidth.so"
            subprocess.run(["cc", "-O3", "-march=native", "-shared", source, "-o", library], check=True)
            self._read = ctypes.CDLL(library).read_all
        self._read.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]
        self._parts = np.ones((threads, _BYTES_A_THREAD), np.uint8)

    def gigabytes_a_second(self) -> float:
        """The median of a few reads, in the better of two ways."""
        with ThreadPoolExecutor(len(self._parts)) as pool:
            ways = ([self._seconds(pool, streams) for _ in range(_REPEATS)] for streams in (False, True))
            return self._parts.nbytes / 1e9 / min(map(statistics.median, ways))

    def _seconds(self, pool: ThreadPoolExecutor, streams: bool) -> float:
        started = time.perf_counter()
        list(pool.map(lambda part: self._read(part.ctypes.data, part.nbytes, streams), self._parts))
        return time.perf_counter() - started
