"""Finds the compiled library, and asks it what this processor can run."""

import ctypes
from functools import cache

from rushlight.engine.kernels.build import FOLDER, Target

LIBRARY = FOLDER.resolve() / Target.here().library_name


class NoKernelsError(Exception):
    """Says why, as a clause."""


@cache
def instruction_set() -> str:
    if not Target.here().has_kernels:
        raise NoKernelsError("the kernels are not written for this platform")
    if not LIBRARY.is_file():
        raise NoKernelsError("this installation lacks the kernels' library: install Rushlight again")
    try:
        ask = ctypes.CDLL(str(LIBRARY)).rushlight_instruction_set
    except OSError as error:
        raise NoKernelsError(f"the kernels' library does not load ({error})") from error
    ask.restype = ctypes.c_char_p
    if not (name := ask()):
        raise NoKernelsError("this processor has neither AVX2 nor NEON with dot products")
    return str(name.decode())
