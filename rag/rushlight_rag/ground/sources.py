"""A numbered source: the parts of one passage that go to the model."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from rushlight_rag.ground.units import Unit
from rushlight_rag.passage import Passage

CUT_MARK = "…"


@dataclass(frozen=True)
class Source:
    number: int
    passage: Passage
    text: str
    """Verbatim, with an ellipsis wherever something was left out."""
    quotes: tuple[str, ...]
    """The sentences, items and rows of `text`."""

    @property
    def title(self) -> str:
        return str(self.passage.attributes.get("title") or self.passage.title or f"Source {self.number}")

    @property
    def url(self) -> str:
        return str(self.passage.attributes.get("url") or self.passage.url)


def excerpt(text: str, units: Sequence[Unit], chosen: Collection[int]) -> str:
    """The chosen units in their order, with what stood between them or else a mark of the cut."""
    pieces, previous_end = [], 0
    for index in sorted(chosen):
        unit = units[index]
        gap = text[previous_end : unit.start]
        if gap.strip():
            space = "\n" if "\n" in (gap[0], gap[-1]) else " "
            gap = f"{space}{CUT_MARK}{space}"
        pieces += [gap, text[unit.start : unit.end]]
        previous_end = unit.end
    if rest := text[previous_end:].rstrip():
        pieces.append(f"\n{CUT_MARK}" if rest[0] == "\n" else f" {CUT_MARK}")
    return "".join(pieces).strip()
