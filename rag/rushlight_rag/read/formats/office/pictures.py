"""People paste a scan into a document or a slide and type nothing. Its pictures are then all that it says."""

from collections.abc import Iterable

from rushlight_rag.read.document import Gap
from rushlight_rag.read.formats.containers.archive import Archive
from rushlight_rag.read.formats.model.story import Item, settled
from rushlight_rag.read.source import Part

_SCANS = (".png", ".jpg", ".jpeg", ".tif", ".tiff")


def or_its_pictures(items: Iterable[Item], archive: Archive | None, names: Iterable[str]) -> list[Part]:
    parts = list(settled(items))
    if archive is None or any(not isinstance(part, Gap) for part in parts):
        return parts
    scans = dict.fromkeys(name for name in names if name.lower().endswith(_SCANS) and name in archive)
    return parts + [
        part
        for number, name in enumerate(scans, start=1)
        for part in archive.source.nested(archive.read(name), name, f"picture {number}")
    ]
