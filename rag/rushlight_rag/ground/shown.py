"""What is made of the evidence within a budget: the sources, and what goes with them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rushlight_rag.ground.cite import Citation
from rushlight_rag.ground.sources import Source


@dataclass(frozen=True)
class Limits:
    count_tokens: Callable[[Sequence[Source]], int]
    tokens: int
    characters_per_source: int

    def admit(self, sources: Sequence[Source]) -> bool:
        return (
            all(len(source.text) <= self.characters_per_source for source in sources)
            and self.count_tokens(sources) <= self.tokens
        )


@dataclass(frozen=True)
class Shown:
    sources: Sequence[Source] = ()
    answer: str | None = None
    """Worked out by code. The model is asked only if tools or a schema need it, and gets the sources."""
    instructions: str | None = None
    """In place of the usual ones."""
    note: str = ""
    """Follows any answer but `answer`, such as to say that only a part of a file was seen."""
    citations: Sequence[Citation] = ()
    """Those of `answer`."""
    further_sources: Sequence[Source] = ()
    """Those of `answer` that a model would have no room for."""
