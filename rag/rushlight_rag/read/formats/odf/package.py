"""An OpenDocument file: a zip of parts, or all of them in one XML file."""

from collections.abc import Iterator
from typing import IO
from xml.etree.ElementTree import Element

from rushlight_rag.read.document import encrypted
from rushlight_rag.read.formats.containers.archive import Archive
from rushlight_rag.read.formats.containers.xml import elements
from rushlight_rag.read.formats.odf.styles import Styles
from rushlight_rag.read.source import Source

_MANIFEST = "META-INF/manifest.xml"
_NOT_ON_SCREEN = ("none", "printer")
_STYLES = {"font-face-decls", "styles", "automatic-styles"}


class Package:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.archive = Archive(source) if source.members else None
        self.styles = Styles()
        self.masters = Element("master-styles")
        self.margin_styles = Element("automatic-styles")
        is_listed = self.archive is not None and _MANIFEST in self.archive
        if self.archive and is_listed and b"encryption-data" in self.archive.read(_MANIFEST):
            raise encrypted()
        self._hidden_layers: set[str | None] = set()

    def body(self, whole: set[str], opening: tuple[str, ...] = ()) -> Iterator[Element]:
        """The content's elements, as `elements` gives them, once the styles before them are known."""
        for stream in self._parts():
            for element in elements(stream, {*whole, *_STYLES, "master-styles", "meta", "settings"}, opening):
                if element.tag in _STYLES:
                    self.styles.add(element)
                    if element.tag == "automatic-styles" and not len(self.masters):
                        self.margin_styles = element
                elif element.tag == "master-styles":
                    self.masters = element
                    layers = element.iterfind("layer-set/layer")
                    self._hidden_layers = {
                        e.get("name") for e in layers if e.get("display") in _NOT_ON_SCREEN
                    }
                elif element.tag in whole or element.tag in opening:
                    yield element

    def shows(self, shape: Element) -> bool:
        return (
            shape.get("display") not in _NOT_ON_SCREEN and shape.get("layer", "") not in self._hidden_layers
        )

    def _parts(self) -> Iterator[IO[bytes]]:
        if self.archive is None:
            self.source.stream.seek(0)
            yield self.source.stream
            return
        yield from (self.archive.open(name) for name in ("styles.xml", "content.xml") if name in self.archive)
