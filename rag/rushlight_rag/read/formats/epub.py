"""Reads an EPUB's chapters in the order of its spine."""

import re
from collections.abc import Iterator

from rushlight_rag.read.document import Block, encrypted
from rushlight_rag.read.formats.archive import Archive, resolve
from rushlight_rag.read.formats.html import read_html
from rushlight_rag.read.formats.text import decode
from rushlight_rag.read.source import Source

CONTAINER = "META-INF/container.xml"
_ENCRYPTION = "META-INF/encryption.xml"
# XHTML may close any element in its opening tag. To an HTML parser, these would then hold the whole chapter.
_SELF_CLOSED = re.compile(r"<(?:title|script|style|iframe|textarea|nav|h[1-6])\b[^<>]*/>")


def read_epub(source: Source) -> Iterator[Block]:
    archive = Archive(source)
    package_name = archive.xml(CONTAINER).findall("rootfiles/rootfile")[0].attrib["full-path"]
    package = archive.xml(package_name)
    names = {item.get("id"): resolve(package_name, item.attrib["href"]) for item in package.iter("item")}
    chapters = dict.fromkeys(names[entry.get("idref")] for entry in package.iter("itemref"))
    # Books without DRM list their obfuscated fonts here too.
    if _ENCRYPTION in archive.names and any(
        resolve("", cipher.get("URI", "")) in chapters
        for cipher in archive.xml(_ENCRYPTION).iter("CipherReference")
    ):
        raise encrypted()
    for name in chapters:
        yield from read_html(_SELF_CLOSED.sub("", decode(archive.read(name))), with_title=False)
