"""Pictures that may be scans: the large ones, and all those of a document or a slide that has no text."""

import re
from collections.abc import Iterable

from rushlight_rag.read.document import Gap
from rushlight_rag.read.formats.containers.archive import Archive
from rushlight_rag.read.formats.model.story import BELOW_ANY_HEADING, Item, settled
from rushlight_rag.read.source import Part, Source

EMUS, TWIPS = 12_700, 20  # In a point.

_SCANS = (".png", ".jpg", ".jpeg", ".tif", ".tiff")
_SCAN = re.compile(rb"\A(?:II\*\0|MM\0\*)|\x89PNG\r\n|\xff\xd8\xff[\xdb\xe0-\xef]")
_LONGEST_WRAPPING = 2048
_LARGE = 595 * 842 / 7  # In square points: a seventh of A4, which is a fifth of a slide.
_POINTS = {"pt": 1, "in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4, "px": 0.75, "pc": 12}
_LENGTH = re.compile(rf"(\d{{0,9}}\.?\d{{1,20}})({'|'.join(_POINTS)})")


def points(length: str) -> float:
    return float(match[1]) * _POINTS[match[2]] if (match := _LENGTH.match(length)) else 0


def is_large(width: float, height: float) -> bool:
    """As it is shown, in points. A logo is not."""
    return width * height >= _LARGE


def large_picture(source: Source, content: bytes) -> list[Part]:
    """DOC wraps the picture's file in records of its own."""
    if (start := _SCAN.search(content, 0, _LONGEST_WRAPPING)) is None:
        return [Gap("a large picture", "Pictures of its kind are not read. Save the file as PDF.")]
    return list(source.nested(content[start.start() :], "picture", "a large picture", BELOW_ANY_HEADING))


def large_picture_part(archive: Archive, name: str | None) -> list[Part]:
    if name is None or name not in archive:
        return [Gap("a linked picture", "Its content is not in the file.")]
    return [] if archive.was_opened(name) else large_picture(archive.source, archive.read(name))


def or_its_pictures(items: Iterable[Item], archive: Archive | None, names: Iterable[str]) -> list[Part]:
    parts = list(settled(items))
    if archive is None or any(not isinstance(part, Gap) for part in parts):
        return parts
    scans = dict.fromkeys(name for name in names if name.lower().endswith(_SCANS) and name in archive)
    return parts + [
        part
        for number, name in enumerate(scans, start=1)
        if not archive.was_opened(name)
        for part in archive.source.nested(archive.read(name), name, f"picture {number}")
    ]
