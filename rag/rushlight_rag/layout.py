"""What a chunk's text does not say about itself: which parts are tables, and where each part lies."""

import json
from dataclasses import dataclass

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of the page as it is shown."""


@dataclass(frozen=True, slots=True)
class Region:
    """The characters from `start` to `end` lie within `box`, which is a line or a table's row.

    A sentence that runs over a page's end stays whole, so its last regions are on the next `page`.
    """

    start: int
    end: int
    page: int
    box: Box

    def moved(self, by: int) -> "Region":
        return Region(self.start + by, self.end + by, self.page, self.box)


@dataclass(frozen=True, slots=True)
class Layout:
    tables: tuple[tuple[int, int], ...] = ()
    """The start and end of each run of rows, whose first line is its header."""
    regions: tuple[Region, ...] = ()
    ocr: bool = False
    """Whether any of the text was recognised in a picture, and so may be misread."""

    def regions_of(self, start: int, end: int) -> list[Region]:
        """What to mark on the page for a quote of these characters."""
        return [region for region in self.regions if region.start < end and start < region.end]

    def to_json(self) -> str:
        regions = [[region.start, region.end, region.page, *region.box] for region in self.regions]
        return json.dumps({"tables": self.tables, "regions": regions, "ocr": self.ocr}, separators=(",", ":"))

    @staticmethod
    def from_json(text: str) -> "Layout":
        saved = json.loads(text)
        regions = tuple(Region(start, end, page, tuple(box)) for start, end, page, *box in saved["regions"])
        return Layout(tuple((start, end) for start, end in saved["tables"]), regions, saved["ocr"])
