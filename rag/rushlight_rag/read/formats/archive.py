"""Opens the parts of a zipped document, within a limit on what is unpacked."""

import posixpath
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from rushlight_rag.read.document import encrypted
from rushlight_rag.read.source import Source

_ENCRYPTED_FLAG = 0x1


class Archive:
    def __init__(self, source: Source) -> None:
        zip_file = ZipFile(source.stream)
        members = zip_file.infolist()
        source.spend(sum(member.file_size for member in members))
        if any(member.flag_bits & _ENCRYPTED_FLAG for member in members):
            raise encrypted()
        self.names = frozenset(member.filename for member in members)
        self._zip_file = zip_file

    def read(self, name: str) -> bytes:
        # A sized read, so that a member that lies about its size is not inflated past it.
        with self._zip_file.open(name) as member:
            return member.read(self._zip_file.getinfo(name).file_size)

    def xml(self, name: str) -> Element:
        """The part's tree, with bare names: Office's two dialects differ in their namespaces."""
        root = ElementTree.fromstring(self.read(name))
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
            element.attrib = {_bare_attribute(key): value for key, value in element.attrib.items()}
        return root

    def main_part(self) -> str:
        return next(iter(self.related("", "officeDocument").values()))

    def related(self, name: str, kind: str) -> dict[str, str]:
        """The parts of one kind that an Office part points at, by relationship id."""
        folder, base = posixpath.split(name)
        listing = posixpath.join(folder, "_rels", f"{base}.rels")
        if listing not in self.names:
            return {}
        return {
            link.attrib["Id"]: resolve(name, link.attrib["Target"])
            for link in self.xml(listing)
            if link.get("Type", "").endswith(f"/{kind}") and link.get("TargetMode") != "External"
        }


def resolve(part: str, reference: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(part), unquote(reference))).lstrip("/")


def _bare_attribute(key: str) -> str:
    return "r:id" if key.endswith("relationships}id") else key.rpartition("}")[2]
