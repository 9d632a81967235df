"""The decoder families. Each is described by how it differs from Llama, and nothing else names one."""

from .family import Family
from .granite import GRANITE, GRANITE_4
from .llama import LLAMA
from .qwen import QWEN2, QWEN3
from .smollm3 import SMOLLM3

__all__ = ["FAMILIES", "Family"]

FAMILIES = (LLAMA, QWEN2, QWEN3, GRANITE, GRANITE_4, SMOLLM3)
