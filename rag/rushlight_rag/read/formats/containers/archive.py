"""Opens the parts of a zipped document."""

import io
import posixpath
from functools import cache
from typing import IO, NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from rushlight_rag.read.document import encrypted
from rushlight_rag.read.formats.containers.xml import parse
from rushlight_rag.read.source import Source

_ENCRYPTED_FLAG = 0x1


class Link(NamedTuple):
    kind: str
    part: str


class Archive:
    def __init__(self, source: Source) -> None:
        self.source = source
        self._zip_file = ZipFile(source.stream)
        # Writers disagree with themselves about letter case and slashes, and Office lets them.
        self._members = {m.filename.replace("\\", "/").lower(): m for m in self._zip_file.infolist()}
        if any(member.flag_bits & _ENCRYPTED_FLAG for member in self._members.values()):
            raise encrypted()
        self.links = cache(self._links)
        self._opened: set[str] = set()

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._members

    def was_opened(self, name: str) -> bool:
        return name.lower() in self._opened

    def open(self, name: str) -> IO[bytes]:
        """Each opening counts, since one part can be referred to any number of times."""
        member = self._members[name.lower()]
        self.source.spend(member.file_size)
        self._opened.add(name.lower())
        return self._zip_file.open(member)

    def read(self, name: str) -> bytes:
        # A sized read, so that a member that lies about its size is not inflated past it.
        with self.open(name) as member:
            return member.read(self._members[name.lower()].file_size)

    def xml(self, name: str) -> Element:
        return parse(io.BytesIO(self.read(name)))

    def main_part(self) -> str:
        return self.related("", "officeDocument")[0]

    def related(self, name: str, kind: str) -> list[str]:
        """The parts of one kind that an Office part points at."""
        return list(dict.fromkeys(link.part for link in self.links(name).values() if link.kind == kind))

    def related_xml(self, name: str, kind: str) -> Element:
        """The first of them, or an empty tree."""
        return next(map(self.xml, self.related(name, kind)), Element(kind))

    def target(self, name: str, link_id: str | None) -> str | None:
        link = self.links(name).get(link_id or "")
        return link.part if link else None

    def _links(self, name: str) -> dict[str, Link]:
        """By id. What lies outside the file is never followed."""
        folder, base = posixpath.split(name)
        listing = posixpath.join(folder, "_rels", f"{base}.rels")
        return {
            link.get("Id", ""): Link(link.get("Type", "").rpartition("/")[2], part)
            for link in (self.xml(listing) if listing in self else ())
            if link.get("TargetMode") != "External"
            and (part := resolve(name, link.get("Target", ""))) in self
        }


def resolve(part: str, reference: str) -> str:
    path = posixpath.join(posixpath.dirname(part), unquote(reference).replace("\\", "/"))
    return posixpath.normpath(path).lstrip("/")
