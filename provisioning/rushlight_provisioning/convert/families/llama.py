"""Llama 2 and 3, and SmolLM2."""

from .family import Family

LLAMA = Family("llama")
