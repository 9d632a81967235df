"""An embedder with no model: texts are as near as the words that they share."""

import re
import zlib

import numpy as np

from rushlight_rag import InputTooLongError
from rushlight_rag.encode.card import Card, Cosines
from rushlight_rag.encode.embedder import EmbedderSpec


class WordEmbedder:
    def __init__(self, name="words", dimensions=384, window=254, synonyms=None, **card):
        self.spec = EmbedderSpec(name, dimensions)
        self.window = window
        card = {"cosines": Cosines(0.0, 0.6, 0.35)} | card
        self.card = Card(name=name, dimensions=dimensions, window=window, **card)
        self._synonyms = synonyms or {}

    def count_tokens(self, text):
        return len(re.findall(r"\w+|[^\w\s]", text))

    def embed(self, text, role=None):
        if (tokens := self.count_tokens(text)) > self.window:
            raise InputTooLongError("The text to embed", tokens, self.window, "tokens")
        return self.embed_long(text, role)

    def embed_long(self, text, role):
        words = [self._synonyms.get(word, word) for word in re.findall(r"\w+", text.casefold())] or [""]
        total = sum(self._direction(word) * len(word or " ") for word in words)
        return (total / np.linalg.norm(total)).astype(np.float32)

    def _direction(self, word):
        return np.random.default_rng(zlib.crc32(word.encode())).standard_normal(self.spec.dimensions)
