"""Whether a model can run on our own kernels here: the settings, the compiled library and the processor."""

import ctypes
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # The worker imports this module, and would gain 15 MiB by them.
    from rushlight.settings import EngineSettings
    from rushlight_provisioning import ModelFacts

_SUFFIX = {"darwin": "dylib", "win32": "dll"}.get(sys.platform, "so")
LIBRARY = Path(__file__).resolve().parent.parent / "engine" / "kernels" / f"rushlight_kernels.{_SUFFIX}"


@dataclass(frozen=True)
class Kernels:
    instruction_set: str | None = None
    why_stock: str | None = None

    @property
    def fused(self) -> bool:
        return self.instruction_set is not None

    @property
    def name(self) -> str:
        return f"fused ({self.instruction_set})" if self.fused else f"stock ({self.why_stock})"


def expect_kernels(facts: "ModelFacts", settings: "EngineSettings") -> Kernels:
    """What a load would use, if the fused folder is there or can be written."""
    if settings.provider != "cpu":
        return Kernels(why_stock=f"engine.provider is {settings.provider}")
    if settings.kernels == "stock":
        return Kernels(why_stock="engine.kernels is stock")
    if not facts.can_be_fused:
        return Kernels(why_stock="the kernels run int8 and int4 conversions only")
    return installed_kernels()


@cache
def installed_kernels() -> Kernels:
    if not LIBRARY.is_file():
        return Kernels(why_stock="this installation was built without the kernels")
    try:
        ask = ctypes.CDLL(str(LIBRARY)).rushlight_instruction_set
    except OSError as error:
        return Kernels(why_stock=f"the kernels do not load: {error}")
    ask.restype = ctypes.c_char_p
    if name := ask():
        return Kernels(name.decode())
    return Kernels(why_stock="this processor has neither AVX2 nor NEON with dot products")


def segment_bytes(layers: int, kv_heads: int, head_size: int) -> int:
    """The size of one segment of the kernels' KV cache."""
    ask = ctypes.CDLL(str(LIBRARY)).rushlight_segment_bytes
    ask.restype, ask.argtypes = ctypes.c_size_t, [ctypes.c_size_t] * 3
    return int(ask(layers, kv_heads, head_size))
