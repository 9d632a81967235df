"""Qwen2 and 2.5 add a bias to Q, K and V. Qwen3 normalises each head instead."""

from .family import Family

QWEN2 = Family("qwen2", qkv_bias=True, gguf_interleaves_rope=False)
QWEN3 = Family("qwen3", defaults={"head_dim": 128}, qk_norm=True, gguf_interleaves_rope=False)
