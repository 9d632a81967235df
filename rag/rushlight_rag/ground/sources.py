"""A numbered source: the parts of one passage that go to the model."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from rushlight_rag.ground.units import Unit
from rushlight_rag.layout import Layout, Region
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
    spans: tuple[tuple[int, int], ...] = ()
    """Where each quote starts and ends in the passage."""
    origins: tuple[Passage, ...] = ()
    """The passage of each quote, if they were gathered from several."""
    keys: tuple[str, ...] = ()
    """What in `text` most likely holds the answer. A row is written with its columns' names."""
    is_best: bool = False
    """Whether it is the first of sources that are ranked, as a summary's are not."""

    @property
    def regions(self) -> list[Region]:
        """The lines and rows on the page that `text` covers. Empty where the file has no such places."""
        return self._regions_of(self.spans)

    def at(self, quote: str) -> "Source":
        """With the page and the heading of one of its quotes."""
        for each, origin in zip(self.quotes, self.origins, strict=False):
            if quote in each:
                return replace(self, passage=replace(self.passage, page=origin.page, heading=origin.heading))
        return self

    def regions_of_quote(self, quote: str) -> list[Region]:
        spans = [span for each, span in zip(self.quotes, self.spans, strict=False) if each == quote]
        return self._regions_of(spans[:1])

    @property
    def title(self) -> str:
        return str(self.passage.attributes.get("title") or self.passage.title or f"Source {self.number}")

    @property
    def url(self) -> str:
        return str(self.passage.attributes.get("url") or self.passage.url)

    def _regions_of(self, spans: Sequence[tuple[int, int]]) -> list[Region]:
        layout = self.passage.layout or Layout()
        return list(dict.fromkeys(region for span in spans for region in layout.regions_of(*span)))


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
