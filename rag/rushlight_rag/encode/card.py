"""All that is known of an embedder, besides its weights."""

from dataclasses import dataclass
from typing import Literal

Role = Literal["query", "passage"]
Pooling = Literal["mean", "cls", "max"]

LONG_PASS_TOKENS = 512  # The memory for a pass up to this is counted when an encoder loads.
# Longer chunks blur what they are about, and cost more a token, whatever the window allows.
_MOST_CHUNK_TOKENS = 254


@dataclass(frozen=True)
class Cosines:
    """Where a model puts the cosine of a query and a passage. No two models use the same range."""

    unrelated: float
    """The median for a passage on another subject."""
    related: float
    """The median for the passage that answers the query."""
    threshold: float
    """A query whose nearest passage is below this has found nothing by meaning."""


@dataclass(frozen=True, kw_only=True)
class Card:
    """`window` counts the tokens of text, beside a prefix and the start and end tokens.

    `languages` are ISO 639-1 codes, and empty if they are not known.
    `digest` tells apart the weights that have gone by one name.
    """

    name: str
    dimensions: int
    window: int
    cosines: Cosines
    pooling: Pooling = "mean"
    query_prefix: str = ""
    passage_prefix: str = ""
    languages: tuple[str, ...] = ()
    memory_bytes: int = 0
    digest: str = ""

    @property
    def chunk_tokens(self) -> int:
        """The size of a chunk, where the user has set none."""
        return min(self.window, _MOST_CHUNK_TOKENS)

    def prefix(self, role: Role | None) -> str:
        return {"query": self.query_prefix, "passage": self.passage_prefix, None: ""}[role]
