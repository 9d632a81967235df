"""Reads an EPUB's chapters in the order of its spine."""

import re
from collections.abc import Iterator
from functools import cache

from selectolax.lexbor import LexborHTMLParser

from rushlight_rag.read.document import Gap, encrypted
from rushlight_rag.read.formats.containers.archive import Archive, resolve
from rushlight_rag.read.formats.encodings import decode_markup
from rushlight_rag.read.formats.web.html import html_parts
from rushlight_rag.read.source import Part, Source

_CONTAINER = "META-INF/container.xml"
_ENCRYPTION = "META-INF/encryption.xml"
# XHTML may close any element in its opening tag. To an HTML parser, it would hold the rest of the chapter.
_SELF_CLOSED = re.compile(r"<(?!br\b)([\w:-]++)((?:\s[^<>]*?)?)/>")


def read_epub(source: Source) -> Iterator[Part]:
    archive = Archive(source)
    chapters = _spine(archive)
    stylesheet = cache(lambda name: archive.read(name).decode("latin-1"))
    for number, (name, kind) in enumerate(chapters.items(), start=1):
        if name not in archive:
            yield Gap(f"section {number}", "It is missing from the file.")
        elif not kind.endswith(("html", "xml")):
            yield from source.nested(archive.read(name), name, f"section {number}")
        else:
            tree = LexborHTMLParser(_SELF_CLOSED.sub(r"<\1\2></\1>", decode_markup(archive.read(name))))
            links = (resolve(name, e.attributes.get("href") or "") for e in tree.css("link[rel=stylesheet]"))
            yield from html_parts(tree, source.spend, [stylesheet(link) for link in links if link in archive])


def _spine(archive: Archive) -> dict[str, str]:
    """Each part in reading order, with its media type."""
    package_name = archive.xml(_CONTAINER).findall("rootfiles/rootfile")[0].attrib["full-path"]
    package = archive.xml(package_name)
    items = {
        item.get("id"): (resolve(package_name, item.get("href", "")), item.get("media-type", "html"))
        for item in package.iter("item")
    }
    chapters = dict(items.get(entry.get("idref"), ("", "")) for entry in package.iter("itemref"))
    # Books without DRM list their obfuscated fonts here too.
    if _ENCRYPTION in archive and any(
        resolve("", cipher.get("URI", "")) in chapters
        for cipher in archive.xml(_ENCRYPTION).iter("CipherReference")
    ):
        raise encrypted()
    return chapters
