"""What a chunk's text does not say about itself: which parts are tables, and where each part lies."""

import json
from dataclasses import dataclass

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of the page as it is shown."""


@dataclass(frozen=True, slots=True)
class Region:
    """The characters from `start` to `end` lie within `box`."""

    start: int
    end: int
    box: Box


@dataclass(frozen=True, slots=True)
class Layout:
    tables: tuple[tuple[int, int], ...] = ()
    """The start and end of each run of rows, whose first line is its header."""
    regions: tuple[Region, ...] = ()
    ocr: bool = False

    def to_json(self) -> str:
        regions = [[region.start, region.end, *region.box] for region in self.regions]
        return json.dumps({"tables": self.tables, "regions": regions, "ocr": self.ocr}, separators=(",", ":"))

    @staticmethod
    def from_json(text: str) -> "Layout":
        saved = json.loads(text)
        regions = tuple(Region(start, end, tuple(box)) for start, end, *box in saved["regions"])
        return Layout(tuple((start, end) for start, end in saved["tables"]), regions, saved["ocr"])
