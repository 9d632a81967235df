"""An embedder with no model: texts are as near as the words that they share."""

import re
import zlib

import numpy as np

from rushlight_rag import InputTooLongError
from rushlight_rag.encode.embedder import EmbedderSpec


class WordEmbedder:
    def __init__(self, name="words", dimensions=384, window=254, synonyms=None):
        self.spec = EmbedderSpec(name, dimensions)
        self.window = window
        self._synonyms = synonyms or {}

    def count_tokens(self, text):
        return len(re.findall(r"\w+|[^\w\s]", text))

    def embed(self, text):
        if (tokens := self.count_tokens(text)) > self.window:
            raise InputTooLongError("The text to embed", tokens, self.window, "tokens")
        return self.embed_long(text)

    def embed_long(self, text):
        words = [self._synonyms.get(word, word) for word in re.findall(r"\w+", text.casefold())] or [""]
        total = sum(self._direction(word) * len(word or " ") for word in words)
        return (total / np.linalg.norm(total)).astype(np.float32)

    def _direction(self, word):
        return np.random.default_rng(zlib.crc32(word.encode())).standard_normal(self.spec.dimensions)
